package ide

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/schema"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestOneRegistrationAddsAKindOfFile(t *testing.T) {
	const kind, path = workspace.Kind("trial"), "/nowhere/a.trial.conf"
	before := workspace.Kinds
	t.Cleanup(func() { workspace.Kinds = before })
	workspace.Kinds = append(slices.Clone(before), workspace.Registration{
		Kind: kind, Stems: []string{"*.trial"}, Extensions: []string{".conf"}, Format: suite.Format, Schema: workspace.SchemaInfo{Title: "A trial"},
		Check: func(w *workspace.Workspace, path string) (workspace.Checked, error) {
			compiled, err := workspace.Compiled(w, path, kind, suite.Compile)
			if err != nil {
				return workspace.Checked{}, err
			}
			return workspace.Checked{Report: &compiled.Report}, nil
		},
	})
	w := workspace.New(disk.FS)
	w.SetBuffer(source.New(path, "manifest: m.yaml\ntets: []\n"))

	reports, err := w.CheckAll([]workspace.Found{{Path: path, Kind: w.Kind(path)}})
	if err != nil || len(reports) != 1 || len(reports[0].Diagnostics) == 0 || w.KindIn(path) != kind {
		t.Fatalf("it was checked as %q: %v, %v", w.KindIn(path), reports, err)
	}
	document := Open(w, path)
	if hover, _ := document.Hover(1); !strings.Contains(hover, "manifest") {
		t.Errorf("the hover is %q", hover)
	}
	if len(document.Actions(source.Span{End: len(document.File().Text)})) == 0 || len(document.Symbols()) != 2 {
		t.Error("it has no fix for the misspelt key, or no outline")
	}
	if text, err := schema.Of(kind); !slices.Contains(schema.Kinds(), kind) || !strings.Contains(string(text), "A trial") {
		t.Errorf("it has no schema: %v", err)
	}
	if !workspace.MayBeOurs(path) {
		t.Error("it is not watched")
	}
}
