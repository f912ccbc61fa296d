package ide

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// structured gives any format the features that follow from its Go types.
type structured struct {
	file   *source.File
	root   *syntax.Node
	format *shape.Format
	// languages are keyed by a field's `holds` tag.
	languages map[string]language
	// completeName, if set, offers the keys that are the author's to choose.
	completeName func(at syntax.Cursor, k newKey) []Completion
	// completeFree, if set, offers values where the format takes any JSON.
	completeFree func(at typing) []Completion
	// samples, if set, are the whole values of a type that can be written at a path.
	samples func(path []syntax.Pair, t *shape.Type) []valueSample
}

// language is what a format knows about one kind of string. Any member may be nil.
type language struct {
	complete func(at typing) []Completion
	// explain adds to the key's documentation.
	explain func(at syntax.Cursor, value *syntax.Node) string
	// tokens have spans in text.
	tokens func(text string) []Token
	// note follows the documentation of a key that holds it, whatever its value.
	note string
}

func (s *structured) File() *source.File { return s.file }

func (s *structured) cursor(offset int) syntax.Cursor { return syntax.CursorAt(s.file, s.root, offset) }

// entriesAt is the path down to the entry whose key or value the cursor is on, or nil.
func entriesAt(c syntax.Cursor) []syntax.Pair {
	if !c.IsOn() {
		return nil
	}
	if c.Side == syntax.AtKey {
		for _, pair := range c.Parent.Pairs {
			if pair.Key == c.Node || c.Node.IsTOML() && pair.Key.Text == c.Node.Text {
				return append(c.Path[:len(c.Path):len(c.Path)], pair)
			}
		}
	}
	return c.Path
}

// keyHover documents the key that the cursor is on, or on whose value it is.
func (s *structured) keyHover(c syntax.Cursor) (string, source.Span) {
	path := entriesAt(c)
	slot := s.format.SlotAt(path)
	if slot.Key == nil || path[len(path)-1].IsMerge() {
		return "", source.Span{}
	}
	value := path[len(path)-1].Value.Resolve()
	text := fmt.Sprintf("%s: %s\n\n%s", code(slot.Key.Name), takes(slot.Key), s.format.Doc(slot.Key))
	for _, choice := range slot.Type.Choices {
		if choice.Name == value.Text {
			text += fmt.Sprintf("\n\n%s: %s", code(choice.Name), choice.Doc)
		}
	}
	if explain := s.languages[slot.Holds()].explain; explain != nil && value.Kind == syntax.String {
		text = paragraphs(explain(c, value), "---", text)
	}
	return paragraphs(text, s.languages[slot.Key.Holds].note), c.Node.Span()
}

// takes says what kind of value a key has.
func takes(key *shape.Key) string {
	if key.Type.Kind == shape.KindChoice {
		return codeList(key.Type.ChoiceNames(), "or")
	}
	return key.Takes()
}

// walk visits the written entries that meet a span, each before those inside it.
func (s *structured) walk(within source.Span, visit func(entry syntax.Pair, slot shape.Slot)) {
	var descend func(n *syntax.Node, slot shape.Slot)
	enter := func(entry syntax.Pair, parent shape.Slot) {
		if entry.Span().Meets(within) {
			slot := parent.Child(entry)
			visit(entry, slot)
			descend(entry.Value, slot)
		}
	}
	descend = func(n *syntax.Node, slot shape.Slot) {
		for _, pair := range n.Pairs {
			enter(pair, slot)
		}
		for _, item := range n.Items {
			enter(syntax.Pair{Value: item}, slot)
		}
	}
	descend(s.root, shape.Slot{Type: s.format.Root})
}

func (s *structured) Tokens(within source.Span) (tokens []Token) {
	s.walk(within, func(entry syntax.Pair, slot shape.Slot) {
		if split := s.languages[slot.Holds()].tokens; split != nil && entry.Value.Kind == syntax.String {
			for _, token := range split(entry.Value.Text) {
				tokens = append(tokens, Token{Kind: token.Kind, Span: entry.Value.Locate(token.Span)})
			}
		}
	})
	return tokens
}

func (s *structured) Folds() (folds []source.Span) {
	folds = slices.DeleteFunc(s.root.Sections(), func(span source.Span) bool { return !isLong(s.file, span) })
	s.walk(source.Span{End: len(s.file.Text)}, func(entry syntax.Pair, _ shape.Slot) {
		span := entry.Span()
		// A closing bracket on a line of its own stays in sight.
		if last := s.file.Line(s.file.LineOf(span.End)); entry.Value.Style == syntax.Flow && last.Start > span.Start && startsLine(s.file, span.End-1) {
			span.End = last.Start - 1
		}
		if isLong(s.file, span) && !(s.root.IsTOML() && entry.Value.Style == syntax.Block && !entry.Value.IsScalar()) {
			folds = append(folds, span)
		}
	})
	return folds
}

func isLong(file *source.File, span source.Span) bool {
	return file.LineOf(span.Start) < file.LineOf(span.End)
}

// startsLine reports whether only spaces stand before offset on its line.
func startsLine(file *source.File, offset int) bool {
	for offset > 0 && (file.Text[offset-1] == ' ' || file.Text[offset-1] == '\t') {
		offset--
	}
	return offset == 0 || file.Text[offset-1] == '\n'
}
