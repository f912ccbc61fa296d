package rule

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
)

// Equal reports whether two rules are built alike, whatever their own names and wherever they are written. Either may be nil.
// The order of a union's alternatives makes no difference.
func Equal(a, b *Rule) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return a.Type == b.Type && a.Required == b.Required && a.Nullable == b.Nullable && a.Open == b.Open && a.TakesLookalikes == b.TakesLookalikes && a.IsBoundWhole == b.IsBoundWhole &&
		slices.EqualFunc(a.Constraints, b.Constraints, sameConstraint) &&
		slices.EqualFunc(a.Context, b.Context, slices.Equal) && samePattern(a.OrPattern, b.OrPattern) && slices.EqualFunc(a.Sources, b.Sources, sameSource) &&
		Equal(a.Items, b.Items) && slices.EqualFunc(a.Members, b.Members, sameMember) && Equal(a.Others, b.Others) && sameAlternatives(a.AnyOf, b.AnyOf)
}

// sameAlternatives compares each pair at most once. Looking for each list's rules in the other would double the work at each level.
func sameAlternatives(a, b []*Rule) bool {
	if len(a) != len(b) {
		return false
	}
	unmatched := slices.Clone(b)
	for _, alternative := range a {
		i := slices.IndexFunc(unmatched, func(other *Rule) bool { return Equal(alternative, other) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return true
}

func sameSource(a, b Source) bool { return a.ResultPath == b.ResultPath }

func sameMember(a, b *Rule) bool { return a.Key.Text == b.Key.Text && Equal(a, b) }

func sameConstraint(a, b Constraint) bool {
	return slices.EqualFunc(a.Entries(), b.Entries(), func(a, b Entry) bool { return a.Key == b.Key && jsonval.Equal(a.Value, b.Value) })
}

func samePattern(a, b *pattern.Pattern) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.String() == b.String()
}
