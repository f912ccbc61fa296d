package recorder

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, folder, server string, log io.Writer) *Recorder {
	r := must(Open(folder, server, []byte("key"), slog.New(slog.NewTextHandler(log, nil))))
	t.Cleanup(func() { r.Close() })
	return r
}

func record(r *Recorder, task, arguments string) {
	r.Call(capture.Call{Method: capture.CallTool, Name: "use", Arguments: must(jsonval.Parse(arguments)), Task: jsonval.Object{"taskId": task}}, []byte(arguments))
}

func notesIn(t *testing.T, folder string) (notes []string) {
	set := must(capture.Open(must(capture.List(disk.FS, folder)), func(path string) (io.ReadCloser, error) { return os.Open(path) }))
	if err := set.Each(func(call *capture.Call) { notes = append(notes, fmt.Sprint(call.Held)) }); err != nil || set.Cut != nil {
		t.Error(err, set.Cut)
	}
	return notes
}

func TestAGateNotesWhatAnotherHasReturnedInTheSameTask(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "seen")
	shop, mail := start(t, folder, "shop", io.Discard), start(t, folder, "mail", io.Discard)
	record(mail, "a", `{"id":"O-1"}`)
	shop.Result("a", "find", must(jsonval.Parse(`{"orders":[{"id":"O-1","card":"UNSENT"},{"id":7.0}],"no name":{"id":"O-2"}}`)))
	record(mail, "a", `{"ids":["O-1","O-1","O-2"]}`)
	record(mail, "b", `{"id":"O-1"}`)
	record(mail, "a", `{"id":"7"}`)
	record(start(t, folder, "restarted", io.Discard), "a", `{"id":7}`)
	if got := strings.Join(notesIn(t, folder), " "); got != "[] [{{shop find orders.id} O-1}] [] [] [{{shop find orders.id} 7}]" {
		t.Error(got)
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("UNSENT")) || must(entry.Info()).Mode()&0o077 != 0 {
			t.Errorf("%s holds a result, or is open to others", path)
		}
		return nil
	})
}

func TestGitIgnoresTheCapturesAndNothingElse(t *testing.T) {
	folder := t.TempDir()
	must(0, os.WriteFile(filepath.Join(folder, "mine.txt"), nil, 0o600))
	for range 2 {
		start(t, folder, "s", io.Discard).Result("a", "find", jsonval.Object{"id": "x"})
	}
	status := exec.Command("sh", "-c", "git init -q && git status --porcelain")
	status.Dir = folder
	if got := string(must(status.Output())); got != "?? mine.txt\n" {
		t.Error(got)
	}
}

func TestAFullCaptureStopsAndSaysSoOnce(t *testing.T) {
	var log bytes.Buffer
	folder := t.TempDir()
	r := start(t, folder, "s", &log)
	r.room = 250
	for range 5 {
		record(r, "a", `{"n":1}`)
	}
	r.Failure(1)
	if calls := len(notesIn(t, folder)); calls != 2 || strings.Count(log.String(), "the capture has stopped") != 1 {
		t.Error(calls, log.String())
	}
}
