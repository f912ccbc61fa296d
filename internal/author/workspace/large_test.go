package workspace

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func open(text string, tools int) *Workspace {
	w := New(disk.FS)
	w.SetBuffer(source.New("/m.cloakpipe.yaml", text))
	w.SetBuffer(source.New("/policy.cedar", sample.Policy(tools)))
	return w
}

func mustBeClean(b *testing.B, w *Workspace) {
	if reports, err := w.Check("/m.cloakpipe.yaml", Manifest); err != nil || len(reports[0].Diagnostics)+len(reports[1].Diagnostics) > 0 {
		b.Fatal(err, reports[0].Diagnostics, reports[1].Diagnostics)
	}
}

// The benchmarks here are for profiles. Figures come from test/bench.
func BenchmarkFirstCheck(b *testing.B) {
	text := sample.Manifest(2000, 0, false)
	for b.Loop() {
		mustBeClean(b, open(text, 2000))
	}
}

func BenchmarkEdit(b *testing.B) {
	for _, tools := range []int{20, 2000} {
		b.Run(strconv.Itoa(tools), func(b *testing.B) {
			text := sample.Manifest(tools, 0, false)
			w, texts := open(text, tools), []string{text, strings.Replace(text, "10m", "11m", 1)}
			for turn := 0; b.Loop(); turn++ {
				w.SetBuffer(source.New("/m.cloakpipe.yaml", texts[turn%2]))
				mustBeClean(b, w)
			}
		})
	}
}

func TestALargeManifestIsReadAsItIsEdited(t *testing.T) {
	// A first version is compiled on all processors, and a later one tool by tool.
	text := strings.ReplaceAll(strings.Replace(sample.Manifest(60, 0, true), "max_len", "maxLen", 1), `3\.example`, "3.example")
	edited := open("release: r\nversion: v\ntools: { t: {} }\n", 60)
	_, _ = edited.Check("/m.cloakpipe.yaml", Manifest)
	edited.SetBuffer(source.New("/m.cloakpipe.yaml", text))
	later, _ := edited.Check("/m.cloakpipe.yaml", Manifest)
	first, _ := open(text, 60).Check("/m.cloakpipe.yaml", Manifest)
	if len(first[0].Diagnostics) != 7 || !reflect.DeepEqual(first[0].Diagnostics, later[0].Diagnostics) {
		t.Errorf("%v\n%v", first[0].Diagnostics, later[0].Diagnostics)
	}
}
