package solve

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// A union is sampled by way of a second place for the same value, whose rules are the alternatives.
// A value passes the union if it passes one of those, and its samples are then grouped by that alone.
// So what tells alternatives apart stays inside the union, and the work does not multiply as unions nest.

// onlyNull stands for a union's own `nullable`.
var onlyNull = &rule.Rule{Type: rule.Null, Nullable: true}

// split is a place's rules, taken apart.
type split struct {
	whole *Place
	// alternatives are those of all the rules, without repeats.
	alternatives []*rule.Rule
	// of has, for each of the rules, the alternatives that make it up.
	of []sides
	// shared are the alternatives that every rule has, nil rules aside.
	shared sides
}

// needsSplit is true inside a union too, where the rules are many, and often alike.
func (p *Place) needsSplit() bool {
	return p.isInUnion || p.some(func(r *rule.Rule) bool { return r.AnyOf != nil })
}

func alternativesOf(r *rule.Rule) []*rule.Rule {
	if r.AnyOf != nil && r.IsNullable() {
		return append(r.Alternatives(), onlyNull)
	}
	return r.Alternatives()
}

// split gives nil if the budget is spent.
func (s *search) split(p *Place) *split {
	parts := &split{whole: p, of: make([]sides, len(p.Rules)), shared: firstSides(maxSides)}
	for i, r := range p.Rules {
		if r == nil {
			continue
		}
		for _, alternative := range alternativesOf(r) {
			index := slices.IndexFunc(parts.alternatives, func(known *rule.Rule) bool { return rule.Equal(known, alternative) })
			if index < 0 {
				index = len(parts.alternatives)
				parts.alternatives = append(parts.alternatives, alternative)
			}
			if index == maxSides || r.Uncertain {
				s.budget.Abandon()
			}
			if !s.budget.Spend(sampleCost + 4*index) {
				return nil
			}
			parts.of[i] = parts.of[i].with(index)
		}
		parts.shared = parts.shared.and(parts.of[i])
	}
	return parts
}

// placeFor is the same place with other rules.
func (p *Place) placeFor(alternatives ...*rule.Rule) *Place {
	inner := newPlace(alternatives, p.task)
	inner.Pointer, inner.probes, inner.variety, inner.isInUnion = p.Pointer, p.probes, p.variety, true
	return inner
}

// join turns samples of the alternatives into samples of the rules.
func (parts *split) join(samples []Sample) []Sample {
	for i := range samples {
		var passes sides
		for j, own := range parts.of {
			if own.meets(samples[i].passes) {
				passes = passes.with(j)
			}
		}
		samples[i].passes, samples[i].RefusedAt = passes, nil
		if passes != parts.whole.all && !parts.whole.isInUnion {
			samples[i].RefusedAt = parts.whole
		}
	}
	return samples
}

// unionSamples takes each shared alternative by itself, since what passes one passes every rule, whatever the others make of it.
// Only the remaining alternatives need to be told apart.
func (s *search) unionSamples(p *Place) []Sample {
	parts, kept := s.split(p), s.newBag(p)
	if parts == nil {
		return nil
	}
	for i, alternative := range parts.alternatives {
		if !parts.shared.has(i) {
			continue
		}
		alone := s.plainSamples(p.placeFor(alternative))
		for j := range alone {
			alone[j].passes = sides{}.with(i)
		}
		kept.add(parts.join(alone)...)
	}
	if inner := p.placeFor(parts.alternatives...); !inner.all.minus(parts.shared).isEmpty() {
		inner.shared = parts.shared
		kept.add(parts.join(s.plainSamples(inner))...)
	}
	return kept.samples
}

func (s *search) pinnedInUnion(p *Place, value jsonval.Value) []Sample {
	parts := s.split(p)
	if parts == nil {
		return nil
	}
	return parts.join(s.plainPinned(p.placeFor(parts.alternatives...), value))
}

// withoutNeedless drops the unfinished values that cannot show a difference which another does not show too.
// To show one, a value must pass an alternative that is not shared, and fail all that are. The fewer of those it still passes, the better.
// Without this, n open objects that each list a member of their own would make 2^n classes.
func (s *search) withoutNeedless(p *Place, kept *bag) []Sample {
	if p.shared.isEmpty() {
		return kept.samples
	}
	rivals, classes := map[class][]sides{}, make([]class, len(kept.samples))
	for i, sample := range kept.samples {
		classes[i] = kept.classOf(sample)
		classes[i].passes = sample.passes.minus(p.shared)
		rivals[classes[i]] = append(rivals[classes[i]], sample.passes)
	}
	var needed []Sample
	for i, sample := range kept.samples {
		s.budget.Spend(len(rivals[classes[i]]))
		isBetter := func(rival sides) bool { return rival != sample.passes && rival.minus(sample.passes).isEmpty() }
		// Where several values of a class are wanted, the better one may turn out to be a listed one.
		if !classes[i].passes.isEmpty() && (p.variety > 1 || !slices.ContainsFunc(rivals[classes[i]], isBetter)) {
			needed = append(needed, sample)
		}
	}
	return needed
}
