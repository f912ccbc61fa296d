package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	baseName, middleName = "base.cloakpipe.rules.yaml", "middle.cloakpipe.rules.yaml"
	baseRules            = "rules:\n  id: { max: 1 }\n"
	usesID               = "release: r\nversion: v\ninclude: [" + middleName + "]\ntools:\n  t: { args: { a: { use: id } } }\n"
	unknownID            = "[{unknown-rule cloakpipe 4:25-4:27}]"
)

func sharedFiles() map[string]string {
	return map[string]string{baseName: baseRules, middleName: "include: [" + baseName + "]\n", manifestName: usesID, "b.cloakpipe.yaml": usesID}
}

func TestAnUnsavedRulesFileRechecksItsIncluders(t *testing.T) {
	e := start(t, `{}`, sharedFiles())
	e.open(baseName, baseRules)
	e.pushed(baseName, "v1 []")
	e.edit(baseName, 2, 1, 2, 4, "key")
	e.pushed(manifestName, "v0 "+unknownID)
	e.pushed("b.cloakpipe.yaml", "v0 "+unknownID)

	e.edit(baseName, 3, 1, 2, 12, "id: { mxa")
	e.pushed(baseName, "v3 [{unknown-key cloakpipe 1:8-1:11}]")
	e.pushed(manifestName, "v0 []")
	e.pushed("b.cloakpipe.yaml", "v0 []")
	e.notify("textDocument/didClose", e.document(baseName))
	e.pushed(baseName, "v0 []")
	if said := fmt.Sprint(e.unread); strings.Contains(said, "unknown-key") {
		t.Errorf("the error was shown again: %s", said)
	}
}

func TestARulesFileThatMovesLeavesNothingStale(t *testing.T) {
	files := sharedFiles()
	files[baseName] += "x: 1\n"
	e := start(t, `{}`, files)
	move := func(from, to string) {
		if err := os.Rename(filepath.Join(e.folder, from), filepath.Join(e.folder, to)); err != nil {
			t.Fatal(err)
		}
		e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri(from), "type": 3}, {"uri": e.uri(to), "type": 1}}})
	}
	e.open(manifestName, usesID)
	e.pushed(baseName, "v0 [{unknown-key cloakpipe 2:0-2:1}]")
	move(baseName, "moved.cloakpipe.rules.yaml")
	e.pushed(baseName, "v0 []")
	e.pushed(middleName, "v0 [{include-unreadable cloakpipe 0:10-0:35}]")
	move("moved.cloakpipe.rules.yaml", baseName)
	e.pushed(middleName, "v0 []")
	e.pushed(baseName, "v0 [{unknown-key cloakpipe 2:0-2:1}]")
}

func TestAWarningThatAnIncluderDrawsDoesNotFlicker(t *testing.T) {
	files := sharedFiles()
	files[baseName] = "rules:\n  id: { one_of_context: [tickt] }\n"
	files["task-context.json"] = `{"ticket": "T-1"}`
	e := start(t, `{}`, files)
	e.call("workspace/symbol", object{"query": ""})
	e.open(baseName, files[baseName])
	e.pushed(baseName, "v1 [{context-unknown-path cloakpipe 1:25-1:30}]")
	for version := 2; version < 10; version++ {
		e.edit(baseName, version, 0, 0, 0, "\n")
		e.pushed(baseName, fmt.Sprintf("v%d [{context-unknown-path cloakpipe %[1]d:25-%[1]d:30}]", version))
	}
	if said := fmt.Sprint(e.unread); strings.Contains(said, baseName) {
		t.Errorf("another list was pushed: %s", said)
	}
	e.edit(baseName, 10, 9, 29, 29, "e")
	e.pushed(baseName, "v10 []")
}

func TestAClientThatPullsGetsTheIncludersOfAnEditedRulesFile(t *testing.T) {
	e := start(t, `{"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}}`, sharedFiles())
	pull := func(name string) string { return string(e.call("textDocument/diagnostic", e.document(name)).Result) }
	e.call("workspace/symbol", object{"query": ""})
	e.open(manifestName, usesID)
	e.open(baseName, baseRules)
	pull(manifestName)
	e.edit(baseName, 2, 1, 2, 4, "key")
	pull(baseName)
	e.await(func(m message) bool { return m.Method == "workspace/diagnostic/refresh" })
	if got := pull(manifestName); !strings.Contains(got, "unknown-rule") {
		t.Error(got)
	}
}

func TestARuleIsRenamedInFilesThatAreNotOpen(t *testing.T) {
	e := start(t, `{}`, sharedFiles())
	e.open(manifestName, usesID)
	params := e.document(manifestName)
	params["position"], params["newName"] = object{"line": 4, "character": 25}, "key"
	if got := string(e.call("textDocument/rename", params).Result); strings.Count(got, `"key"`) != 3 || !strings.Contains(got, "b.cloakpipe.yaml") {
		t.Error(got)
	}
}

func TestADiagnosticFollowsAnEdit(t *testing.T) {
	for after, want := range map[string]string{"xx: [bcd] e": "bcd", "a: [bcd] ee": "bcd", "a: [bXcd] e": "bXcd", "a: [bd] e": "bd", "a: [bc": "bc", "a: e": ""} {
		before := diag.Report{File: source.New("f", "a: [bcd] e"), Diagnostics: []diag.Diagnostic{{Span: source.Span{Start: 4, End: 7}}}}
		got := ""
		for _, d := range followEdit(before, source.New("f", after)).Diagnostics {
			got += d.Span.In(after)
		}
		if got != want {
			t.Errorf("in %q it is on %q, want %q", after, got, want)
		}
	}
}
