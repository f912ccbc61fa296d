package ide

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// ToolPlace is the name of a tool, where the tool is declared.
type ToolPlace struct {
	Name string
	Span source.Span
}

// ToolsAt are the tools of a manifest or a rules file whose first line meets a span.
func ToolsAt(d Document, within source.Span) (places []ToolPlace) {
	g, is := d.(*gateManifest)
	if !is {
		return nil
	}
	lines := g.linesOf(within)
	for _, tool := range g.release.Manifest.OwnTools() {
		if span := tool.Args.Key.Span(); span.Meets(lines) {
			places = append(places, ToolPlace{Name: tool.Name, Span: span})
		}
	}
	return places
}

func (g *gateManifest) linesOf(span source.Span) source.Span {
	return source.Span{Start: g.file.Line(g.file.LineOf(span.Start)).Start, End: g.file.Line(g.file.LineOf(span.End)).End}
}

// PlaceOfOtherTools is where to speak of the tools that a manifest includes, or no longer has. It is false unless that line meets a span.
func PlaceOfOtherTools(d Document, within source.Span) (span source.Span, has bool) {
	g, is := d.(*gateManifest)
	if !is || g.release.Manifest.IsRulesFile() {
		return span, false
	}
	span = g.file.Line(0)
	if key := g.release.Manifest.ToolsKey; key != nil {
		span = key.Span()
	}
	return span, span.Meets(g.linesOf(within))
}

// ManifestsOf are the paths of the manifests that have a document's tools.
func ManifestsOf(d Document) []string {
	if g, is := d.(*gateManifest); is {
		return manifestPaths(g.workspace, g.file.Path)
	}
	return nil
}
