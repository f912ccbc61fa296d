package ide

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// plainDocument is a file whose features all follow from its format's Go types.
type plainDocument struct {
	structured
	report diag.Report
}

// newPlainDocument is for a file in YAML or JSON.
func newPlainDocument(report diag.Report, format *shape.Format) *plainDocument {
	root := new(syntax.Parser).Recovered(report.File).Root
	return &plainDocument{report: report, structured: structured{file: report.File, root: root, format: format}}
}

func newLegacyDocument(m *manifest.Manifest, report diag.Report) *plainDocument {
	recovered := m.Recovered()
	return &plainDocument{report: report, structured: structured{file: m.Report.File, root: recovered.Root, format: recovered.Format, languages: map[string]language{
		manifest.HoldsPattern: {explain: explainPattern, tokens: patternTokens},
		manifest.HoldsRelease: {explain: func(syntax.Cursor, *syntax.Node) string {
			if diag.Count(diag.Error, m.Report) > 0 {
				return ""
			}
			return "The document's digest is `" + m.Digest() + "`."
		}},
	}}}
}

func newPluginDocument(m *plugin.Manifest) *plainDocument {
	file := m.Report.File
	recovered := syntax.ParseTOML(file, true)
	return &plainDocument{report: workspace.ReviewPlugin(m), structured: structured{file: file, root: recovered.Root, format: plugin.Format, languages: map[string]language{
		plugin.HoldsCapability: {note: plugin.CapabilityNote},
		plugin.HoldsEvent: {complete: func(at typing) []Completion {
			return at.choices(plugin.Events(file, recovered), plugin.Event("").Choices())
		}},
	}}}
}

func (d *plainDocument) Hover(offset int) (string, source.Span) { return d.keyHover(d.cursor(offset)) }
func (d *plainDocument) Actions(within source.Span) []Action {
	return actionsFor(d.report, d.root, within, nil)
}
func (d *plainDocument) Hints(source.Span) []Hint { return nil }
func (d *plainDocument) Lenses() []Lens           { return nil }

func (d *plainDocument) Links() []Link           { return nil }
func (d *plainDocument) nameAt(offset int) *name { return d.anchorAt(offset) }
func (d *plainDocument) Symbols() []Symbol {
	return entrySymbols(d.root, shape.Slot{Type: d.format.Root})
}

// entrySymbols has a symbol for each entry of a mapping, and for each item that is a record.
func entrySymbols(n *syntax.Node, slot shape.Slot) (symbols []Symbol) {
	for _, pair := range n.Pairs {
		symbol := Symbol{Name: symbolName(pair.Key.Text), Kind: KindKey, Span: pair.Span(), NameSpan: pair.Key.TextSpan(), Children: entrySymbols(pair.Value, slot.Child(pair))}
		if pair.Value.IsScalar() {
			symbol.Detail = render.Shortened(pair.Value.Text, maxDetail)
		}
		for _, child := range symbol.Children {
			symbol.Span = source.Span{Start: min(symbol.Span.Start, child.Span.Start), End: max(symbol.Span.End, child.Span.End)}
		}
		symbols = append(symbols, symbol)
	}
	for _, item := range n.Items {
		if len(item.Pairs) > 0 && item.Pairs[0].Value.IsScalar() {
			first := item.Pairs[0].Value
			if named, has := item.Entry("name"); has && named.Value.IsScalar() && item.Span().Covers(named.Span()) {
				first = named.Value
			}
			symbols = append(symbols, Symbol{Name: symbolName(first.Text), Kind: KindKey, Span: item.Span(), NameSpan: first.Span()})
		}
	}
	return symbols
}
