package ide

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	yamlName, jsonName = "/w/cloakpipe.manifest.yaml", "/w/cloakpipe.manifest.json"
	policyName         = "/w/p.cedar"
	head               = "release: r\nversion: v\npolicy: p.cedar\n"
)

// fileTexts are texts by path, with ‸ for the cursor and «» for ranges.
type fileTexts map[string]string

func tools(text string) string { return head + "tools:\n" + indent(text, "  ") }

func tool(text string) string { return tools("t:\n" + indent(text, "  ")) }

func indent(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }

func yaml(text string) fileTexts { return fileTexts{yamlName: text} }

func json(text string) fileTexts { return fileTexts{jsonName: text} }

type fixture struct {
	*workspace.Workspace
	document Document
	offset   int
	texts    map[string]string
	marks    map[string][]source.Span
}

func load(given fileTexts, newline string) *fixture {
	f := &fixture{Workspace: workspace.New(disk.FS), texts: map[string]string{}, marks: map[string][]source.Span{}}
	active := ""
	for path, text := range given {
		text = strings.ReplaceAll(text, "\n", newline)
		if withCursor, _ := marked.Strip(text); strings.Contains(withCursor, "‸") {
			active, f.offset = path, strings.Index(withCursor, "‸")
		}
		f.texts[path], f.marks[path] = marked.Strip(strings.Replace(text, "‸", "", 1))
		f.SetBuffer(source.New(path, f.texts[path]))
	}
	f.document = Open(f.Workspace, active)
	return f
}

func eachLineEnd(t *testing.T, name string, given fileTexts, test func(t *testing.T, f *fixture)) {
	t.Run(name, func(t *testing.T) {
		test(t, load(given, "\n"))
		test(t, load(given, "\r\n"))
	})
}

func apply(text string, edits ...diag.Edit) string {
	edits = slices.SortedStableFunc(slices.Values(edits), func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return diag.Fix{Edits: edits}.Apply(text)
}

func (f *fixture) has(text, part string) bool {
	return strings.Contains(text, strings.ReplaceAll(part, "\n", f.document.File().Newline()))
}

func (f *fixture) whole() source.Span { return source.Span{End: len(f.document.File().Text)} }

func labels(offers []Completion) (all []string) {
	for _, offer := range offers {
		all = append(all, offer.Label)
	}
	return all
}
