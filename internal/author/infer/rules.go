package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file drafts the rule for a slot, by the JSON types of its values.

// drafted is a rule.
type drafted struct {
	name string
	// keywords are entries of YAML, but for those that hold rules.
	keywords []string
	// longLists has, for each keyword that is too long for one line, its items as lines.
	longLists             map[string][]string
	members, alternatives []*drafted
	items, others         *drafted
	// isClosed says that it is an object with no other members.
	isClosed, isRequired, isFreeText bool
	// evidence ends a sentence that starts with the number of calls.
	evidence string
	calls    int
	// thinEntries are those of its list that hardly any call stands behind.
	thinEntries []class
}

// explainList gives the evidence for a rule that lists classes.
func (r *drafted) explainList(classes []class, preposition, noun string) {
	var counts []string
	for _, c := range classes {
		counts = append(counts, fmt.Sprintf("%s (%d)", cmp.Or(c.name, `""`), c.calls()))
		if c.calls() <= 2 && len(classes) > 1 {
			r.thinEntries = append(r.thinEntries, c)
		}
	}
	r.evidence = preposition + " " + diag.List(counts, "and")
	switch fewest := slices.MinFunc(classes, func(a, b class) int { return a.calls() - b.calls() }); {
	case len(classes) == 1:
		r.evidence = "all " + preposition + " this " + noun
	case len(r.evidence) > maxFlowWidth:
		r.evidence = fmt.Sprintf("at least %d of them %s each %s", fewest.calls(), preposition, noun)
	}
}

func (r *drafted) set(key string, value jsonval.Value) *drafted {
	line := key + ": " + manifest.SpellValue(value)
	r.keywords = append(r.keywords, line)
	if items, isList := value.(jsonval.Array); isList && len(line) > maxFlowWidth+40 {
		if r.longLists == nil {
			r.longLists = map[string][]string{}
		}
		for _, item := range items {
			r.longLists[line] = append(r.longLists[line], "- "+manifest.SpellValue(item))
		}
	}
	return r
}

func ofType(name string) *drafted { return new(drafted).set("type", name) }

func list(texts []string) (items jsonval.Array) {
	for _, text := range texts {
		items = append(items, text)
	}
	return items
}

// place is where a rule is drafted.
type place struct {
	*drafter
	// subject is nil for the values of several tools together.
	subject *subject
	// name is the nearest member's, and label is the whole way there.
	name, label string
}

func (p place) member(name string) place {
	p.name, p.label = name, strings.TrimPrefix(p.label+"."+name, ".")
	return p
}

// rule is nil if no call that shapes rules has a value in the slot.
func (p place) rule(s *slot) *drafted {
	all := s.kept()
	if all == nil {
		return nil
	}
	var alternatives []*drafted
	var isNullable bool
	for _, c := range p.usual(all.by(func(s *sample) string { return kindNames[s.kind] }), all.calls(), func(name string) string { return "is " + name }) {
		switch c.samples[0].kind {
		case isNull:
			isNullable = true
		case isBoolean:
			alternatives = append(alternatives, p.boolean(c.samples))
		case isNumber:
			alternatives = append(alternatives, p.number(c.samples))
		case isString:
			alternatives = append(alternatives, p.text(c.samples)...)
		case isArray:
			alternatives = append(alternatives, p.array(s, c.samples))
		case isObject:
			alternatives = append(alternatives, p.object(s, c.samples))
		}
		for _, r := range alternatives {
			r.name, r.calls = p.name, cmp.Or(r.calls, c.calls())
		}
	}
	r := &drafted{alternatives: alternatives, evidence: "with values of several kinds"}
	switch len(alternatives) {
	case 0:
		r, isNullable = (&drafted{evidence: "always null"}).set("const", nil), false
	case 1:
		r = alternatives[0]
	}
	if isNullable {
		r.set("nullable", true)
	}
	r.name, r.calls = p.name, all.calls()
	return r
}

func (p place) boolean(all samples) *drafted {
	classes := p.usual(all.by(textOf), all.calls(), func(name string) string { return "is " + name })
	r := ofType("boolean")
	r.evidence = "true or false"
	if len(classes) == 1 {
		r.evidence = "always " + classes[0].name
	}
	if len(classes) == 1 && all.calls() >= quorum {
		r.set("const", classes[0].name == "true")
	}
	return r
}

func textOf(s *sample) string { return s.text }

// room is how far a bound lies beyond what was seen, before it is rounded up.
const room = 1.5

func (p place) number(all samples) *drafted {
	r := ofType("number")
	isWhole := !slices.ContainsFunc(all, func(s *sample) bool { return s.hasFraction })
	if isWhole && all.calls() >= enoughCalls {
		r = ofType("integer")
	}
	// A small number is in some result, or in the task context, by chance.
	if len(all.where(func(s *sample) bool { return math.Abs(s.size) < 100 || s.hasFraction }))*2 < len(all) && p.binding(all).apply(r) {
		return r
	}
	p.objectToLeaps(all, 3, 5, "")
	if negative := all.where(func(s *sample) bool { return s.size < 0 }); p.seeksOutliers && isRare(negative.calls(), all.calls()) && areOutliers(negative.calls(), all.calls()) {
		negative.object(p.label + " is negative, unlike the others")
	}
	least, most := all.bounds()
	lowest, highest := 0.0, 0.0
	if least < 0 {
		lowest = -roundUp(-least * room)
	} else if least >= 1 && isWhole {
		lowest = 1
	}
	if most > 0 {
		highest = roundUp(most * room)
	}
	if isWhole {
		lowest, highest = math.Floor(lowest), math.Ceil(highest)
	}
	for i, bound := range []float64{lowest, highest} {
		if !math.IsInf(bound, 0) {
			r.set([]string{"min", "max"}[i], jsonval.FromFloat(bound))
		}
	}
	switch {
	case namesASecret().MatchString(p.name):
		r.evidence = "whose values are not shown"
	case least == most:
		r.evidence = "always " + p.figure(most)
	default:
		r.evidence = "from " + p.figure(least) + " to " + p.figure(most)
	}
	return r
}

func (p place) array(s *slot, all samples) *drafted {
	p.objectToLeaps(all, 3, 5, " items")
	least, most := all.bounds()
	r := ofType("array")
	if most == 0 {
		r.evidence = "always empty"
		return r.set("max_len", jsonval.FromFloat(0))
	}
	r.evidence = "with up to " + render.Counted(int(most), "item")
	if least == most {
		r.evidence = "always with " + render.Counted(int(most), "item")
	}
	if s.isCut {
		r.evidence += ", which lie too deep for a draft and pass unchecked"
	} else {
		r.items = p.rule(s.items)
	}
	return r.set("max_len", jsonval.FromFloat(math.Ceil(roundUp(most*room))))
}

func (p place) object(s *slot, all samples) *drafted {
	r := ofType("object")
	if s.isCut {
		r.evidence = "whose members lie too deep for a draft and pass unchecked"
		return r.set("additional_properties", true)
	}
	if !p.isMap(s, all) {
		r.members, r.isClosed = p.members(s, all), true
		return r
	}
	values := []*slot{s.others}
	for _, name := range s.names {
		values = append(values, s.members[name])
	}
	r.others, r.evidence = p.rule(merged(values...)), "with members of any name"
	return r
}

// isMap reports whether the names of an object's members are data.
func (p place) isMap(s *slot, objects samples) bool {
	others := s.others.kept()
	if p.seeksOutliers && isRare(others.calls(), objects.calls()) && areOutliers(others.calls(), objects.calls()) {
		others.object(p.label + " has a member with an odd name, unlike the others")
		others = nil
	}
	once := 0
	for _, member := range s.members {
		if member.kept().calls() == 1 {
			once++
		}
	}
	return others != nil || objects.calls() >= enoughCalls && once > 2*enoughCalls && once*2 > objects.calls()
}

// members drafts those of some objects, with the required ones first and free text last.
func (p place) members(s *slot, objects samples) (members []*drafted) {
	var present []class
	for _, name := range s.names {
		if kept := s.members[name].kept(); kept != nil {
			present = append(present, class{name, kept})
		}
	}
	if p.seeksOutliers {
		_, rare, _ := split(present, objects.calls())
		for _, c := range rare {
			c.object("it sends " + p.member(c.name).label + ", unlike the others")
		}
	}
	for _, c := range present {
		r := p.member(c.name).rule(s.members[c.name])
		r.isRequired = len(c.samples) == len(objects)
		members = append(members, r)
		if !r.isRequired {
			p.member(c.name).objectToAbsence(objects, c.samples)
		}
	}
	slices.SortStableFunc(members, func(a, b *drafted) int { return a.rank() - b.rank() })
	return members
}

func (r *drafted) rank() (rank int) {
	if !r.isRequired {
		rank += 2
	}
	if r.isFreeText || r.members != nil || r.items != nil {
		rank++
	}
	return rank
}

func (p place) objectToAbsence(objects, present samples) {
	if !p.seeksOutliers {
		return
	}
	counts := map[*call]int{}
	for _, s := range present {
		counts[s.call]++
	}
	lacking := objects.where(func(s *sample) bool {
		counts[s.call]--
		return counts[s.call] < 0
	})
	if isRare(lacking.calls(), objects.calls()) && areOutliers(lacking.calls(), objects.calls()) {
		lacking.object(fmt.Sprintf("it lacks %s, unlike the others", p.label))
	}
}
