package solve

import "github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"

// bag keeps a few samples of each class.
type bag struct {
	variety int
	// contested are the task paths for which another place may still need the opposite of what a sample needs.
	contested map[string]bool
	samples   []Sample
	held      map[class][]jsonval.Value
}

type class struct {
	passes                        sides
	hasTrait, hasLookalike        bool
	refusedAt, readings, bindings string
}

func (s *search) newBag(p *Place) *bag {
	b := &bag{variety: p.variety, held: map[class][]jsonval.Value{}, samples: make([]Sample, 0, 4)}
	if s.IsCareful {
		b.contested = map[string]bool{}
		for path, places := range s.sharers {
			b.contested[path] = len(places) > 1
		}
	}
	return b
}

func (b *bag) classOf(sample Sample) class {
	c := class{passes: sample.passes, hasTrait: sample.hasTrait, hasLookalike: sample.hasLookalike, readings: sample.readings}
	if sample.RefusedAt != nil {
		c.refusedAt = sample.RefusedAt.Pointer
	}
	if b.contested != nil {
		c.bindings = spellBindings(sample.bindings, b.contested)
	}
	return c
}

func (b *bag) add(samples ...Sample) {
	for _, sample := range samples {
		c := b.classOf(sample)
		if held := b.held[c]; len(held) < b.variety && (sample.parts != nil || !jsonval.Contains(held, sample.Value)) {
			b.samples, b.held[c] = append(b.samples, sample), append(held, sample.Value)
		}
	}
}
