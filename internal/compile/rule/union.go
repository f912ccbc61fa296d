package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Anything is the rule for what a manifest leaves unchecked.
var Anything = &Rule{}

// Alternatives are the rules of a union, with those of the unions among them in their place. Any other rule is its own only alternative.
// A union may take null although none of them does.
func (r *Rule) Alternatives() []*Rule { return r.appendAlternatives(nil) }

func (r *Rule) appendAlternatives(found []*Rule) []*Rule {
	if r.AnyOf == nil {
		return append(found, r)
	}
	for _, alternative := range r.AnyOf {
		found = alternative.appendAlternatives(found)
	}
	return found
}

// IsNullable reports whether the rule, or one of its alternatives, has `nullable`.
func (r *Rule) IsNullable() bool {
	return r.Nullable || slices.ContainsFunc(r.AnyOf, (*Rule).IsNullable)
}

// unionResults has what the unions inside a union have made of the objects and arrays in one value. Alternatives may share a named rule,
// and without this each level of such rules would double the work.
type unionResults map[unionTrial]unionResult

type unionTrial struct {
	// alternatives is the address of a union's first, which every `use` of that union shares.
	alternatives **Rule
	value        jsonval.Identity
}

type unionResult struct {
	passes bool
	// causes are the violations of the alternatives that are for the value's type.
	causes []*Violation
}

func (r *Rule) tryAlternatives(value jsonval.Value, env *Environment, tried unionResults) (result unionResult) {
	for _, alternative := range r.Alternatives() {
		if !alternative.Type.takes(value) {
			continue
		}
		violation := alternative.check(value, env, tried)
		if violation == nil {
			return unionResult{passes: true}
		}
		result.causes = append(result.causes, violation)
	}
	return result
}

func (r *Rule) tryOnce(value jsonval.Value, env *Environment, tried unionResults) unionResult {
	identity, hasParts := jsonval.IdentityOf(value)
	switch {
	case !hasParts || len(r.AnyOf) == 0:
		return r.tryAlternatives(value, env, tried)
	case tried == nil:
		return r.tryAlternatives(value, env, unionResults{})
	}
	trial := unionTrial{alternatives: &r.AnyOf[0], value: identity}
	result, isKnown := tried[trial]
	if !isKnown {
		result = r.tryAlternatives(value, env, tried)
		tried[trial] = result
	}
	return result
}

// checkAlternatives takes time in proportion to the rules as they are written, times the size of the value.
func (r *Rule) checkAlternatives(value jsonval.Value, env *Environment, tried unionResults) *Violation {
	result := r.tryOnce(value, env, tried)
	if result.passes {
		return nil
	}
	ofItsType := result.causes
	refused := r.violation(ArgumentInvalid, "it passes none of the rules under any_of")
	refused.Hint, refused.Causes = cmp.Or(r.Hint, joinedHints(ofItsType)), ofItsType
	if len(ofItsType) == 1 {
		refused.Detail = func() string { return refused.Why + "; the one for its type refuses it" + ofItsType[0].whereAndWhy() }
	}
	return refused
}

func joinedHints(violations []*Violation) string {
	var hints []string
	for _, violation := range violations {
		if violation.Hint != "" && !slices.Contains(hints, violation.Hint) {
			hints = append(hints, violation.Hint)
		}
	}
	return strings.Join(hints, " ")
}

func (v *Violation) whereAndWhy() string {
	if v.Path == "" {
		return ", since " + v.ForAuthor()
	}
	return " at " + v.Path + ", since " + v.ForAuthor()
}

// joined is one rule for a part of a union's values, such as a member, of which part gives each alternative's rule or nil.
// It has the Key of the first that is written. It is nil if none is.
func (r *Rule) joined(part func(alternative *Rule) *Rule) *Rule {
	var parts []*Rule
	isRequired := true
	for _, alternative := range r.AnyOf {
		each := part(alternative)
		isRequired = isRequired && each != nil && each.Required
		if each != nil {
			parts = append(parts, each)
		}
	}
	first := slices.IndexFunc(parts, func(each *Rule) bool { return each != Anything })
	switch {
	case parts == nil:
		return nil
	case first < 0:
		return Anything
	}
	union := Rule{Key: parts[first].Key, AnyOf: parts, Hint: parts[first].Hint}
	if len(parts) == 1 {
		union = *parts[0]
	}
	// No one mapping holds its keywords, so there is none for a fix to edit.
	union.Written, union.Required = nil, isRequired
	union.HasSources = r.HasSources
	union.Uncertain = r.Uncertain || slices.ContainsFunc(parts, func(each *Rule) bool { return each.Uncertain })
	union.UncertainType = r.UncertainType || slices.ContainsFunc(parts, func(each *Rule) bool { return each.UncertainType })
	return &union
}

// ForMember is the rule that a member of this name must pass, listed or not. It is Anything if that is unchecked, and nil if it is refused.
func (r *Rule) ForMember(name string) *Rule {
	if r.AnyOf != nil {
		return r.joined(func(alternative *Rule) *Rule { return alternative.ForMember(name) })
	}
	if member := r.Member(name); member != nil || !r.TakesUnlisted(name) || !r.CanBe(Object) {
		return member
	}
	return cmp.Or(r.Others, Anything)
}

// ForItem is the rule that an item must pass. It is Anything if that is unchecked, and nil if no array passes.
func (r *Rule) ForItem() *Rule {
	switch {
	case r.AnyOf != nil:
		return r.joined((*Rule).ForItem)
	case !r.CanBe(Array):
		return nil
	}
	return cmp.Or(r.Items, Anything)
}

func (r *Rule) lists(name string) bool {
	if r.AnyOf == nil {
		return r.Member(name) != nil
	}
	return slices.ContainsFunc(r.AnyOf, func(alternative *Rule) bool { return alternative.lists(name) })
}

// MemberNames are the names that the rule or one of its alternatives lists, sorted.
func (r *Rule) MemberNames() (names []string) {
	for _, alternative := range r.Alternatives() {
		for _, member := range alternative.Members {
			names = append(names, member.Key.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
