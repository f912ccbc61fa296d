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
	child.Pointer, child.variety = p.Pointer+rule.Pointer(name), p.variety
	return child
}

func (p *Place) member(name string) *Place {
	child := p.below(name, rule.Object, func(r *rule.Rule) *rule.Rule {
		if member := r.Member(name); member != nil || !r.TakesUnlisted(name) {
			return member
		}
		return Anything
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
	absent := Sample{isAbsent: true, passes: s.all, readings: p.read(nil, false)}
	for i, r := range p.Rules {
		if r != nil && r.Required {
			absent.passes, absent.RefusedAt = absent.passes&^(1<<i), p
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
			if value.passes&choice.passes == 0 || s.IsCareful && contradict(value.bindings, choice.bindings) {
				continue
			}
			longer := Sample{
				passes: value.passes & choice.passes, hasTrait: value.hasTrait || choice.hasTrait, RefusedAt: cmp.Or(value.RefusedAt, choice.RefusedAt),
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
	return kept.samples
}

func (s *search) objects(p *Place) []Sample {
	objects, names := []Sample{{passes: s.all}}, p.names(s.OnlyProbed)
	for _, name := range names {
		child := p.member(name)
		choices := s.samples(child)
		if absent := s.absence(child); absent[0].RefusedAt == nil {
			choices = append(absent, choices...)
		} else {
			choices = append(choices, absent...)
		}
		objects = s.extend(p, objects, name, choices)
	}
	if p.some((*rule.Rule).TakesAnyMember) {
		unlisted := "extra"
		for slices.ContainsFunc(names, func(name string) bool { return rule.Fold(name) == unlisted }) {
			unlisted += "_"
		}
		child := p.member(unlisted)
		child.Pointer = p.Pointer
		objects = s.extend(p, objects, unlisted, append(s.absence(child), s.fillers(child)...))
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

// fillers are a few numbers for a place that takes anything or nothing. Sampling there would recurse without end.
func (s *search) fillers(p *Place) (fillers []Sample) {
	for i := range p.variety {
		fillers = append(fillers, s.judge(p, Sample{Value: jsonval.FromFloat(float64(i)), passes: s.all})...)
	}
	return fillers
}

func (s *search) arrays(p *Place) (arrays []Sample) {
	child, find := p.item(), s.fillers
	if child.some(func(r *rule.Rule) bool { return r != Anything }) {
		find = s.samples
	}
	// byLength[n] has n items. A longer array repeats the last of them.
	byLength, items := [][]Sample{{{passes: s.all}}}, find(child)
	for n := range p.variety {
		byLength = append(byLength, s.extend(p, byLength[n], "", items))
	}
	for _, lengths := range p.lengths(rule.Array) {
		for length := lengths.Min; length <= min(lengths.Max, lengths.Min+p.variety-1); length++ {
			for _, array := range byLength[min(length, p.variety)] {
				if !s.budget.Spend(4 * length) {
					return nil
				}
				values := make(jsonval.Array, length)
				for i, each := length-1, array.parts; i >= 0; i-- {
					values[i] = each.sample.Value
					if i < p.variety {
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
func (s *search) pinned(p *Place, value jsonval.Value) (samples []Sample) {
	insides := []Sample{{passes: s.all}}
	switch value := value.(type) {
	case jsonval.Array:
		for _, item := range value {
			insides = s.extend(p, insides, "", s.pinned(p.item(), item))
		}
	case jsonval.Object:
		for _, name := range p.names(false, slices.Collect(maps.Keys(value))...) {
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
