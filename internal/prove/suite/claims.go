package suite

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Claim is an entry of `never`.
type Claim struct {
	Name string
	Spec ClaimSpec
	// Node is its mapping.
	Node *syntax.Node
	// statement lacks what only a manifest can give: its Sum, and the rules that its Args use.
	statement claim.Claim
	usesRules bool
	// meaning is the same for claims that differ only in name and spelling.
	meaning string
}

// compileClaim gives nil for a claim with an error.
func compileClaim(decoder *shape.Decoder, field shape.Field[ClaimSpec], task *shape.Field[shape.Map[shape.Any]]) *Claim {
	spec, reported := field.Value, decoder.ReportCount
	c := &Claim{Name: string(spec.Name.Get()), Spec: spec, Node: field.Node}
	c.statement = claim.Claim{Tool: spec.Tool.Get(), Task: objectOf(cmp.Or(spec.TaskContext, task))}
	rules, uses := manifest.CompileRules(decoder, spec.Args, nil)
	c.statement.Args, c.usesRules = opened(rules, decoder.File), uses != nil
	for i := 0; i < len(rules) && decoder.ReportCount == reported; i++ {
		for _, slip := range analysis.SlipsInClaim(rules[i]) {
			decoder.Report(slip)
		}
	}
	for _, name := range spec.After.Get() {
		c.statement.After = append(c.statement.After, name.Value)
	}
	switch {
	case spec.Over == nil && spec.Sum != nil && !field.HasUnknownKey:
		decoder.Report(diag.Errorf(diag.MissingKey, spec.Sum.Entry.Key.Span(), "a claim with `sum` needs `over`, the most that the calls may add up to"))
	case !spec.Over.HasValue():
	case jsonval.Number{}.Exceeds(spec.Over.Value), spec.Over.Value.Overflows():
		decoder.Report(diag.Errorf(diag.InvalidValue, spec.Over.Entry.Value.Span(), "`over` is a number from 0 up"))
	default:
		c.statement.Over = spec.Over.Value.Size()
	}
	if decoder.ReportCount > reported || !isSound(&field.Origin) || spec.Name == nil || spec.Tool == nil || hasErrorIn(decoder, field.Entry.Value) ||
		!c.usesRules && slices.ContainsFunc(rules, isUncertain) {
		return nil
	}
	written := jsonval.With(field.Node.Value().(jsonval.Object), []string{"name"}, nil)
	if jsonval.Overflows(jsonval.Array{written, c.statement.Task}) {
		decoder.Report(diag.Errorf(diag.InvalidValue, spec.Name.Entry.Value.Span(), "this claim or its task context holds a number beyond the range of a float64"))
		return nil
	}
	c.meaning = string(jsonval.Exact(jsonval.Array{written, c.statement.Task}))
	return c
}

func isUncertain(r *rule.Rule) bool {
	return r.Uncertain || slices.ContainsFunc(r.Inner(), isUncertain)
}

// opened lets the objects that a claim itself describes have other members, as its call may have other arguments.
// A closed one would make the claim hold merely because the tool requires a member that it does not mention.
func opened(rules []*rule.Rule, file *source.File) []*rule.Rule {
	for _, r := range rules {
		if r.Written == nil || r.Written.File() != file {
			continue
		}
		r.Open = r.Open || r.Type == rule.Object && r.Written.Lookup(rule.OthersStep) == nil
		r.TakesLookalikes = r.Open
		opened(r.Inner(), file)
	}
	return rules
}
