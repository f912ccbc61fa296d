package solve

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// withUnlisted gives objects the members whose names no rule or probe speaks of.
// Each further name also makes other values, so a map has as many as are wanted even if its members have only one.
func (s *search) withUnlisted(p *Place, objects []Sample, names []string) []Sample {
	unlisted := "extra"
	for round := 0; ; round++ {
		for slices.ContainsFunc(names, func(name string) bool { return rule.Fold(name) == unlisted }) {
			unlisted += "_"
		}
		child, known := p.member(unlisted), len(objects)
		if !p.hasRuleForOthers() {
			child.Pointer = p.Pointer
		}
		objects = s.extend(p, objects, unlisted, append(s.absence(child), s.contents(child)...))
		if round+1 >= child.partsNeeded()+p.variety-1 || len(objects) == known && p.shared.isEmpty() {
			return objects
		}
		unlisted += "_"
	}
}

func (p *Place) hasRuleForOthers() bool {
	return p.some(func(r *rule.Rule) bool { return r.Others != nil })
}

// partsNeeded is how many items or unlisted members it may take for a value to pass one rule and fail each of the others.
func (p *Place) partsNeeded() int {
	var distinct []*rule.Rule
	for _, r := range p.Rules {
		if r != nil && !slices.ContainsFunc(distinct, func(known *rule.Rule) bool { return rule.Equal(known, r) }) {
			distinct = append(distinct, r)
		}
	}
	return max(1, len(distinct)-1)
}

// withLookalikes gives objects a look-alike of each name that one open rule lists and another does not. Only the second takes it.
func (s *search) withLookalikes(p *Place, objects []Sample, names []string) []Sample {
	if s.OnlyProbed || !p.isInUnion && !p.hasRuleForOthers() {
		return objects // the listed name tells the rules apart
	}
	taken := slices.Clone(names)
	for _, name := range names {
		isTaken := p.some(func(r *rule.Rule) bool { return r.TakesUnlisted(name) })
		isGuarded := p.some(func(r *rule.Rule) bool { return r.Open && r.Member(name) != nil })
		lookalike := lookalikeOf(name, taken)
		if !isTaken || !isGuarded || lookalike == "" {
			continue
		}
		taken = append(taken, lookalike)
		child := p.member(lookalike)
		choices := s.contents(child)
		for i := range choices {
			choices[i].hasLookalike = true
		}
		objects = s.extend(p, objects, lookalike, append(s.absence(child), choices...))
	}
	return objects
}

// lookalikeOf is another spelling of a name that is none of taken, or "".
func lookalikeOf(name string, taken []string) string {
	const toFullWidth = 'Ａ' - 'A'
	wide := strings.Map(func(r rune) rune {
		if r > ' ' && r <= '~' {
			return r + toFullWidth
		}
		return r
	}, name)
	for _, spelling := range []string{strings.ToUpper(name), rule.Fold(name), wide} {
		if rule.Fold(spelling) == rule.Fold(name) && !slices.Contains(taken, spelling) {
			return spelling
		}
	}
	return ""
}
