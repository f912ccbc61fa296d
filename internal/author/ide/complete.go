package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Completion is one thing that can be typed at a cursor.
type Completion struct {
	Label  string
	Kind   Kind
	Detail string
	// Doc is Markdown.
	Doc string
	// Edit lies on the cursor's line, and touches the cursor.
	Edit diag.Edit
	// Snippet is Edit's text with tab stops, and with indentation from that of the cursor's line. It may be empty.
	Snippet string
	// Filter is what the text from the start of Edit is matched against.
	Filter string
	// Also are edits elsewhere, such as a comma.
	Also []diag.Edit
}

func (s *structured) Complete(offset int) []Completion {
	c := s.cursor(offset)
	if codes := ignoreOffers(s.file, offset, false); codes != nil && !s.root.IsJSON() && !s.root.IsTOML() && !isInsideText(c, offset) {
		return codes
	}
	if anchors, isAlias := s.completeAlias(c); isAlias {
		return anchors
	}
	var samples []Completion
	if s.samples != nil {
		samples = s.sampleOffers(c)
	}
	slot := s.format.SlotAt(c.Path)
	if slot.Holds() != "" && !s.root.IsTOML() && c.Side == syntax.AtKey && c.Parent.Style == syntax.Flow && len(c.Parent.Pairs) <= 1 {
		// A template such as {id} has been started without quotes. The completions add the quotes.
		c.Side, c.Node, c.Parent = syntax.AtValue, c.Parent, nil
	}
	var offers []Completion
	switch {
	case c.Side == syntax.AtKey && s.root.IsTOML():
		offers = s.completeTOMLKey(c, slot.Type)
	case c.Side == syntax.AtKey:
		offers = s.completeKey(c, slot.Type)
	case c.Side == syntax.AtValue && (slot.Is(shape.KindRecord, shape.KindMap) || s.completeFree != nil && (slot.Type == nil || slot.Is(shape.KindAny))) && !s.root.IsTOML() && s.startsMapping(c):
		c.Side, c.Parent = syntax.AtKey, nil
		offers = s.completeKey(c, slot.Type)
	case c.Side == syntax.AtValue && slot.Is(shape.KindList):
		offers = s.completeList(c, slot)
	case c.Side == syntax.AtValue:
		offers = s.completeValue(c, slot)
	}
	offers = append(offers, samples...)
	for i, offer := range offers {
		// Without a space before it, a comment would become a part of the value.
		if offer.Edit.Span.Len() == 0 && offer.Edit.Text != "" && !strings.HasSuffix(offer.Edit.Text, " ") && strings.HasPrefix(s.file.Text[offset:], "#") && (c.Node == nil || c.Node.IsEmpty()) {
			offers[i].Edit.Text += " "
			if offer.Snippet != "" {
				offers[i].Snippet += " "
			}
		}
	}
	return slices.DeleteFunc(offers, func(offer Completion) bool {
		return !offer.Edit.Span.Touches(offset) || isLong(s.file, offer.Edit.Span) || offer.Edit.Text == ""
	})
}

// startsMapping reports whether text that parses as a value is really the start of a mapping's first key.
func (s *structured) startsMapping(c syntax.Cursor) bool {
	if c.Node == nil || !c.Node.IsScalar() || c.Parent != nil && c.Parent.Layout().Flow {
		return false
	}
	if c.Node.IsEmpty() {
		return startsEntry(s.file, c.Offset)
	}
	return c.IsOn() && startsEntry(s.file, c.Node.Span().Start)
}

// startsEntry reports whether a key of a block mapping can stand at offset: first on its line, or after an item's dash.
func startsEntry(file *source.File, offset int) bool {
	before := strings.TrimRight(file.Text[file.Line(file.LineOf(offset)).Start:offset], " \t")
	return before == "" || strings.TrimLeft(before, " ") == "-" && file.Text[offset-1] != '-'
}

func (s *structured) completeValue(c syntax.Cursor, slot shape.Slot) []Completion {
	at, ok := typingAt(s.file, c)
	if complete := s.languages[slot.Holds()].complete; ok && complete != nil {
		return complete(at)
	}
	if !ok || !at.isText() {
		return nil
	}
	if s.completeFree != nil && (slot.Type == nil || slot.Is(shape.KindAny)) {
		return s.completeFree(at)
	}
	if slot.Is(shape.KindBool) || slot.Key != nil && slot.Key.OrBool {
		return []Completion{at.raw(Completion{Label: "true", Kind: KindKeyword}), at.raw(Completion{Label: "false", Kind: KindKeyword})}
	}
	if slot.Key != nil && slot.Key.Or != "" {
		return at.choices([]string{slot.Key.Or}, nil)
	}
	if slot.Is(shape.KindChoice) {
		return at.choices(slot.Type.ChoiceNames(), slot.Type.Choices)
	}
	return nil
}

// completeList offers the first item of a list that has not been opened, with its brackets.
func (s *structured) completeList(c syntax.Cursor, slot shape.Slot) []Completion {
	at, ok := typingAt(s.file, c)
	if !ok || c.Parent == nil || c.Parent.Kind != syntax.Map || !at.isText() || slot.Type.Elem.Kind == shape.KindAny {
		return nil
	}
	layout, offers := at.layout(), s.completeValue(c, slot.Child(syntax.Pair{}))
	layout.Flow = true
	for i, offer := range offers {
		offers[i] = at.replace(offer, "["+layout.Spell(offer.Label)+"]")
	}
	return offers
}

// choices offers names, but not those that are in the same list already.
func (t typing) choices(names []string, documented []shape.Choice) (offers []Completion) {
	for _, name := range names {
		offer := Completion{Label: name, Kind: KindChoice}
		if i := slices.IndexFunc(documented, func(choice shape.Choice) bool { return choice.Name == name }); i >= 0 {
			offer.Doc = documented[i].Doc
		}
		if t.isText() && (t.Parent == nil || !slices.ContainsFunc(t.Parent.Items, func(item *syntax.Node) bool { return item != t.Node && item.Text == name })) {
			offers = append(offers, t.whole(offer))
		}
	}
	return offers
}

// typing is a cursor in a string, or where one can start. Its methods give an offer its edit, or none if it cannot be written.
type typing struct {
	syntax.Cursor
	file *source.File
	// before is the string's value up to the cursor.
	before string
}

func typingAt(file *source.File, c syntax.Cursor) (at typing, ok bool) {
	at = typing{Cursor: c, file: file}
	if at.isGap() {
		return at, c.Node == nil || at.isBraces() || c.Offset >= c.Node.Span().End
	}
	at.before, ok = c.Node.TextBefore(file, c.Offset)
	return at, ok
}

// isGap reports whether the cursor is at an empty place, with no text to keep.
func (t typing) isGap() bool { return t.Node == nil || t.Node.IsEmpty() || t.isBraces() }

func (t typing) isBraces() bool { return t.Node != nil && t.Node.Kind == syntax.Map && t.Parent == nil }

func (t typing) isText() bool { return t.isGap() || t.Node.Style != syntax.Block }

func (t typing) layout() syntax.Layout {
	if t.Parent != nil {
		return t.Parent.Layout()
	}
	return t.Node.Layout()
}

// written is the span of the scalar with its quotes, as far as it has been typed.
func (t typing) written() source.Span {
	switch {
	case t.isBraces():
		return t.Node.Span()
	case t.isGap():
		return source.At(t.Offset)
	case t.Node.Unclosed():
		return source.Span{Start: t.Node.Span().Start, End: t.wordEnd(lang.IsNameRune)}
	}
	return source.Span{Start: t.Node.Span().Start, End: max(t.Node.Span().End, t.Offset)}
}

func (t typing) wordEnd(belongs func(rune) bool) int {
	rest := t.file.Text[t.Offset:]
	return t.Offset + len(rest) - len(strings.TrimLeftFunc(rest, belongs))
}

// raw writes the label in place of the value, without quotes.
func (t typing) raw(offer Completion) Completion { return t.replace(offer, offer.Label) }

// whole makes the label the string's value.
func (t typing) whole(offer Completion) Completion {
	if t.isGap() || t.Node.Style == syntax.Plain {
		return t.replace(offer, t.layout().Spell(offer.Label))
	}
	inside := t.written()
	quote := t.file.Text[inside.Start : inside.Start+1]
	inside.Start++
	if !t.Node.Unclosed() {
		inside.End, quote = inside.End-1, ""
	}
	if edit, ok := t.Node.Splice(t.file, inside, offer.Label); ok {
		offer.Edit, offer.Filter = diag.Edit{Span: inside, Text: edit.Text + quote}, offer.Label
	}
	return offer
}

func (t typing) replace(offer Completion, text string) Completion {
	span := t.written()
	if t.isGap() && span.Start > 0 && strings.ContainsAny(t.file.Text[span.Start-1:span.Start], ":-=") {
		text = " " + text
	}
	if t.Node == nil {
		var comma string
		offer.Also, comma = commasAround(t.file, t.Parent, span)
		text += comma
	} else if t.Node.IsEmpty() {
		_, comma := commasAround(t.file, t.Parent, span)
		text += comma
	}
	offer.Edit, offer.Filter = diag.Edit{Span: span, Text: text}, openingQuote(span.In(t.file.Text))+offer.Label
	if t.isBraces() {
		offer.Filter = "{" + offer.Label
	}
	return offer
}

func openingQuote(written string) string {
	if written != "" && strings.ContainsAny(written[:1], `"'`) {
		return written[:1]
	}
	return ""
}

// word replaces the word at the cursor with text. typed is the part of that word before the cursor.
func (t typing) word(offer Completion, typed, text string, belongs func(rune) bool) Completion {
	if t.isGap() {
		return t.replace(offer, t.layout().Spell(text))
	}
	span := source.Span{Start: t.Offset - len(typed), End: t.wordEnd(belongs)}
	span.End = max(t.Offset, min(span.End, t.Node.TextSpan().End))
	if !strings.HasSuffix(t.file.Text[:t.Offset], typed) {
		return offer // it is written with escapes
	}
	if edit, ok := t.Node.Splice(t.file, span, text); ok {
		offer.Edit, offer.Filter = edit, t.file.Text[edit.Span.Start:span.Start]+offer.Label
	}
	return offer
}

// commasAround gives the commas that a new entry in a flow collection needs: an edit for the one before it, and text for the one after.
func commasAround(file *source.File, parent *syntax.Node, span source.Span) (before []diag.Edit, after string) {
	if parent == nil || parent.Style != syntax.Flow {
		return nil, ""
	}
	entries := slices.Clone(parent.Pairs)
	for _, item := range parent.Items {
		entries = append(entries, syntax.Pair{Value: item})
	}
	next := slices.IndexFunc(entries, func(entry syntax.Pair) bool { return entry.Span().Start > span.Start })
	if next < 0 {
		next = len(entries)
	} else if start := entries[next].Span().Start; start >= span.End && !strings.Contains(file.Text[span.End:start], ",") {
		after = ","
	}
	for _, entry := range slices.Backward(entries[:next]) {
		if end := entry.Span().End; entry.Span().Start < span.Start {
			if end <= span.Start && !strings.Contains(file.Text[end:span.Start], ",") {
				before = []diag.Edit{{Span: source.At(end), Text: ","}}
			}
			break
		}
	}
	return before, after
}
