package lsp

import (
	"encoding/json"
	"strings"
	"testing"
)

const untestedManifest = "release: r\nversion: v\ntools:\n  pay:\n    args:\n      n: { type: integer, max: 100, required: true }\n"

func TestHowTestsAreOfferedDependsOnTheClient(t *testing.T) {
	const creates = `"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}`
	for _, c := range []struct {
		workspace, tests string
		trigger          int
		want             string
	}{
		{`"applyEdit": true, ` + creates, "", 2, addTestsCommand},
		{creates, "", 1, "name: pay is refused when n breaks its rule"},
		{creates, "", 2, ""},
		{`"applyEdit": true`, "", 1, ""},
		{"", "tests: []\n", 1, "pay goes through"},
	} {
		saved := map[string]string{manifestName: untestedManifest}
		if c.tests != "" {
			saved["cloakpipe.tests.yaml"] = c.tests
		}
		e := start(t, `{"workspace": {`+c.workspace+`}, "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}}}}`, saved)
		e.open(manifestName, untestedManifest)
		cursor := object{"line": 3, "character": 0}
		params := with(with(e.document(manifestName), "range", object{"start": cursor, "end": cursor}), "context", object{"diagnostics": []object{}, "triggerKind": c.trigger})
		got := string(e.call("textDocument/codeAction", params).Result)
		if strings.Contains(got, "Add tests for this tool") != (c.want != "") || !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestNewTestsStayOutOfAnotherManifestsFile(t *testing.T) {
	const other = "other.cloakpipe.yaml"
	e := start(t, `{"workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}},
		"textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}}}}`,
		map[string]string{manifestName: untestedManifest, other: untestedManifest, "cloakpipe.tests.yaml": "tests: []\n"})
	e.open(other, untestedManifest)
	cursor := object{"line": 3, "character": 0}
	params := with(with(e.document(other), "range", object{"start": cursor, "end": cursor}), "context", object{"diagnostics": []object{}})
	if got := string(e.call("textDocument/codeAction", params).Result); !strings.Contains(got, "/other.cloakpipe.tests.yaml") || strings.Contains(got, "/cloakpipe.tests.yaml") {
		t.Error(got)
	}
}

func TestGapsAreMarkedOnRequestAndOutlastAnError(t *testing.T) {
	e := start(t, "{}", map[string]string{manifestName: untestedManifest})
	e.open(manifestName, untestedManifest)
	e.pushed(manifestName, "v1 []")
	e.call("workspace/executeCommand", object{"command": gapsCommand})
	e.pushed(manifestName, "v1 [{untested cloakpipe 5:6-5:7}]")
	e.edit(manifestName, 2, 1, 0, 0, "oops: 1\n")
	e.pushed(manifestName, "v2 [{unknown-key cloakpipe 1:0-1:4} {untested cloakpipe 6:6-6:7}]")
	e.call("workspace/executeCommand", object{"command": gapsCommand})
	e.pushed(manifestName, "v2 [{unknown-key cloakpipe 1:0-1:4}]")
}

func TestAWitnessMakesNoLinkInAMessage(t *testing.T) {
	e := start(t, "{}", nil)
	e.call("workspace/executeCommand", object{"command": changeCommand, "arguments": []string{"[a](command:b)"}})
	var shown struct{ Message string }
	if err := json.Unmarshal(e.await(func(m message) bool { return m.Method == "window/showMessage" }).Params, &shown); err != nil || shown.Message != `[a]\u0028command:b)` {
		t.Error(shown, err)
	}
}
