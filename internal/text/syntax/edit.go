package syntax

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Rewrite turns edits of a scalar's Text into edits of the file. The scalar stays a string, and keeps
// its style where that can spell the new value.
func (n *Node) Rewrite(edits ...diag.Edit) []diag.Edit {
	value := diag.Fix{Edits: edits}.Apply(n.Text)
	if n.chunk.toml && n.Style == Plain && n.Kind == String && value != "" && bareKey().FindString(value) == value {
		return []diag.Edit{{Span: n.Span(), Text: value}} // only a key is bare
	}
	if n.Text == "" || n.chunk.toml && n.Style == Block || n.Style == Plain && (!n.Layout().canBePlain(value) || n.Text != n.Written() && n.extras().segments == nil) {
		return []diag.Edit{{Span: n.Span(), Text: n.quote(value)}}
	}
	rewritten := make([]diag.Edit, len(edits))
	for i, edit := range edits {
		text, ok := n.escape(edit.Text)
		// A block's last line break lies beyond its span, where the next entry starts.
		if !ok || n.Style == Block && edit.Span.End > len(strings.TrimRight(n.Text, "\n")) {
			return []diag.Edit{{Span: n.Span(), Text: doubleQuote(value)}}
		}
		rewritten[i] = diag.Edit{Span: n.Locate(edit.Span), Text: text}
	}
	return rewritten
}

// escape spells text for the inside of a scalar, if its style can.
func (n *Node) escape(text string) (escaped string, ok bool) {
	switch n.Style {
	case DoubleQuoted:
		quoted := doubleQuote(text)
		return quoted[1 : len(quoted)-1], true
	case SingleQuoted:
		return strings.ReplaceAll(text, "'", "''"), diag.Printable(text) == text && !(n.chunk.toml && strings.Contains(text, "'"))
	default:
		return text, diag.Printable(text) == text
	}
}

// ReplaceText gives a scalar a new Text.
func (n *Node) ReplaceText(text string) []diag.Edit {
	return n.Rewrite(diag.Edit{Span: source.Span{End: len(n.Text)}, Text: text})
}

// Quoted replaces the node with a string of its source text.
func (n *Node) Quoted() diag.Edit { return diag.Edit{Span: n.Span(), Text: n.quote(n.Written())} }

// Bracketed turns a scalar into a list. Unquoted text is split at its commas.
// It reports false for a block scalar, and for one with an anchor.
func (n *Node) Bracketed() (diag.Edit, bool) {
	item := n.Written()
	if n.Style == Plain && n.Kind == String {
		items := strings.FieldsFunc(n.Text, func(r rune) bool { return r == ',' })
		for i, text := range items {
			items[i] = strings.TrimSpace(text)
			if PlainKind(items[i]) != Number {
				items[i] = Layout{Flow: true}.Spell(items[i])
			}
		}
		item = strings.Join(items, ", ")
	}
	return diag.Edit{Span: n.Span(), Text: "[" + item + "]"}, n.Style != Block && n.anchor() == ""
}

// Replaced puts written, which is YAML or JSON, in place of the pair's value.
func (p Pair) Replaced(written string) diag.Edit {
	span := p.Value.Span()
	if p.Value.IsEmpty() {
		written = " " + written
		if p.Key != nil && span.Start == p.Key.Span().End {
			written = ":" + written // a flow mapping may hold a key alone
		}
	}
	return diag.Edit{Span: span, Text: written}
}

// quote spells a string in the quotes that need the fewest escapes.
func (n *Node) quote(text string) string {
	if n.chunk.json || n.chunk.toml {
		return doubleQuote(text)
	}
	return quoteYAML(text)
}

func quoteYAML(text string) string {
	if strings.ContainsAny(text, `\"`) && diag.Printable(text) == text {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return doubleQuote(text)
}

// doubleQuote is right for YAML too, whose escapes include JSON's.
func doubleQuote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // files are checked to be UTF-8
	return jsonval.Inert(string(quoted))
}

func (l Layout) canBePlain(text string) bool {
	return !l.JSON && !l.TOML && PlainKind(text) == String && text != "<<" &&
		text == strings.TrimSpace(text) && diag.Printable(text) == text &&
		!strings.ContainsAny(text[:1], "-?:#&*!|>'\"%@`"+flowIndicators) &&
		!strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") &&
		!(l.Flow && strings.ContainsAny(text, flowIndicators+":"))
}
