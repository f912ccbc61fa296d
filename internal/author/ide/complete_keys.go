package ide

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// newKey is a place where a key is being typed.
type newKey struct {
	*structured
	span   source.Span
	layout syntax.Layout
	// hasColon is true for an existing entry, of which only the key may change.
	hasColon bool
	// siblings are the mapping's other entries.
	siblings   []syntax.Pair
	commaEdits []diag.Edit
	comma      string
	// margin is the indentation of the key's line, and inset what a line inside the key's block has beyond that.
	// inset is "" where no new line is wanted.
	margin, inset string
}

// completeKey offers keys. A cursor with no Parent is at the first key of a new mapping.
func (s *structured) completeKey(c syntax.Cursor, t *shape.Type) (offers []Completion) {
	k, ok := s.newKeyAt(c)
	if ok && s.completeName != nil && (t == nil || t.Kind != shape.KindRecord) {
		offers = s.completeName(c, k)
	}
	if !ok || t == nil {
		return offers
	}
	if t.Kind == shape.KindMap {
		return append(offers, k.snippet(t.Elem, shape.Slot{Type: t})...)
	}
	if t == s.format.Root && len(k.siblings) == 0 {
		offers = k.snippet(t, shape.Slot{Type: t})
	}
	if t.Kind != shape.KindRecord || c.Parent == nil && k.layout.JSON {
		return offers
	}
	for _, key := range s.format.Addable(t, k.siblings) {
		offers = append(append(offers, k.key(key)), k.snippet(key.Type, shape.Slot{Type: t})...)
	}
	return offers
}

func (s *structured) newKeyAt(c syntax.Cursor) (k newKey, ok bool) {
	at := typing{Cursor: c, file: s.file}
	k = newKey{structured: s, span: at.written(), layout: at.layout()}
	rest := strings.TrimSpace(s.file.Text[k.span.End:max(s.file.Line(s.file.LineOf(k.span.End)).End, k.span.End)])
	k.hasColon = !at.isGap() && strings.HasPrefix(rest, ":")
	if c.Parent != nil {
		k.siblings = slices.DeleteFunc(slices.Clone(c.Parent.Entries()), func(entry syntax.Pair) bool { return entry.Key == c.Node })
		k.commaEdits, k.comma = commasAround(s.file, c.Parent, k.span)
	}
	if k.layout.Flow || k.hasColon {
		return k, true
	}
	column := func(offset int) int { return s.file.Position(offset, source.Bytes).Column }
	if rest == "" && !s.hasBlockBelow(k.span.End, column(k.span.Start)) {
		before := lineBefore(s.file, k.span.Start)
		k.margin = leadingSpaces(before)
		k.inset = strings.Repeat(" ", len(before)-len(k.margin)) + s.oneIndent()
	}
	linesUp := c.Parent == nil || len(c.Parent.Pairs) == 0 || column(k.span.Start) == column(c.Parent.Pairs[0].Key.Span().Start)
	return k, linesUp && startsEntry(s.file, k.span.Start) && (rest == "" || rest[0] == '#')
}

func leadingSpaces(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " "))] }

var (
	nextCode    = lazy.Regexp(`^(?:[ \t]*(?:#.*)?\r?\n)+( *)[^\s#]`)
	firstIndent = lazy.Regexp(`(?m)^[^\s#-].*:[ \t]*\r?\n( +)[^\s#]`)
)

// hasBlockBelow reports whether the first line of code after offset starts beyond a column.
func (s *structured) hasBlockBelow(offset, column int) bool {
	match := nextCode().FindStringSubmatch(s.file.Text[offset:])
	return match != nil && len(match[1]) > column
}

// oneIndent is what the file indents a block by.
func (s *structured) oneIndent() string {
	if match := firstIndent().FindStringSubmatch(s.file.Text); match != nil {
		return match[1]
	}
	return "  "
}

func (k newKey) key(key *shape.Key) Completion {
	hasRecords := key.Type.Kind == shape.KindList && key.Type.Elem.Kind == shape.KindRecord && k.inset != ""
	offer := k.name(key.Name, KindKey, hasRecords || key.Type.Kind == shape.KindMap || key.Type.Kind == shape.KindRecord && !key.OrBool)
	if hasRecords {
		offer.Edit.Text += "- "
		offer.Snippet = strings.TrimSuffix(offer.Snippet, "$0") + "- $0"
	}
	offer.Detail, offer.Doc = key.Type.Kind.String(), k.format.Doc(key)
	return offer
}

// has reports whether the mapping has a key already.
func (k newKey) has(name string) bool {
	return slices.ContainsFunc(k.siblings, func(entry syntax.Pair) bool { return entry.Key.Text == name })
}

// name offers a key with its colon.
func (k newKey) name(name string, kind Kind, opensBlock bool) Completion {
	offer := k.offer(name, kind)
	offer.Edit.Text = k.layout.Spell(name)
	switch {
	case k.hasColon:
		offer.Also = nil
	case opensBlock && k.inset != "":
		offer.Snippet = snippetEscapes.Replace(offer.Edit.Text) + ":\n" + k.inset + "$0"
		offer.Edit.Text += ":" + k.file.Newline() + k.margin + k.inset
	case opensBlock && !k.layout.Flow:
		offer.Edit.Text += ":"
	default:
		offer.Edit.Text += ": "
		if k.comma != "" {
			offer.Snippet = snippetEscapes.Replace(offer.Edit.Text) + "$0" + k.comma
			offer.Edit.Text += k.comma
		}
	}
	return offer
}

var snippetEscapes = strings.NewReplacer(`\`, `\\`, "$", `\$`)

func (k newKey) offer(label string, kind Kind) Completion {
	return Completion{
		Label: label, Kind: kind, Edit: diag.Edit{Span: k.span}, Also: k.commaEdits, Filter: openingQuote(k.span.In(k.file.Text)) + label,
	}
}

// snippet offers the sample of a record, if it has one, as entries of the mapping in parent.
func (k newKey) snippet(record *shape.Type, parent shape.Slot) []Completion {
	sampler, has := reflect.Zero(record.Go).Interface().(shape.Sampler)
	if !has || k.hasColon {
		return nil
	}
	sample, opener, closer := syntax.Sample(sampler.Sample()), "", k.comma
	if k.has(sample.Pairs[0].Key.Text) {
		return nil
	}
	if k.layout.JSON && k.root.Kind != syntax.Map {
		opener, closer = "{ ", " }"
	}
	offer := k.offer(record.Noun+"…", KindSnippet)
	indent := k.file.Text[k.file.Line(k.file.LineOf(k.span.Start)).Start:k.span.Start]
	offer.Detail, offer.Doc = "a whole "+record.Noun, "```yaml\n"+sampler.Sample()+"```"
	offer.Edit.Text = opener + syntax.Writer{Layout: k.layout, Newline: k.file.Newline() + indent}.Entries(sample) + closer
	offer.Snippet = opener + syntax.Writer{Layout: k.layout, Newline: "\n", Wrap: tabStops(sample, parent)}.Entries(sample) + closer
	return []Completion{offer}
}

// tabStops puts a snippet's tab stop at each value of a sample, and at each name that the author chooses.
func tabStops(sample *syntax.Node, slot shape.Slot) func(*syntax.Node, string) string {
	fixed, count := map[*syntax.Node]bool{}, 0
	var findKeys func(*syntax.Node, shape.Slot)
	findKeys = func(n *syntax.Node, slot shape.Slot) {
		for _, pair := range n.Pairs {
			fixed[pair.Key] = slot.Is(shape.KindRecord)
			findKeys(pair.Value, slot.Child(pair))
		}
	}
	findKeys(sample, slot)
	return func(n *syntax.Node, spelt string) string {
		if fixed[n] {
			return snippetEscapes.Replace(spelt)
		}
		count++
		quote := openingQuote(spelt)
		return fmt.Sprintf("%s${%d:%s}%[1]s", quote, count, placeholderEscapes.Replace(spelt[len(quote):len(spelt)-len(quote)]))
	}
}
