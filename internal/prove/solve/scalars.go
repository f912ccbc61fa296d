package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// scalars are the strings, numbers and booleans to try at a place, besides its literals.
func (s *search) scalars(p *Place, literals []jsonval.Value) (values []jsonval.Value) {
	if p.takesUnlisted(rule.String) {
		for _, text := range s.texts(p, literals) {
			values = append(values, text)
		}
	}
	if p.takesUnlisted(rule.Number, rule.Integer) {
		for _, number := range numbers(p, literals) {
			values = append(values, number)
		}
	}
	if p.takesUnlisted(rule.Boolean) {
		values = append(values, true, false)
	}
	return values
}

func (s *search) texts(p *Place, literals []jsonval.Value) (texts []string) {
	var patterns []automata.Pattern
	observe := func(all ...automata.Pattern) {
		for _, each := range all {
			if !slices.Contains(patterns, each) {
				patterns = append(patterns, each)
			}
		}
	}
	for i, r := range p.Rules {
		query := QueryOf(p.models[i])
		observe(query.All...)
		observe(query.None...)
		observe(orPatternOf(r)...)
	}
	for _, probe := range p.probes {
		if len(probe.Path) == 0 {
			observe(probe.Patterns...)
		}
	}
	var listed []string
	for _, literal := range literals {
		if text, isText := literal.(string); isText {
			listed = append(listed, text)
		}
	}
	for range p.variety {
		more := automata.Classes(s.budget, patterns, p.lengths(rule.String), slices.Concat(listed, texts))
		texts = append(texts, more...)
		if len(more) == 0 {
			break
		}
	}
	return texts
}

// lengths are the ranges that some rule allows and none cuts. Zero comes last: an empty witness shows little.
func (p *Place) lengths(typ rule.Type) (ranges []automata.Lengths) {
	ends := []int{0, automata.Unbounded}
	var allowed []automata.Lengths
	for i, r := range p.Rules {
		if r != nil && (r.Type == typ || r.Type == rule.Any) {
			lengths := lengthsOf(p.models[i])
			allowed = append(allowed, lengths)
			ends = append(ends, max(0, lengths.Min-1), lengths.Max)
		}
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	for i := 1; i < len(ends); i++ {
		ranges = append(ranges, automata.Lengths{Min: ends[i-1] + 1, Max: ends[i]})
	}
	return slices.DeleteFunc(append(ranges, automata.Lengths{}), func(each automata.Lengths) bool {
		return !slices.ContainsFunc(allowed, func(a automata.Lengths) bool { return a.Min <= each.Min && each.Max <= a.Max })
	})
}

// numbers stand on and around each bound and literal, so that each gap between two has its whole and its other numbers.
func numbers(p *Place, literals []jsonval.Value) (values []jsonval.Number) {
	cuts := []jsonval.Number{{}}
	for _, model := range p.models {
		if model.Min != nil {
			cuts = append(cuts, *model.Min)
		}
		if model.Max != nil {
			cuts = append(cuts, *model.Max)
		}
	}
	for _, literal := range literals {
		if number, isNumber := literal.(jsonval.Number); isNumber {
			cuts = append(cuts, number)
		}
	}
	cuts = slices.DeleteFunc(cuts, jsonval.Number.Overflows)
	values = slices.Grow(values, len(cuts)*(2*p.variety+1))
	for _, cut := range cuts {
		for step := -p.variety; step <= p.variety; step++ {
			values = append(values, cut.TruncatedPlus(step))
		}
		// The text of 1e23 is millions away from its float64. Between two such bounds, only their own spelling may pass.
		if written := cut.TruncatedText(); written.Compare(cut.TruncatedPlus(0)) != 0 {
			values = append(values, cut)
			for step := -p.variety; step <= p.variety; step++ {
				values = append(values, written.TruncatedPlus(step))
			}
		}
	}
	slices.SortFunc(values, func(a, b jsonval.Number) int {
		return cmp.Or(cmp.Compare(math.Abs(a.Float()), math.Abs(b.Float())), b.Compare(a))
	})
	values = slices.Compact(values)
	if p.takesUnlisted(rule.Number) {
		values = slices.Concat(values, cuts, fractions(cuts, p.variety))
	}
	return values
}

// fractions come with the fewest digits first, and end with the floats that are next to each cut.
func fractions(cuts []jsonval.Number, variety int) (values []jsonval.Number) {
	add := func(value float64) {
		if value != math.Trunc(value) {
			values = append(values, jsonval.FromFloat(value))
		}
	}
	for _, scale := range []float64{2, 100, 10000} {
		for _, cut := range cuts {
			for step := variety; step >= -variety; step-- {
				add((math.Round(cut.Float()*scale) + float64(step)) / scale)
			}
		}
	}
	for _, cut := range cuts {
		above, below := cut.Float(), cut.Float()
		for range 2 * variety {
			above, below = math.Nextafter(above, math.Inf(1)), math.Nextafter(below, math.Inf(-1))
			add(above)
			add(below)
		}
	}
	return values
}
