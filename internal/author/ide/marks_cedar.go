package ide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// markString is a string in a policy that holds one mark or, in @marks, several.
type markString struct {
	// inside leaves out the quotes.
	inside source.Span
	sets   bool
}

// markStrings reads tokens, so it works in a half-typed policy too. untraced has the places where context.marks meets anything but literals.
func markStrings(p *policy.Policy) (found []markString, untraced []int) {
	text := p.Span.In(p.File.Text)
	if !strings.Contains(text, "marks") && !strings.Contains(text, "context") {
		return nil, nil
	}
	tokens := codeTokens(text, p.Span.Start)
	add := func(among []cedar.Token, sets bool) {
		for _, token := range among {
			if inside := (source.Span{Start: token.Span.Start + 1, End: token.Span.End}); token.Kind == cedar.Quoted {
				if isClosed(token) {
					inside.End--
				}
				found = append(found, markString{inside: inside, sets: sets})
			}
		}
	}
	for i := range tokens {
		if startsWith(tokens[i:], "@", "marks", "(") {
			add(tokens[i+3:min(i+4, len(tokens))], true)
		}
	}
	for _, r := range referencesOf(p) {
		path, isPath := r.under(nil)
		if !isPath || r.Tested > 0 || !slices.Equal(path, policy.MarksPath) && !slices.Equal(path, policy.MarksPath[:1]) {
			continue
		}
		startsAt := func(offset int) int {
			at, _ := slices.BinarySearchFunc(tokens, offset, func(token cedar.Token, offset int) int { return token.Span.Start - offset })
			return at
		}
		literals, isTraced := comparedWith(tokens[:startsAt(r.Names[0].Span.Start)], tokens[startsAt(r.Next.Span.Start):])
		if len(path) == len(policy.MarksPath) {
			add(literals, false)
		}
		if !isTraced || len(path) < len(policy.MarksPath) {
			untraced = append(untraced, r.Names[0].Span.Start)
		}
	}
	return found, untraced
}

func codeTokens(text string, start int) (tokens []cedar.Token) {
	for token := range cedar.Tokens(text) {
		if token.Kind != cedar.Comment {
			token.Span = token.Span.Shift(start)
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// startsWith takes "" for any token.
func startsWith(tokens []cedar.Token, texts ...string) bool {
	return len(tokens) >= len(texts) && slices.EqualFunc(tokens[:len(texts)], texts, func(token cedar.Token, text string) bool { return text == "" || token.Text == text })
}

// comparedWith gives the literals that a set is tested against, from the tokens on each side of it. isWhole says that there is nothing else.
func comparedWith(before, after []cedar.Token) (literals []cedar.Token, isWhole bool) {
	backward := slices.Clone(before)
	slices.Reverse(backward)
	isEquality := func(tokens []cedar.Token) bool { return startsWith(tokens, "==") || startsWith(tokens, "!=") }
	var rest []cedar.Token
	switch {
	case startsWith(after, ".", "", "("):
		literals, rest = leadingLiterals(after[3:])
		return literals, startsWith(rest, ")")
	case isEquality(after):
		literals, rest = leadingLiterals(after[1:])
		return literals, len(literals) > 0 && literals[len(literals)-1].Text == "]" && !startsWith(rest, ".")
	case isEquality(backward):
		literals, _ = leadingLiterals(backward[1:])
	case startsWith(backward, "(", "", ".") && startsWith(after, ")"):
		literals, _ = leadingLiterals(backward[3:])
	}
	// A list after a name is an access, as in args["a"].
	opened := slices.IndexFunc(literals, func(token cedar.Token) bool { return token.Text == "[" })
	if opened < 0 {
		return nil, false
	}
	outside := slices.IndexFunc(backward, func(token cedar.Token) bool { return token.Span.Start < literals[opened].Span.Start })
	if outside < 0 || backward[outside].Kind != cedar.Sign || strings.ContainsAny(backward[outside].Text, ")]}") {
		return nil, false
	}
	return literals[:opened], true
}

func leadingLiterals(tokens []cedar.Token) (literals, rest []cedar.Token) {
	end := 0
	for end < len(tokens) && (tokens[end].Kind == cedar.Quoted || slices.Contains([]string{"[", ",", "]"}, tokens[end].Text)) {
		end++
	}
	return tokens[:end], tokens[end:]
}

var nonSpace = regexp.MustCompile(`\S+`)

// marksInPolicies takes nil for no file.
func marksInPolicies(set *policy.Set) (uses []markUse) {
	if set == nil {
		return nil
	}
	for _, p := range set.Policies {
		found, _ := markStrings(p)
		for _, each := range found {
			text := each.inside.In(p.File.Text)
			words := [][]int{{0, len(text)}}
			if each.sets {
				words = nonSpace.FindAllStringIndex(text, -1)
			}
			for _, word := range words {
				span := source.Span{Start: word[0], End: word[1]}.Shift(each.inside.Start)
				if span.Len() > 0 {
					uses = append(uses, markUse{
						Location: Location{File: p.File, Span: span}, name: span.In(p.File.Text), by: "the policy " + code(p.ID),
						sets: each.sets, isInert: each.sets && p.Effect.Text == "forbid",
					})
				}
			}
		}
	}
	return uses
}

// checkMarksTraced finds where a policy may depend on a mark's name in a way that a rename cannot follow. isSeen has the places that it does follow.
func (g *renameGroup) checkMarksTraced(set *policy.Set, isSeen map[Location]bool) error {
	if set == nil {
		return nil
	}
	for _, p := range set.Policies {
		found, untraced := markStrings(p)
		for _, each := range found {
			if strings.Contains(each.inside.In(p.File.Text), `\`) {
				return fmt.Errorf("the policy at %s spells a mark with an escape; write it plainly first", placeIn(p.File, each.inside.Start))
			}
		}
		if untraced != nil && !p.Broken {
			return fmt.Errorf("the policy at %s compares the marks with something other than plain strings, so it may depend on the name %s",
				placeIn(p.File, untraced[0]), diag.Quote(g.oldName))
		}
		if !p.Broken {
			continue
		}
		for _, token := range codeTokens(p.Span.In(p.File.Text), p.Span.Start) {
			inside := source.Span{Start: token.Span.Start + 1, End: token.Span.Start + 1 + len(g.oldName)}
			if strings.Trim(token.Text, `"`) == g.oldName && token.Kind == cedar.Quoted && !isSeen[Location{File: p.File, Span: inside}] {
				return g.hiddenBy(p.File, inside.Start)
			}
		}
	}
	return nil
}

func (p *policyFile) mark(name string) *mark {
	return &mark{workspace: p.workspace, releases: p.releases, policy: p.set, name: name}
}

// markAt is nil if no mark stands at offset.
func (p *policyFile) markAt(offset int) *name {
	for _, use := range marksInPolicies(p.set) {
		if use.Span.Touches(offset) {
			return &name{span: use.Span, mark: p.mark(use.name)}
		}
	}
	return nil
}

func cursorIn(file *source.File, offset int) Location {
	return Location{File: file, Span: source.At(offset)}
}

// completeMark is for a cursor in a string that holds marks, or where a method of context.marks takes one.
func (p *policyFile) completeMark(c cedarCursor) (offers []Completion, isMark bool) {
	each := p.policyAt(c.offset)
	if each == nil {
		return nil, false
	}
	if c.token.Kind != cedar.Quoted {
		return p.completeUnquotedMark(each, c)
	}
	found, _ := markStrings(each)
	i := slices.IndexFunc(found, func(s markString) bool { return s.inside.Touches(c.offset) })
	if i < 0 {
		return nil, false
	}
	rest := c.text[c.offset:found[i].inside.End]
	word := source.Span{
		Start: c.offset - len(lastWord(c.text[found[i].inside.Start:c.offset], lang.IsNameRune)),
		End:   c.offset + len(rest) - len(strings.TrimLeftFunc(rest, lang.IsNameRune)),
	}
	others := strings.Fields(c.text[found[i].inside.Start:word.Start] + " " + c.text[word.End:found[i].inside.End])
	for _, offer := range p.mark("").offers(cursorIn(p.File(), c.offset), !found[i].sets) {
		offer.Edit, offer.Filter = diag.Edit{Span: word, Text: offer.Label}, offer.Label
		if !isClosed(c.token) {
			offer.Edit.Text += `"`
		}
		if !slices.Contains(others, offer.Label) {
			offers = append(offers, offer)
		}
	}
	return offers, true
}

var opensMark = regexp.MustCompile(`\bcontext\s*\.\s*marks\s*\.\s*(contains\s*\(|contains(Any|All)\s*\(\s*\[(\s*"[^"]*"\s*,)*)\s*$`)

func (p *policyFile) completeUnquotedMark(each *policy.Policy, c cedarCursor) (offers []Completion, isMark bool) {
	if c.token.Span.Start < each.Span.Start || !opensMark.MatchString(c.text[each.Span.Start:c.token.Span.Start]) {
		return nil, false
	}
	for _, offer := range p.mark("").offers(cursorIn(p.File(), c.offset), true) {
		offer.Edit, offer.Filter = diag.Edit{Span: c.token.Span, Text: `"` + offer.Label + `"`}, offer.Label
		offers = append(offers, offer)
	}
	return offers, true
}
