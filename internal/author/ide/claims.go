package ide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const claimsKey = "never"

// claimLanguages let a claim's rules be written as a manifest's are.
func (t *testsFile) claimLanguages() map[string]language {
	inManifest := newGateManifest(t.workspace, t.release)
	inManifest.claims = t
	languages := map[string]language{
		manifest.HoldsSummand: {tokens: wholeToken(KindArgument), complete: func(at typing) []Completion {
			tool, _ := t.callAt(at.Path)
			return at.distinct(operandOffers(tool, func(r *rule.Rule) bool { return r.CanBe(rule.Number) }))
		}},
	}
	for _, holds := range []string{manifest.HoldsRule, manifest.HoldsPattern, manifest.HoldsSearch, manifest.HoldsForbidden, manifest.HoldsTaskPath, manifest.HoldsFolder} {
		languages[holds] = inManifest.languages[holds]
	}
	return languages
}

// rulesAround are all the rules of the claim that a path leads into.
func (t *testsFile) rulesAround(path []syntax.Pair) (rules []*rule.Rule) {
	if !isKey(path, 0, claimsKey) || len(path) < 3 {
		return nil
	}
	decoder := &shape.Decoder{Format: suite.Format, File: t.file}
	arguments, _ := manifest.CompileRules(decoder, shape.Decode[suite.ClaimSpec](decoder, path[1]).Value.Args, t.release.Manifest)
	for _, argument := range arguments {
		rules = append(rules, rulesIn(argument)...)
	}
	return rules
}

// taskContext is the file's own, or nil.
func (t *testsFile) taskContext() jsonval.Object {
	if s, err := t.workspace.Suite(t.file.Path); err == nil {
		return s.Task
	}
	return nil
}

// claimedPath turns a path under a claim's `args` into that of the value that it speaks of. It is not ok under a key that names no value.
func claimedPath(path []syntax.Pair) (names []string, ok bool) {
	isName := true
	for i, entry := range path {
		switch {
		case isName && entry.Key != nil:
			names, isName = append(names, entry.Key.Text), false
		case entry.Key == nil, entry.Key.Text == "any_of":
		case entry.Key.Text == "properties":
			isName = true
		case entry.Key.Text == "items":
			names = append(names, eachItem)
		case entry.Key.Text == rule.OthersStep:
			names = append(names, eachOther)
		case entry.Key.Text == "const":
			return append(names, valuePath(path[i+1:])...), true
		case entry.Key.Text == "enum":
			return append(names, valuePath(path[min(i+2, len(path)):])...), true
		default:
			return nil, false
		}
	}
	return names, true
}

// valuePath turns a path into a value into the steps of a mention.
func valuePath(path []syntax.Pair) (names []string) {
	for _, entry := range path {
		if entry.Key == nil {
			names = append(names, eachItem)
		} else {
			names = append(names, entry.Key.Text)
		}
	}
	return names
}

// claimMentions gathers what a claim's rules name.
type claimMentions struct {
	arguments []mention
	// uses are the values of `use`, each with the path of the value that its rule is for.
	uses []mention
}

func (c *claimMentions) addMembers(members *syntax.Node, path []string) {
	if members == nil {
		return
	}
	for _, entry := range members.Entries() {
		inner := append(slices.Clip(path), entry.Key.Text)
		c.arguments = append(c.arguments, wholeOf(entry.Key, inner, ""))
		c.addRule(entry.Value.Resolve(), inner)
	}
}

func (c *claimMentions) addRule(written *syntax.Node, path []string) {
	if written == nil {
		return
	}
	if use := written.Lookup("use"); use != nil && use.IsScalar() {
		c.uses = append(c.uses, wholeOf(use, path, manifest.HoldsRule))
	}
	c.addMembers(written.Lookup("properties"), path)
	c.addRule(written.Lookup("items"), append(slices.Clip(path), eachItem))
	c.addRule(written.Lookup(rule.OthersStep), append(slices.Clip(path), eachOther))
	for _, alternative := range itemsOf(written, "any_of") {
		c.addRule(alternative, path)
	}
	for _, value := range append(itemsOf(written, "enum"), written.Lookup("const")) {
		c.arguments = keysUnder(c.arguments, value, path)
	}
}

// claimTitle is the verdict in a few words of plain text.
func claimTitle(verdict claim.Verdict) string {
	switch {
	case verdict.Status == claim.Broken:
		return "broken by " + counted(len(verdict.Witness.Steps()), "call")
	case verdict.Status == claim.Proved && verdict.Why != "":
		return "proved: " + verdict.Why
	}
	return string(verdict.Status)
}

func describeVerdict(verdict claim.Verdict) string {
	switch verdict.Status {
	case claim.Broken:
		return describeWitness(verdict.Witness)
	case claim.Unproved:
		return "This claim is **unproved**. No calls were found that break it, but this stood in the way of a proof: " + render.Code(verdict.Why)
	case claim.Proved:
	}
	text := "This claim is **proved**. Without an approval no such call is forwarded, whatever the agent sends and the servers return."
	if verdict.Why != "" {
		text += " The reason: " + render.Code(verdict.Why)
	}
	return text
}

const maxListedCalls = 20

func describeWitness(w *claim.Witness) string {
	steps := w.Steps()
	text := "This claim is **broken** by " + counted(len(steps), "call") + ", which the gate forwards without an approval:"
	var lines, notes []string
	for i, step := range steps {
		switch {
		case len(steps) <= maxListedCalls || i < maxListedCalls-2 || i == len(steps)-1:
			lines = append(lines, fmt.Sprintf("%d. %s", i+1, render.Code(claim.Describe(step))))
		case i == maxListedCalls-2:
			// The paragraph ends the list, so that the last call keeps its own number.
			lines = append(lines, fmt.Sprintf("\n%d more calls follow, and then:\n", len(steps)-maxListedCalls+1))
		}
	}
	if w.Sum != nil && len(steps) > 1 {
		notes = append(notes, "They add up to "+jsonval.Decimal(w.Sum)+".")
	}
	if len(w.Counters) > 0 {
		notes = append(notes, "The counters start at "+code(asJSON(w.Counters.JSON()))+".")
	}
	if !w.Time.IsZero() {
		notes = append(notes, "The time is "+w.Time.Format("15:04 UTC on Monday 2006-01-02")+".")
	}
	return paragraphs(text, strings.Join(lines, "\n"), strings.Join(notes, " "))
}
