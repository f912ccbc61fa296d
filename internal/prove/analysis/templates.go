package analysis

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func checkTemplate(in *inspection) {
	key := in.tool.IdempotencyKey
	if key == nil || key.Uncertain {
		return
	}
	// varying is the last placeholder of varying length in a run of placeholders that touch.
	var varying *template.Placeholder
	all := key.Parsed.Placeholders
	for i, p := range all {
		if p.FromTask {
			in.checkTaskPath(key.Node, p.Path.Names, p.Path.Span)
		} else {
			in.checkRequired(key.Node, p.Path, diag.Diagnostic{Code: diag.KeyOptionalArgument, Severity: diag.Warning, Message: "has no idempotency key, and is refused"})
		}
		if i > 0 && all[i-1].Span.End != p.Span.Start {
			varying = nil
		}
		if touchesNext := i+1 < len(all) && all[i+1].Span.Start == p.Span.End; varying == nil && !touchesNext || !in.varies(p) {
			continue
		}
		if varying != nil && !in.areDistinct(varying, p) {
			in.report(key.Node, diag.Warnf(diag.KeyAmbiguous, key.Node.Locate(varying.Span.To(p.Span)),
				"nothing marks where %s ends and %s starts, so two different calls may render one key, and the second would not run",
				diag.Quote(varying.Span.In(key.Node.Text)), diag.Quote(p.Span.In(key.Node.Text))))
		}
		varying = p
	}
}

// texts is a pattern for all that a placeholder renders, and perhaps more.
func (in *inspection) texts(p *template.Placeholder) string {
	return textsOf(p, in.tool.Args.At(p.Path.Names))
}

func textsOf(p *template.Placeholder, r *rule.Rule) string {
	switch {
	case p.FromTask || r == nil || r.Nullable:
	case r.AnyOf != nil:
		var each []string
		for _, alternative := range r.AnyOf {
			each = append(each, textsOf(p, alternative))
		}
		return strings.Join(each, "|")
	case r.Values() != nil:
		var quoted []string
		for _, value := range r.Values() {
			quoted = append(quoted, regexp.QuoteMeta(p.Render(value)))
		}
		return strings.Join(quoted, "|")
	case r.Type == rule.Boolean:
		return "true|false"
	case r.Type == rule.Integer:
		return "-?[0-9]+"
	case manifest.PatternOf(r) != nil:
		return pattern.Alone(manifest.PatternOf(r).String())
	}
	return "(?s:.*)"
}

// varies is false where that cannot be shown.
func (in *inspection) varies(p *template.Placeholder) bool {
	r := in.tool.Args.At(p.Path.Names)
	switch {
	case p.Hashed:
		return false
	case r == nil || p.FromTask:
		return true
	case r.Uncertain || solve.IsInexact(r):
		return false
	}
	lengths := map[int]bool{}
	for _, alternative := range r.Alternatives() {
		for _, length := range in.someLengths(p, alternative) {
			lengths[length] = true
		}
	}
	return len(lengths) > 1
}

// someLengths are the two shortest that a placeholder renders for a rule that is no union, if there are so many.
func (in *inspection) someLengths(p *template.Placeholder, r *rule.Rule) (lengths []int) {
	query := automata.Query{All: []automata.Pattern{automata.Whole(textsOf(p, r))}, Lengths: automata.Lengths{Max: automata.Unbounded}}
	switch {
	case r.Type == rule.String:
		// The query already has `pattern`.
		others := solve.QueryOf(rule.Without[manifest.Pattern](r).Model(nil))
		others.All = append(others.All, query.All...)
		query = others
	case r.Type == rule.Integer && hasFixedDigits(r.Model(nil)):
		return []int{len(r.Model(nil).Min.String())}
	}
	for range 2 {
		shortest, found := query.Find(in.share())
		if !found {
			break
		}
		lengths = append(lengths, utf8.RuneCountInString(shortest))
		query.Min = utf8.RuneCountInString(shortest) + 1
	}
	return lengths
}

func hasFixedDigits(m rule.Model) bool {
	return m.Min != nil && m.Max != nil && m.Min.Float() >= 0 && len(m.Min.String()) == len(m.Max.String())
}

// areDistinct reports whether two placeholders have no character in common, so that it is plain where one ends.
func (in *inspection) areDistinct(first, second *template.Placeholder) bool {
	return !automata.ShareACharacter(in.share(), in.texts(first), in.texts(second))
}

func checkContextPaths(in *inspection, a argument) {
	if a.Context == nil || in.Task == nil {
		return
	}
	for i, item := range a.Written.Lookup("one_of_context").Items {
		n := item.Resolve()
		in.checkTaskPath(n, a.Context[i], source.Span{Start: len(n.Text) - len(strings.Join(a.Context[i], ".")), End: len(n.Text)})
	}
}

// checkTaskPath gives context-unknown-path for the names that stand at a span of n's text.
func (in *inspection) checkTaskPath(n *syntax.Node, names []string, span source.Span) {
	if in.Task == nil {
		return
	}
	if _, present := jsonval.Lookup(*in.Task, names); present {
		return
	}
	written := span
	if strings.HasSuffix(n.Text[:span.Start], template.TaskPrefix) {
		written.Start -= len(template.TaskPrefix)
	}
	d := diag.Warnf(diag.ContextUnknownPath, n.Locate(written), "task-context.json has no %s", diag.Quote(span.In(n.Text)))
	if meant := nearestPath(*in.Task, names); meant != "" {
		d = d.WithGuesses(meant).WithWideningFix("change to "+diag.Quote(meant), n.Rewrite(diag.Edit{Span: span, Text: meant})...)
	}
	in.report(n, d)
}

func nearestPath(object jsonval.Object, names []string) string {
	meant := slices.Clone(names)
	for i, name := range names {
		if _, present := object[name]; !present {
			near := spell.Nearest(name, slices.Sorted(maps.Keys(object)))
			if len(near) != 1 || !lang.IsName(near[0]) {
				return ""
			}
			meant[i] = near[0]
		}
		object, _ = object[meant[i]].(jsonval.Object)
	}
	return strings.Join(meant, ".")
}
