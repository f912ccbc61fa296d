package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// checkSatisfiable gives rule-unsatisfiable and enum-unreachable. A member that nothing passes is reported by itself, and not its object too.
func checkSatisfiable(in *inspection, a argument) {
	var why string
	listed := rule.Get[manifest.Listed](a.Rule)
	switch {
	case listed.Const != nil && in.refuses(a, *listed.Const):
		why = "its `const` " + whyRefused(a, *listed.Const)
	case a.Type == rule.Array && a.Sources != nil && a.Context == nil:
		why = "a result gives the items of a list one by one, so `one_of_result` belongs under `items`"
	case listed.Enum != nil:
		why = in.checkEnum(a, listed)
	case listed.Const == nil:
		why = in.whyEmpty(a.Rule)
	}
	if why == "" && in.matchesOnlyParentURIs(a) {
		why = "all that its `pattern` matches has a `..` segment"
	}
	if why == "" || a.Nullable {
		return
	}
	claim := "no value passes the rule for " + diag.Quote(a.Key.Text)
	if a.isURI {
		claim = "no URI passes this rule"
	} else if a.union != nil {
		claim = "no value passes this alternative of " + diag.Quote(a.name)
	}
	in.report(a.Key, diag.Warnf(diag.RuleUnsatisfiable, a.Key.Span(), "%s: %s", claim, why))
	in.found[len(in.found)-1].about = a.Written
}

func (in *inspection) refuses(a argument, value jsonval.Value) bool {
	if a.IsSingle() {
		return !a.KeywordsTake(value) || a.isParentURI(value)
	}
	budget := in.share()
	return !solve.Admits(budget, a.Rule, value) && !budget.IsSpent()
}

func whyRefused(a argument, value jsonval.Value) string {
	if a.isParentURI(value) {
		return "has a `..` segment"
	}
	violation := a.Unbound().Check(value, nil)
	switch {
	case violation == nil || violation.Reason == rule.TaskContextMissing:
		return "breaks a rule inside this one"
	case violation.Path != "":
		return "is refused at " + diag.Quote(violation.Path) + ", since " + violation.ForAuthor()
	}
	return "is refused, since " + violation.ForAuthor()
}

// checkEnum reports the items that are refused, or says why all are.
func (in *inspection) checkEnum(a argument, listed manifest.Listed) (why string) {
	list, unlisted := a.Written.Lookup("enum"), a
	unlisted.Rule = rule.Without[manifest.Listed](a.Rule)
	unlisted.Constraints = slices.Insert(unlisted.Constraints, 0, rule.Constraint(manifest.Listed{Const: listed.Const}))
	var refused []int
	for i, value := range listed.Enum {
		if in.refuses(unlisted, value) {
			refused = append(refused, i)
		}
	}
	if len(refused) == len(listed.Enum) {
		return "the first item of its `enum` " + whyRefused(unlisted, listed.Enum[0]) + ", and no other passes either"
	}
	for _, i := range refused {
		if a.union != nil && a.union.KeywordsTake(listed.Enum[i]) && solve.Admits(in.share(), a.union, listed.Enum[i]) {
			continue
		}
		item := list.Items[i]
		d := diag.Warnf(diag.EnumUnreachable, item.Span(), "%s, %s, can never pass: it %s", diag.Quote(item.Written()), item.Resolve().Kind, whyRefused(unlisted, listed.Enum[i]))
		if item.IsScalar() && item.Kind != syntax.String && !item.IsEmpty() && unlisted.KeywordsTake(item.Written()) {
			d = d.WithWideningFix("put it in quotes", item.Quoted())
		}
		in.report(item, d)
	}
	return ""
}

// whyEmpty is for a rule that lists no values.
func (in *inspection) whyEmpty(r *rule.Rule) string {
	isEmpty := func(r rule.Rule) bool {
		budget := in.share()
		r.Nullable, r.Context, r.Sources, r.OrPattern = false, nil, nil, nil
		if r.Type == rule.String {
			_, found := solve.Text(budget, &r, nil, nil)
			return !found && !budget.IsSpent()
		}
		return len(solve.Question{Rules: []*rule.Rule{&r}}.Samples(budget)) == 0 && !budget.IsSpent()
	}
	model, own := r.Model(nil), manifest.PatternOf(r)
	switch {
	case model.MinLen != nil && model.MaxLen != nil && *model.MinLen > *model.MaxLen:
		return "`min_len` is above `max_len`"
	case model.Min != nil && model.Max != nil && model.Min.Exceeds(*model.Max):
		return "`min` is above `max`"
	case model.Min != nil && model.Max != nil && r.Type == rule.Integer && !model.Min.IsWhole() && isEmpty(*r):
		return "no whole number lies between `min` and `max`"
	case slices.ContainsFunc(model.Examples, r.KeywordsTake):
		return ""
	case own == nil:
	case mayMatchNothing(own.String()) && isEmpty(*matching(own)):
		return "its `pattern` matches nothing"
	case (model.MinLen != nil || model.MaxLen != nil) && isEmpty(*matching(own, manifest.Length{Min: model.MinLen, Max: model.MaxLen})):
		return "all that its `pattern` matches is too long or too short"
	}
	// The cases above cover a pattern by itself.
	if (len(model.Match) > 1 || own == nil && model.Match != nil || model.Avoid != nil) && isEmpty(*r) {
		return "no string passes all of its keywords"
	}
	return ""
}

// matching is a rule for the strings that match a pattern and pass some other constraints.
func matching(p *pattern.Pattern, others ...rule.Constraint) *rule.Rule {
	return &rule.Rule{Type: rule.String, Constraints: append(others, manifest.Pattern{Pattern: p})}
}

// mayMatchNothing saves the search for most patterns: only one with an anchor in its middle, or a negated class, can match nothing.
func mayMatchNothing(text string) bool {
	inner := strings.TrimSuffix(strings.TrimPrefix(text, "^"), "$")
	return strings.ContainsAny(inner, "^$") || slices.ContainsFunc([]string{`\b`, `\B`, `\A`, `\z`, `\P`, `\x`}, func(escape string) bool {
		return strings.Contains(inner, escape)
	})
}

func checkEmptyObject(in *inspection, a argument) {
	_, isDeliberate := a.Written.Entry("properties")
	written, _ := a.Written.Entry("type")
	if a.Type == rule.Object && !a.Open && !isDeliberate && written.Value != nil && a.Values() == nil {
		d := diag.Warnf(diag.ObjectEmpty, written.Value.Span(), "an object without `properties` refuses every member, so only {} passes")
		if a.union != nil {
			d.Message += " this alternative"
		}
		in.report(written.Value, d)
	}
}
