package recorder

import (
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// FuzzReturned checks that a gate finds what another has added to a task's file, whatever a killed gate has left there before.
func FuzzReturned(f *testing.F) {
	f.Add("\n\"s\"\t\"t\"\t\"a.b\"\t1z 2 \n\"s\"\t\"t", "a\tb\n\"")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, left, name string) {
		writer, reader := newReturnedValues(folder, nil), newReturnedValues(folder, nil)
		defer writer.forget()
		defer reader.forget()
		task, err := writer.task("t")
		if err == nil {
			err = task.file.Truncate(0)
		}
		if err == nil {
			_, err = task.file.WriteString(left)
		}
		if err == nil {
			_, err = writer.add("t", name, name, jsonval.Object{"id": "A-1"})
		}
		if err != nil {
			t.Fatal(err)
		}
		notes, err := reader.find("t", "A-1")
		if want := []capture.Note{{Place: capture.Place{Server: name, Tool: name, Path: "id"}, Value: "A-1"}}; err != nil || !slices.Equal(notes, want) {
			t.Fatal(notes, err)
		}
	})
}
