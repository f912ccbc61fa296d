package shape

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// subject names the slot's value in a message.
func (s slot) subject() string {
	switch {
	case s.isItem:
		return "an item of " + diag.Quote(s.key.Name)
	case s.key != nil:
		return diag.Quote(s.key.Name)
	case s.isRoot():
		return withArticle(s.typ.Noun)
	}
	return "the " + cmp.Or(s.typ.Noun, "value of") + " " + diag.Quote(s.entry.Key.Text)
}

func (s slot) badChoice(n *syntax.Node) diag.Diagnostic {
	meant := spell.Nearest(n.Text, s.typ.ChoiceNames())
	isClear := len(meant) == 1 && spell.IsTypo(n.Text, meant[0])
	for _, choice := range s.typ.Choices {
		if isSpelling(n.Text, choice.Name, choice.Also) {
			meant, isClear = []string{choice.Name}, true
		}
	}
	bad := diag.Errorf(diag.InvalidValue, n.Span(), "%s cannot be %s; ", s.subject(), diag.Quote(n.Text))
	if len(meant) == 0 {
		bad.Message += "it is one of " + diag.List(s.typ.ChoiceNames(), "or")
		return bad
	}
	bad.Message += "did you mean " + diag.QuotedList(meant, "or") + "?"
	for _, name := range meant {
		bad = bad.WithFix("change to "+diag.Quote(name), n.ReplaceText(name)...)
	}
	return bad.SafeIf(isClear)
}

func (s slot) wrongType(n *syntax.Node) diag.Diagnostic {
	entry := syntax.Pair{Key: s.entry.Key, Value: n}
	want, got := s.typ.format.word(s.typ.Kind.String()), "not "+s.typ.format.word(n.Kind.String())
	switch {
	case s.typ.Kind == KindRecord && s.key != nil && !s.isItem:
		want = s.key.Takes()
	case s.typ.Kind == KindChoice && s.key.Open:
		want = KindString.String()
	case s.typ.Kind == KindChoice:
		want = "one of " + diag.List(s.typ.ChoiceNames(), "or")
	}
	if n.IsEmpty() {
		got = "but nothing is written"
	}
	wrong := diag.Errorf(diag.WrongType, entry.ValueSpan(), "%s must be %s, %s", s.subject(), want, got)
	if s.entry.Value != n {
		// Other uses of the anchor may be correct, so no fix is offered.
		return wrong.WithRelated(s.entry.Value.Span(), "it is used through this alias")
	}
	advice, fix := s.suggestFix(entry)
	switch {
	case advice != "":
		wrong.Message += "; " + advice
	case s.key != nil && s.key.Example != "":
		wrong.Message += "; write it" + strings.TrimPrefix(s.key.exampleClause(), ",")
	}
	if fix.Edits != nil {
		wrong.Fixes = []diag.Fix{fix}
	}
	return wrong.SafeIf(!s.mayMeanSeveral(n))
}

var severalValues = lazy.Regexp(`^-\D|\d,\d{3}\b|[\[\]|;]|[^,\s]\s+[^,\s]`)

// mayMeanSeveral reports whether a fix might get the number of values wrong: by joining several into one, or by splitting `1,000`.
func (s slot) mayMeanSeveral(n *syntax.Node) bool {
	if s.typ.Kind != KindList {
		return len(n.Items) > 1
	}
	return severalValues().MatchString(n.Text) || n.Style != syntax.Plain && strings.Contains(n.Text, ",")
}

var booleanWords = map[string]string{
	"true": "true", "yes": "true", "y": "true", "on": "true", "1": "true",
	"false": "false", "no": "false", "n": "false", "off": "false", "0": "false",
}

// suggestFix guesses what the author meant by a value of the wrong type.
func (s slot) suggestFix(entry syntax.Pair) (advice string, fix diag.Fix) {
	n, written := entry.Value, ""
	switch s.typ.Kind {
	case KindString, KindNonBlank, KindLabel:
		if s.needsQuotes(n) {
			return "put it in quotes", diag.Fix{Title: "put it in quotes", Edits: []diag.Edit{n.Quoted()}}
		}
	case KindList:
		if n.Kind == syntax.String && n.Style == syntax.Plain && strings.HasPrefix(n.Text, "-") {
			return "if this is an item, a space must follow its `-`", diag.Fix{}
		}
		if fixer, can := reflect.Zero(s.typ.Elem.Go).Interface().(ItemFixer); can && !s.key.Several {
			advice, written = fixLoneItem(fixer, s.key.Name, n)
		} else if edit, can := n.Bracketed(); can && n.IsScalar() && n.Kind != syntax.Null && (slot{typ: s.typ.Elem}).fits(n) {
			return "put it in [ ]", diag.Fix{Title: "make it a list", Edits: []diag.Edit{edit}}
		}
	case KindBool:
		written = booleanWords[strings.ToLower(n.Text)]
	case KindNumber, KindCount:
		written = numberIn(n.Text)
	case KindMap:
		if n.Kind == syntax.Null || n.Kind == syntax.List && len(n.Items) == 0 {
			advice, written = "for none, write {}", "{}"
		}
	case KindRecord:
		advice, written = s.fixRecord(entry)
	case KindChoice, KindAny:
	}
	if written == n.Written() && written != "" {
		return "remove its tag", diag.Fix{}
	}
	if written == "" {
		return advice, diag.Fix{}
	}
	if advice == "" {
		advice = "write " + written + map[bool]string{true: " without quotes"}[n.Style != syntax.Plain]
	}
	return advice, diag.Fix{Title: "change to " + written, Edits: []diag.Edit{entry.Replaced(written)}}
}

// fixLoneItem suggests a fix for a single item that is written in place of a list.
func fixLoneItem(fixer ItemFixer, list string, n *syntax.Node) (advice, written string) {
	_, hasAnchor := n.Anchor()
	switch {
	case n.Kind != syntax.Map:
		advice, written = fixer.SuggestItemFix(list, n)
	case n.Style == syntax.Block:
		return "start each item with `- `", ""
	case len(n.Pairs) > 0:
		advice, written = "put it in [ ]", n.Written()
	}
	if written == "" || hasAnchor {
		return advice, ""
	}
	return advice, "[" + written + "]"
}

func (s slot) fixRecord(entry syntax.Pair) (advice, written string) {
	if word := booleanWords[strings.ToLower(entry.Value.Text)]; word != "" && s.key != nil && s.key.OrBool {
		return "", word
	}
	record := reflect.Zero(s.typ.Go).Interface()
	if fixer, can := record.(ItemFixer); can && s.isItem {
		return fixer.SuggestItemFix(s.key.Name, entry.Value)
	}
	if fixer, can := record.(Fixer); can {
		return fixer.SuggestFix(entry)
	}
	return "", ""
}

// needsQuotes reports whether n is text that YAML has read as something else: 1.0, {id}, [a-z].
func (s slot) needsQuotes(n *syntax.Node) bool {
	if n.Style == syntax.Flow {
		return !n.IsJSON() && !n.IsTOML() && len(n.Written()) > len("{}") && !strings.ContainsAny(n.Written(), "\"'\n*&") && !strings.Contains(n.Written(), ": ")
	}
	return (n.Kind == syntax.Number || n.Kind == syntax.Bool || n.Kind == syntax.Date) && n.Style == syntax.Plain && !s.key.noQuote
}

// numberIn is the number that a string such as "500" or 1_000 spells, if any.
func numberIn(text string) string {
	digits := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if syntax.PlainKind(digits) != syntax.Number || strings.ContainsAny(digits, "xonN") {
		return ""
	}
	if number := jsonval.ParseNumber(digits); !number.Overflows() {
		return number.String()
	}
	return ""
}
