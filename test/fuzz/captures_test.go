package fuzz

import (
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/infer"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
)

func seedCaptures(f *testing.F) {
	seed(f, "../test/stored/testdata/2/captures/*.jsonl", `{"capture":1,"server":"s"}
{"task":{"taskId":"t","user":{"mail":"a@b.example"}}}
{"call":1,"time":"2027-01-04T09:30:00Z","name":"t","arguments":{"to":"a@b.example","path":"/srv/a","url":"https://b.example/c","command":"git log","n":[1.5,{"a":null}]}}
{"failed":1}
{"call":2,"time":"2027-01-04T09:31:00Z","method":"resources/read","name":"file:///a"}
`)
}

func opening(text string) capture.Opener {
	return func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

// FuzzCapture checks that whatever can be read as a capture gives a draft that compiles, and that replays as the draft says.
func FuzzCapture(f *testing.F) {
	seedCaptures(f)
	f.Fuzz(func(t *testing.T, text string) {
		captures, err := capture.Open([]string{"a.jsonl"}, opening(text))
		if err != nil || captures.IsEmpty() || captures.Each(func(*capture.Call) {}) != nil {
			return
		}
		const path = "/nowhere/a.cloakpipe.yaml"
		draft, err := infer.Manifest(captures, infer.Options{Files: noFiles{}, Path: path, Captures: capture.FolderBeside(path)})
		if err != nil {
			t.Fatal(err)
		}
		release, _ := edit(t, path, draft.File.Text).Release(path)
		if release.HasErrors() {
			t.Fatal(draft.File.Text)
		}
		if report, err := replay.Run(captures, release.Manifest, release.Decider()); err != nil || report.Calls-report.Denied != draft.Allowed {
			t.Fatalf("it says that it allows %d, but %+v, %v:\n%s", draft.Allowed, report, err, draft.File.Text)
		}
	})
}

// FuzzSkim checks that the editor's quick reading of a capture never fails, and finds the same calls as a full reading.
func FuzzSkim(f *testing.F) {
	seedCaptures(f)
	f.Fuzz(func(t *testing.T, text string) {
		wants := func(_, name string) bool { return len(name)%2 == 1 }
		namesByLine := func(captures *capture.Set) (map[int]string, error) {
			names := map[int]string{}
			return names, captures.Each(func(call *capture.Call) {
				if wants(call.Server, call.Name) {
					names[call.Line] = call.Name
				}
			})
		}
		skimmed, err := namesByLine(capture.Skim([]string{"a.jsonl"}, opening(text), wants))
		if err != nil {
			t.Fatal(err)
		}
		captures, err := capture.Open([]string{"a.jsonl"}, opening(text))
		if err != nil {
			return
		}
		if read, err := namesByLine(captures); err == nil && !maps.Equal(skimmed, read) {
			t.Fatalf("%v is skimmed as %v", read, skimmed)
		}
	})
}
