package analysis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestARepeatedInfoIsCutShortAndAWarningNever(t *testing.T) {
	const tools = maxInfos + 7
	text := "release: r\nversion: v\ntools:\n"
	for i := range tools {
		text += fmt.Sprintf("  t%d: { args: { a: { one_of_context: [a] }, b: { type: object } } }\n", i)
	}
	for _, last := range []string{"", "  last: { args: { a: { one_of_context: [a] } } } # cloakpipe: ignore scope-optional\n"} {
		m := new(manifest.Compiler).Compile(source.New("m.yaml", text+last))
		report := Commented{File: m.Report.File, Root: m.Root}.Filter(new(Analyzer).Warnings(m, nil, Surroundings{}))
		if infos, warnings := diag.Count(diag.Info, report), diag.Count(diag.Warning, report); infos != maxInfos || warnings != tools {
			t.Fatalf("%d infos and %d warnings, before %q", infos, warnings, last)
		}
		if message := report.Diagnostics[2*(maxInfos-1)].Message; !strings.Contains(message, "not shown") {
			t.Errorf("the last info says %q", message)
		}
	}
}
