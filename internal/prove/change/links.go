package change

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
)

const linksNotFollowed = "a link may now lead to a path that was refused, since `type: path` no longer rules that path out"

// lostLinkChecks are the arguments where a link may lead further than before. No witness can show that, since it depends on the disk.
// known are the tool's other changes.
func (c *comparison) lostLinkChecks(known []Change) (changes []Change) {
	for _, pointer := range whereLinksAreLost(c.tools[0].Args, c.tools[1].Args, known) {
		changes = append(changes, c.change(Unknown, pointer, linksNotFollowed))
	}
	return changes
}

// lostResourceLinkChecks takes each side's rules as a union, since a URI must pass one of them.
func lostResourceLinkChecks(sides [2]*side, known []Change) []Change {
	before, after := sides[0].declared().Resources, sides[1].declared().Resources
	if len(before) == 0 || len(after) == 0 || whereLinksAreLost(&rule.Rule{AnyOf: before}, &rule.Rule{AnyOf: after}, known) == nil {
		return nil
	}
	return []Change{resourceChange(Unknown, linksNotFollowed)}
}

func whereLinksAreLost(before, after *rule.Rule, known []Change) (pointers []string) {
	search := &linkSearch{budget: automata.NewBudget(toolBudget), known: known}
	search.compare("", before, after)
	slices.Sort(search.lostAt)
	return slices.Compact(search.lostAt)
}

// linkSearch walks an old and a new rule side by side.
type linkSearch struct {
	budget *automata.Budget
	lostAt []string
	known  []Change
}

func (s *linkSearch) compare(pointer string, before, after *rule.Rule) {
	if before == nil || after == nil || !followsLinks(before) {
		return
	}
	old := before.Alternatives()
	unchecked := slices.DeleteFunc(slices.Clone(old), func(r *rule.Rule) bool { return absoluteFolders(r) != nil })
	// Where a witness shows a wider change already, wider folders need no word of their own.
	isKnownWider := slices.ContainsFunc(s.known, func(c Change) bool { return c.Direction == Wider && c.Path == pointer })
	for _, current := range after.Alternatives() {
		isUnchanged := slices.ContainsFunc(old, func(r *rule.Rule) bool { return rule.Equal(r, current) })
		if isUnchanged {
			continue
		}
		listed := rule.Get[manifest.Listed](current)
		isListed := listed.Const != nil || listed.Enum != nil
		for _, previous := range old {
			if !isListed && s.losesCheck(previous, current, unchecked) || !isKnownWider && s.takesMorePaths(previous, current, before) {
				s.lostAt = append(s.lostAt, pointer)
			}
			if !isListed {
				s.compareInside(pointer, previous, current)
			}
		}
	}
}

// compareInside takes two rules that are no unions.
func (s *linkSearch) compareInside(pointer string, before, after *rule.Rule) {
	s.compare(pointer+rule.Pointer("items"), before.Items, after.ForItem())
	for _, name := range after.MemberNames() {
		if before.Member(name) == nil {
			s.compare(pointer+rule.Pointer(name), before.ForMember(name), after.Member(name))
		}
	}
	for _, member := range before.Members {
		s.compare(pointer+rule.Pointer(member.Key.Text), member, after.ForMember(member.Key.Text))
	}
	if after.TakesAnyMember() && after.CanBe(rule.Object) {
		s.compare(pointer+rule.Pointer("additional_properties"), before.Others, cmp.Or(after.Others, rule.Anything))
	}
}

// losesCheck reports whether a path whose links before follows may pass after, which follows none.
// It leaves out the paths that one of unchecked, the other old alternatives, let through already.
func (s *linkSearch) losesCheck(before, after *rule.Rule, unchecked []*rule.Rule) bool {
	path := rule.Get[manifest.Path](before)
	path.Under = absoluteFolders(before)
	if path.Under == nil || rule.Get[manifest.Path](after).Under != nil || !after.CanBe(rule.String) {
		return false
	}
	checked := rule.Without[manifest.Path](before)
	checked.Constraints, checked.Nullable = append(checked.Constraints, path), false
	rules := []*rule.Rule{checked, after}
	if len(unchecked) > 0 {
		rules = append(rules, &rule.Rule{AnyOf: unchecked})
	}
	isLost := func(sample solve.Sample) bool { return sample.Passes(0) && sample.Passes(1) && !sample.Passes(2) }
	return slices.ContainsFunc(solve.Question{Rules: rules}.Samples(s.budget), isLost) || s.budget.IsSpent()
}

// takesMorePaths reports whether `under` and `except` take more paths than before, for a value that passes both rules.
// Another keyword or a policy may refuse those paths, but it sees a path as it is written, and not where it leads.
// It leaves out the paths that whole, the old rule with all its alternatives, let through already.
func (s *linkSearch) takesMorePaths(before, after, whole *rule.Rule) bool {
	old, current := rule.Get[manifest.Path](before), rule.Get[manifest.Path](after)
	if absoluteFolders(before) == nil || absoluteFolders(after) == nil || rule.Implies(current, old) {
		return false
	}
	only := func(path manifest.Path) *rule.Rule {
		return &rule.Rule{Type: rule.String, Constraints: []rule.Constraint{path}}
	}
	samples := solve.Question{Rules: []*rule.Rule{only(current), only(old), after, before, whole}}.Samples(s.budget)
	if s.budget.IsSpent() {
		return true
	}
	return slices.ContainsFunc(samples, func(sample solve.Sample) bool { return sample.Passes(0) && !sample.Passes(1) && !sample.Passes(4) }) &&
		slices.ContainsFunc(samples, func(sample solve.Sample) bool { return sample.Passes(2) && sample.Passes(3) })
}

// followsLinks reports whether the gate may do so for a rule, or for one inside it.
func followsLinks(r *rule.Rule) bool {
	return absoluteFolders(r) != nil || slices.ContainsFunc(r.Inner(), followsLinks)
}

func absoluteFolders(r *rule.Rule) (folders []typed.Folder) {
	for _, folder := range rule.Get[manifest.Path](r).Under {
		if folder.MayBeAbsolute() {
			folders = append(folders, folder)
		}
	}
	return folders
}
