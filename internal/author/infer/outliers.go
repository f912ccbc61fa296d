package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// This file finds the few calls that break what the others agree on.

const (
	// quorum is the number of calls that must agree before another is an outlier.
	quorum = 20
	// A rule with fewer calls behind it is listed for review.
	enoughCalls = 5
	// If more than this share of the calls are unusual, the unusual is normal.
	maxOutlierShare = 0.15
)

// samples are in the order of their calls.
type samples []*sample

// calls counts them, since one call with a long array is still one opinion.
func (all samples) calls() (count int) {
	for i, s := range all {
		if i == 0 || s.call != all[i-1].call {
			count++
		}
	}
	return count
}

func (all samples) where(holds func(*sample) bool) (some samples) {
	for _, s := range all {
		if holds(s) {
			some = append(some, s)
		}
	}
	return some
}

func (all samples) object(why string) {
	for _, s := range all {
		s.call.object(why)
	}
}

// class is the samples that have something in common, such as a domain.
type class struct {
	name string
	samples
}

// by gives the classes, the largest first.
func (all samples) by(nameOf func(*sample) string) (classes []class) {
	indexes := map[string]int{}
	for _, s := range all {
		name := nameOf(s)
		if _, has := indexes[name]; !has {
			indexes[name], classes = len(classes), append(classes, class{name: name})
		}
		classes[indexes[name]].samples = append(classes[indexes[name]].samples, s)
	}
	slices.SortFunc(classes, func(a, b class) int { return cmp.Or(len(b.samples)-len(a.samples), cmp.Compare(a.name, b.name)) })
	return classes
}

func names(classes []class) []string {
	sorted := make([]string, len(classes))
	for i, c := range classes {
		sorted[i] = c.name
	}
	slices.Sort(sorted)
	return sorted
}

// isRare allows for an agent that falls for one trick a few times.
func isRare(count, total int) bool {
	return count <= 2 || count < enoughCalls && count*20 <= total || count < quorum && count*200 <= total
}

func areOutliers(count, total int) bool {
	return total-count >= quorum && float64(count) <= maxOutlierShare*float64(total)
}

// split sets the rare classes apart, if the others agree. total is the number of calls.
func split(classes []class, total int) (usual, rare []class, agree bool) {
	unusual := map[*call]bool{}
	for _, c := range classes {
		if !isRare(c.calls(), total) {
			usual = append(usual, c)
			continue
		}
		rare = append(rare, c)
		for _, s := range c.samples {
			unusual[s.call] = true
		}
	}
	if !areOutliers(len(unusual), total) {
		return classes, nil, false
	}
	return usual, rare, true
}

// usual gives the classes that shape a rule. On the first pass it objects to the calls of the others; describe says what one of those is.
func (p place) usual(classes []class, total int, describe func(name string) string) []class {
	if !p.seeksOutliers {
		return classes
	}
	usual, rare, _ := split(classes, total)
	for _, c := range rare {
		c.object(p.label + " " + describe(c.name) + ", unlike the others")
	}
	return usual
}

// objectToLeaps finds the largest values, if they lie a factor above all the others, and above a floor. unit follows a size in a note.
func (p place) objectToLeaps(all samples, factor, floor float64, unit string) {
	if !p.seeksOutliers {
		return
	}
	var largest []sample // of each call
	for _, s := range all {
		if len(largest) == 0 || largest[len(largest)-1].call != s.call {
			largest = append(largest, sample{call: s.call})
		}
		largest[len(largest)-1].size = max(largest[len(largest)-1].size, math.Abs(s.size))
	}
	slices.SortFunc(largest, func(a, b sample) int { return cmp.Compare(a.size, b.size) })
	for i := quorum; i < len(largest); i++ {
		above := len(largest) - i
		isFew := areOutliers(above, len(largest)) && (above < 2*enoughCalls || above*100 <= len(largest))
		if !isFew || largest[i].size <= max(floor, factor*largest[i-1].size) {
			continue
		}
		for _, s := range largest[i:] {
			s.call.object(fmt.Sprintf("%s reaches %s%s, and the others only %s", p.label, p.figure(s.size), unit, p.figure(largest[i-1].size)))
		}
		return
	}
}

// figure spells a number, roughly if its digits could be an account's or a card's.
func (p place) figure(number float64) string {
	if math.Abs(number) >= 1e8 {
		return "about " + strconv.FormatFloat(number, 'g', 2, 64)
	}
	return strconv.FormatFloat(number, 'g', 8, 64)
}

// roundUp is the first of 1, 1.5, 2, 3, 5, 7.5, 10, 15 and so on that is at least a positive number. It may be infinite.
func roundUp(number float64) float64 {
	exponent := int(math.Floor(math.Log10(min(number, math.MaxFloat64))))
	for _, step := range []string{"1", "1.5", "2", "3", "5", "7.5", "10"} {
		// Parsing gives 0.3 where multiplying would give 0.30000000000000004.
		if round, _ := strconv.ParseFloat(step+"e"+strconv.Itoa(exponent), 64); round >= number {
			return round
		}
	}
	return math.Inf(1)
}

func (all samples) bounds() (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for _, s := range all {
		least, most = min(least, s.size), max(most, s.size)
	}
	return least, most
}
