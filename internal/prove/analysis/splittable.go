package analysis

import (
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// splits keeps approval-splittable for each tool, while it, the tools that it needs and the policies are unchanged.
type splits struct {
	release  string
	policies []*policy.Set
	known    map[*manifest.Tool]split
}

type split struct {
	found []finding
	// others are the other tools that the answer rests on.
	others []*manifest.Tool
}

// find stops at as many as are shown, unless a comment might silence some.
func (s *splits) find(m *manifest.Manifest, set *policy.Set, task *jsonval.Object) (found []finding) {
	if !decision.CanDecide(m, set) {
		return nil // what is remembered is left out too, so that an editor shows what `check` does
	}
	if s.known == nil || s.release != m.Release || !slices.Equal(s.policies, set.Files()) || len(s.known) > 2*len(m.Tools) {
		*s = splits{release: m.Release, policies: set.Files(), known: map[*manifest.Tool]split{}}
	}
	search := newSplitSearch(m, set, task)
	mayBeSilenced := sync.OnceValue(func() bool {
		return slices.ContainsFunc(append(slices.Clip(m.Included), m), func(file *manifest.Manifest) bool {
			return mayIgnore(file.Report.File, diag.ApprovalSplittable)
		})
	})
	isStale := func(other *manifest.Tool) bool { return m.Tool(other.Name) != other }
	for _, tool := range m.Tools {
		if len(found) == maxInfos && !mayBeSilenced() {
			break
		}
		if tool.Effect == manifest.Read || tool.Approval == nil || tool.Approval.When == nil {
			continue
		}
		answer, isKnown := s.known[tool]
		if !isKnown || slices.ContainsFunc(answer.others, isStale) {
			answer = search.of(tool)
			s.known[tool] = answer
		}
		found = append(found, answer.found...)
	}
	return found
}

// threshold is a comparison that by itself asks for approval above a number.
type threshold struct {
	*condition.Comparison
	size *big.Rat
	// most is the largest total that should need no approval.
	most *big.Rat
}

func thresholdsOf(tool *manifest.Tool) (all []threshold) {
	for _, part := range tool.Approval.When.Parsed.Root {
		c := part[0].Comparison
		if len(part) > 1 || c == nil || !isUpperThreshold(c) || c.Literal.(jsonval.Number).Overflows() {
			continue
		}
		size := c.Literal.(jsonval.Number).Size()
		t, r := threshold{Comparison: c, size: size, most: size}, tool.Args.At(c.Path.Names)
		if r != nil && c.Operator == condition.AtLeast && r.Type == rule.Integer && size.IsInt() {
			t.most = new(big.Rat).Sub(size, big.NewRat(1, 1))
		}
		isLimited := slices.ContainsFunc(tool.Limits, func(limit manifest.Limit) bool {
			return limit.Sum != nil && slices.Equal(limit.Sum.Names, c.Path.Names) && limit.By == nil && limit.Max.Cmp(size) <= 0
		})
		if r != nil && t.most.Sign() > 0 && !isLimited && addsUp(tool, c.Path.Names[len(c.Path.Names)-1]) {
			all = append(all, t)
		}
	}
	return all
}

var (
	namesASetter = lazy.Regexp(`^(?:set|scale|resize|configure)(?:$|[_A-Z-])`)
	namesALevel  = lazy.Regexp(`(?i)(?:^|_)(?:replicas|temperature|priority|severity|level|port|timeout|version|score|rating)(?:$|_)`)
)

// addsUp is false for a number that says what something is to be. Two calls that each ask for 10 replicas do not make 20.
func addsUp(tool *manifest.Tool, argument string) bool {
	return !namesASetter().MatchString(tool.Name) && !namesALevel().MatchString(argument)
}

func splittable(tool *manifest.Tool, t threshold, w *claim.Witness) finding {
	n, path := tool.Approval.When.Node, strings.Join(t.Path.Names, ".")
	d := diag.Warnf(diag.ApprovalSplittable, n.TextSpan(), "one task can pass %s in %s with no approval, by %s", jsonval.Decimal(t.size), diag.Quote(path), w.Summary())
	d.Severity, d.Calls = diag.Info, jsonval.Exact(w.JSON())
	if !canSum(tool.Args, t.Path.Names) || !tool.Holds(n) || !tool.CanEdit(tool.Written) {
		return finding{Diagnostic: d, node: n, start: n.Span().Start}
	}
	const title = "ask for approval once the task's total is that high"
	limit := syntax.Sample("{ sum: " + manifest.SpellValue(path) + ", max: " + jsonval.Decimal(t.most) + ", per: task, then: approve }")
	if limits := tool.Written.Lookup("limits"); limits == nil {
		d = d.WithFix(title, tool.Written.AppendList(tool.File(), "limits", limit))
	} else if _, isShared := limits.Anchor(); limits.Kind == syntax.List && tool.Holds(limits) && !isShared {
		d = d.WithFix(title, limits.AppendItems(tool.File(), limit))
	}
	return finding{Diagnostic: d, node: n, start: n.Span().Start}
}

// canSum reports whether every call has a number at a path, as a limit needs.
func canSum(r *rule.Rule, path []string) bool {
	for _, name := range path {
		r = r.Member(name)
		if r == nil || !r.Required || r.IsNullable() {
			return false
		}
	}
	return r.IsAlwaysLike(jsonval.Number{})
}
