package lsp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

const (
	manifestName = "cloakpipe.manifest.yaml"
	withPolicy   = "release: r\nversion: v\npolicy: p.cedar\n"
	goodPolicy   = "permit (principal, action, resource);\n"
)

func TestEditsAndRangesInEachEncoding(t *testing.T) {
	for capabilities, width := range map[string]int{`{}`: 3, `{"general": {"positionEncodings": ["utf-16", "utf-8"]}}`: 6} {
		for mark, markWidth := range map[string]int{"": 0, "\ufeff": map[int]int{3: 1, 6: 3}[width]} {
			e := start(t, capabilities, nil)
			e.open(manifestName, mark+"{release: é😀, version: v}\r\n")
			e.pushed(manifestName, "v1 []")
			key := markWidth + len("{release: , ") + width
			e.edit(manifestName, 2, 0, key+1, key+2, "")
			e.pushed(manifestName, fmt.Sprintf("v2 [{unknown-key cloakpipe 0:%d-0:%d}]", key, key+len("vrsion")))
			e.edit(manifestName, 3, 0, key+1, key+1, "e")
			e.pushed(manifestName, "v3 []")
		}
	}
}

func TestAPolicyAndItsManifestCheckEachOther(t *testing.T) {
	const unreadable = "[{policy-unreadable cloakpipe 2:8-2:15}]"
	e := start(t, `{}`, map[string]string{manifestName: withPolicy})
	e.open(manifestName, withPolicy)
	e.pushed(manifestName, "v1 "+unreadable)

	e.write("p.cedar", "x"+goodPolicy)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("p.cedar"), "type": 1}}})
	e.pushed(manifestName, "v1 []")
	e.pushed("p.cedar", "v0 [{policy-syntax cloakpipe 0:0-0:7}]")

	e.open("p.cedar", goodPolicy)
	e.pushed("p.cedar", "v1 []")
	e.notify("textDocument/didClose", e.document("p.cedar"))
	e.pushed("p.cedar", "v0 [{policy-syntax cloakpipe 0:0-0:7}]")

	e.write("p.cedar", goodPolicy)
	e.notify("textDocument/didSave", e.document("p.cedar"))
	e.pushed("p.cedar", "v0 []")
}

func TestAnOpenPolicyShowsItsClosedManifest(t *testing.T) {
	e := start(t, `{}`, map[string]string{"a.cloakpipe.yml": withPolicy + "x: 1\n", "p.cedar": goodPolicy})
	e.open("p.cedar", goodPolicy)
	e.pushed("a.cloakpipe.yml", "v0 [{unknown-key cloakpipe 3:0-3:1}]")
	e.notify("textDocument/didClose", e.document("p.cedar"))
	e.write("a.cloakpipe.yml", withPolicy)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("a.cloakpipe.yml"), "type": 2}}})
	e.pushed("a.cloakpipe.yml", "v0 []")
}

func TestAFileIsOursByItsNameOrItsMark(t *testing.T) {
	e := start(t, `{}`, nil)
	e.open("manifest.yaml", "kind: Pod\n")
	e.open("any.yaml", "# cloakpipe: manifest\nrelease: r\n")
	e.pushed("any.yaml", "v1 [{missing-key cloakpipe 0:0-0:21}]")
	e.edit("any.yaml", 2, 0, 2, 3, "")
	e.pushed("any.yaml", "v2 []")
	if said := fmt.Sprint(e.unread); strings.Contains(said, "/manifest.yaml") {
		t.Errorf("a stranger's file got diagnostics: %s", said)
	}
}

func TestFilesAreFoundInAFolderThatHasMoved(t *testing.T) {
	e := start(t, `{}`, map[string]string{"old/" + manifestName: withPolicy + "tools: { refund: {} }\n", "old/p.cedar": goodPolicy})
	e.call("workspace/symbol", object{"query": ""})
	if err := os.Rename(filepath.Join(e.folder, "old"), filepath.Join(e.folder, "new")); err != nil {
		t.Fatal(err)
	}
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("old"), "type": 3}, {"uri": e.uri("new"), "type": 1}}})
	if found := e.call("workspace/symbol", object{"query": "refund"}).String(); !strings.Contains(found, "/new/") || strings.Contains(found, "/old/") {
		t.Error(found)
	}
}

func TestAClientThatPullsIsNotPushedTo(t *testing.T) {
	e := start(t, `{"textDocument": {"diagnostic": {"relatedDocumentSupport": true}}, "workspace": {"diagnostics": {"refreshSupport": true}}}`,
		map[string]string{"p.cedar": "permit"})
	e.open(manifestName, withPolicy+"x: 1\n")
	type report struct {
		Kind  string
		Items []wireDiagnostic
	}
	var got struct {
		report
		RelatedDocuments map[string]report
	}
	if err := json.Unmarshal(e.call("textDocument/diagnostic", e.document(manifestName)).Result, &got); err != nil {
		t.Fatal(err)
	}
	want := "{{full [{unknown-key cloakpipe 3:0-3:1}]} map[" + e.uri("p.cedar") + ":{full [{policy-syntax cloakpipe 0:0-0:6}]}]}"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
	e.write("p.cedar", goodPolicy)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("p.cedar"), "type": 2}}})
	e.await(func(m message) bool { return m.Method == "workspace/diagnostic/refresh" })
	if said := fmt.Sprint(e.unread); strings.Contains(said, "publishDiagnostics") {
		t.Errorf("pushed too: %s", said)
	}
}

func TestTheOrderOfTheProtocol(t *testing.T) {
	e := connect(t, nil)
	refused := func(method string, code int) {
		if m := e.call(method, object{"capabilities": object{}}); m.Error == nil || m.Error.Code != code {
			t.Errorf("%s: %+v, want %d", method, m.Error, code)
		}
	}
	refused("shutdown", -32002)
	e.call("initialize", object{"capabilities": object{}})
	refused("initialize", -32600)
	refused("no/suchMethod", -32601)
	e.call("shutdown", nil)
	refused("textDocument/diagnostic", -32600)
	e.notify("exit", nil)
	if err := <-e.ended; err != nil {
		t.Error(err)
	}
}

func TestTheServerEndsWithItsInput(t *testing.T) {
	e := start(t, `{}`, nil)
	e.out.Close()
	if err := <-e.ended; !errors.Is(err, ErrNoShutdown) {
		t.Error(err)
	}
}

func TestABadMessageEndsNothing(t *testing.T) {
	e := start(t, `{}`, nil)
	e.open(manifestName, "release: r\nversion: v\n")
	for _, body := range []string{
		`{"jsonrpc": "2.0", "method": `, `[]`, `7`, `{}`, `{"jsonrpc": "2.0", "id": 99, "result": null}`,
		`{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": 5}}`,
		`{"jsonrpc": "2.0", "method": "textDocument/didChange"}`,
		strings.Repeat(" ", maxFrame+1),
		`{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 1}}`,
	} {
		e.sendRaw(body)
	}
	e.edit("never-opened.cedar", 2, 0, 0, 0, "x")
	e.edit(manifestName, 2, 99, 7, 3, "x: 1")
	e.pushed(manifestName, "v2 [{unknown-key cloakpipe 2:0-2:1}]")
	// Half of a surrogate pair, which an editor can hold.
	e.sendRaw(`{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"textDocument": {"uri": "` + e.uri(manifestName) +
		`", "version": 3}, "contentChanges": [{"text": "release: \ud83d\nversion: v"}]}}`)
	e.pushed(manifestName, "v3 []")
}

func TestABrokenLockIsShownUntilItIsFixed(t *testing.T) {
	const lockName, text = "cloakpipe.tools.lock", "release: r\nversion: v\n"
	e := start(t, `{}`, map[string]string{manifestName: text, lockName: "{,}"})
	e.open(manifestName, text)
	e.pushed(manifestName, "v1 [{lock-unreadable cloakpipe 0:0-0:10}]")
	e.write(lockName, sample.Lock(`{"tools": []}`))
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri(lockName), "type": 2}}})
	e.pushed(manifestName, "v1 []")
}

func TestAnotherRepositoryInsideTheWorkspaceIsLeftOut(t *testing.T) {
	const theirs = "module/" + manifestName
	e := start(t, `{}`, map[string]string{
		manifestName: withPolicy + "tools: { ours: {} }\n", theirs: withPolicy + "tools: { theirs: {} }\n", "module/.git": "gitdir: elsewhere\n",
	})
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri(theirs), "type": 2}, {"uri": e.uri("module"), "type": 1}}})
	if symbols := e.call("workspace/symbol", object{"query": ""}).String(); !strings.Contains(symbols, "ours") || strings.Contains(symbols, "theirs") {
		t.Error(symbols)
	}
}
