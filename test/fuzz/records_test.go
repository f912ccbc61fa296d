package fuzz

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/taskcontext"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func storedPath(name string) string {
	return filepath.Join(programs.Root(), "test", "stored", "testdata", name)
}

func stored(f *testing.F, name string) string {
	text, err := os.ReadFile(storedPath(name))
	if err != nil {
		f.Fatal(err)
	}
	return string(text)
}

// FuzzValue is for what is read as one JSON value: arguments, a task context, earlier calls and the tools lock.
func FuzzValue(f *testing.F) {
	f.Add(stored(f, "1/cloakpipe.tools.lock"))
	f.Add(stored(f, "1/task-context.json"))
	f.Add(`[{"tool": "t", "args": {"a": "\u00e9"}, "result": {}, "approved": true}]`)
	f.Add(`[9007199254740993, 9007199254740992.5, -0.10e1]`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = taskcontext.Parse(text)
		if lock, err := toolset.ParseLock(source.New("lock", text)); err == nil {
			_ = lock.Validate()
		}
		value, err := jsonval.Parse(text)
		if err != nil {
			return
		}
		if !json.Valid([]byte(text)) {
			t.Fatal("it is not JSON")
		}
		_, _ = decision.ParseSteps(value)
		if jsonval.Overflows(value) {
			return
		}
		if again, err := jsonval.Parse(string(jsonval.Exact(value))); err != nil || !jsonval.Equal(again, value) {
			t.Fatalf("it is written as %s: %v", jsonval.Exact(value), err)
		}
	})
}

// FuzzLedger checks that no edit of a saved ledger gives an entry that verifies and says something else.
func FuzzLedger(f *testing.F) {
	var trusted []keys.Public
	var signed []jsonval.Value
	for _, version := range [][2]string{{"1/gate.key", "1/entries.jsonl"}, {"2/gate.key", "2/archive.jsonl"}} {
		key, err := keys.ReadPublic(storedPath(version[0]))
		if err != nil {
			f.Fatal(err)
		}
		trusted = append(trusted, key)
		text := stored(f, version[1])
		if _, err := ledger.Walk(linesOf(text), trusted, func(ledger.Head) {}); err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(text) {
			entry, _ := jsonval.Parse(line)
			signed = append(signed, entry)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, broken := ledger.Walk(linesOf(text), trusted, func(ledger.Head) {})
		_ = linesOf(text)(func(line string) error {
			_, _ = ledger.Parse(line)
			entry, _ := jsonval.Parse(line)
			if broken == nil && !slices.ContainsFunc(signed, func(other jsonval.Value) bool { return jsonval.Equal(entry, other) }) {
				t.Fatalf("nobody signed %s", line)
			}
			return nil
		})
	})
}

func linesOf(text string) ledger.Lines {
	return func(visit func(string) error) error { return ledger.EachLine(strings.NewReader(text), visit) }
}
