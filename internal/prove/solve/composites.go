package solve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// part is the latest member or item of a value that is being built. Many such values share their earlier parts.
type part struct {
	name   string
	sample *Sample
	before *part
}

// below is the place that inner gives each rule of a type.
func (p *Place) below(name string, typ rule.Type, inner func(*rule.Rule) *rule.Rule) *Place {
	rules := make([]*rule.Rule, len(p.Rules))
	for i, r := range p.Rules {
		if r != nil && (r.Type == typ || r.Type == rule.Any) {
			rules[i] = inner(r)
		}
	}
	child := newPlace(rules, p.task)
	child.Pointer, child.variety, child.isInUnion = p.Pointer+rule.Pointer(name), p.variety, p.isInUnion
	return child
}

func (p *Place) member(name string) *Place {
	step := name
	if p.hasRuleForOthers() && !p.some(func(r *rule.Rule) bool { return r.Member(name) != nil }) {
		step = rule.OthersStep
	}
	child := p.below(step, rule.Object, func(r *rule.Rule) *rule.Rule {
		if member := r.Member(name); member != nil || !r.TakesUnlisted(name) {
			return member
		}
		return cmp.Or(r.Others, Anything)
	})
	for _, probe := range p.probes {
		if len(probe.Path) > 0 && probe.Path[0] == name {
			probe.Path = probe.Path[1:]
			child.probes = append(child.probes, probe)
		}
	}
	return child
}

func (p *Place) item() *Place {
	return p.below("items", rule.Array, func(r *rule.Rule) *rule.Rule { return cmp.Or(r.Items, Anything) })
}

// names are the members that a rule or a probe speaks of, and those given.
func (p *Place) names(onlyProbed bool, given ...string) []string {
	for _, r := range p.Rules {
		for i := 0; r != nil && !onlyProbed && i < len(r.Members); i++ {
			given = append(given, r.Members[i].Key.Text)
		}
	}
	for _, probe := range p.probes {
		given = append(given, probe.Path[:min(1, len(probe.Path))]...)
	}
	slices.Sort(given)
	return slices.Compact(given)
}

func (s *search) absence(p *Place) []Sample {
	absent := Sample{isAbsent: true, passes: p.all, readings: p.read(nil, false)}
	for i, r := range p.Rules {
		if r != nil && r.Required {
			absent.fail(i, p)
		}
	}
	return []Sample{absent}
}

// extend gives each value one more part, in every way that makes a difference.
func (s *search) extend(p *Place, values []Sample, name string, choices []Sample) []Sample {
	kept := s.newBag(p)
	// At the top, only the members that are still to come can contradict these.
	if p.Pointer == "" && s.IsCareful {
		for path, places := range s.sharers {
			kept.contested[path] = slices.ContainsFunc(slices.Collect(maps.Keys(places)), func(place string) bool {
				top, _, _ := strings.Cut(place, "\x00")
				return top > name
			})
		}
	}
	for _, value := range values {
		for i := range choices {
			choice := &choices[i]
			if !s.budget.Spend(sampleCost + len(value.bindings)) {
				return nil
			}
			if !value.passes.meets(choice.passes) || s.IsCareful && contradict(value.bindings, choice.bindings) {
				continue
			}
			longer := Sample{
				passes: value.passes.and(choice.passes), RefusedAt: cmp.Or(value.RefusedAt, choice.RefusedAt),
				hasTrait: value.hasTrait || choice.hasTrait, hasLookalike: value.hasLookalike || choice.hasLookalike,
				readings: value.readings + choice.readings, bindings: append(slices.Clip(value.bindings), choice.bindings...),
				parts: &part{name: name, sample: choice, before: value.parts},
			}
			// One refusal must not hide another: a reviewer wants each place that has changed.
			kept.add(longer)
			if choice.RefusedAt != nil && choice.RefusedAt != longer.RefusedAt {
				longer.RefusedAt = choice.RefusedAt
				kept.add(longer)
			}
		}
	}
	return s.withoutNeedless(p, kept)
}

func (s *search) objects(p *Place) []Sample {
	objects, names := []Sample{{passes: p.all}}, p.names(s.OnlyProbed)
	for _, name := range names {
		child := p.member(name)
		choices := s.samples(child)
		if absent := s.absence(child); absent[0].passes == child.all {
			choices = append(absent, choices...)
		} else {
			choices = append(choices, absent...)
		}
		objects = s.extend(p, objects, name, choices)
	}
	if p.some((*rule.Rule).TakesAnyMember) {
		objects = s.withLookalikes(p, s.withUnlisted(p, objects, names), names)
	}
	for i := range objects {
		members := jsonval.Object{}
		for each := objects[i].parts; each != nil; each = each.before {
			if !each.sample.isAbsent {
				members[each.name] = each.sample.Value
			}
		}
		objects[i].Value, objects[i].parts = members, nil
	}
	return objects
}

// contents are the samples of an item or an unlisted member. Where each rule takes anything or nothing,
// they are a few numbers, since sampling there would recurse without end.
func (s *search) contents(p *Place) (fillers []Sample) {
	if p.some(func(r *rule.Rule) bool { return r != Anything }) {
		return s.samples(p)
	}
	for i := range p.variety {
		fillers = append(fillers, s.judge(p, Sample{Value: jsonval.FromFloat(float64(i)), passes: p.all})...)
	}
	return fillers
}

func (s *search) arrays(p *Place) (arrays []Sample) {
	child := p.item()
	most := p.variety + child.partsNeeded() - 1
	// byLength[n] has n items. A longer array repeats the last of them.
	byLength, items := [][]Sample{{{passes: p.all}}}, s.contents(child)
	for n := range most {
		byLength = append(byLength, s.extend(p, byLength[n], "", items))
	}
	for _, lengths := range p.lengths(rule.Array) {
		for length := lengths.Min; length <= min(lengths.Max, lengths.Min+most-1); length++ {
			for _, array := range byLength[min(length, most)] {
				if !s.budget.Spend(4 * length) {
					return nil
				}
				values := make(jsonval.Array, length)
				for i, each := length-1, array.parts; i >= 0; i-- {
					values[i] = each.sample.Value
					if i < most {
						each = each.before
					}
				}
				array.Value, array.parts = values, nil
				arrays = append(arrays, array)
			}
		}
	}
	return arrays
}

// pinned judges one given value, and gives a sample for each task context that matters.
func (s *search) pinned(p *Place, value jsonval.Value) []Sample {
	if p.needsSplit() {
		return s.pinnedInUnion(p, value)
	}
	return s.plainPinned(p, value)
}

func (s *search) plainPinned(p *Place, value jsonval.Value) (samples []Sample) {
	insides := []Sample{{passes: p.all}}
	switch value := value.(type) {
	case jsonval.Array:
		for _, item := range value {
			if s.budget.IsSpent() {
				return nil
			}
			insides = s.extend(p, insides, "", s.pinned(p.item(), item))
		}
	case jsonval.Object:
		for _, name := range p.names(false, slices.Collect(maps.Keys(value))...) {
			if s.budget.IsSpent() {
				return nil
			}
			if member, present := value[name]; present {
				insides = s.extend(p, insides, name, s.pinned(p.member(name), member))
			} else {
				insides = s.extend(p, insides, name, s.absence(p.member(name)))
			}
		}
	}
	for _, inside := range insides {
		inside.Value, inside.parts = value, nil
		samples = append(samples, s.judge(p, inside)...)
	}
	return samples
}
