package lsp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

const featured = withPolicy + "tools:\n  é😀:\n    args: { n: { max: 9 } }\n    approval:\n      when: >-\n        n > 1 ||\n        m < 0\n    \n"

func (e *editor) at(name string, line, character int) object {
	params := e.document(name)
	params["position"] = object{"line": line, "character": character}
	return params
}

func with(params object, key string, value any) object {
	params[key] = value
	return params
}

var everywhere = object{"start": object{"line": 0, "character": 0}, "end": object{"line": 99, "character": 0}}

func (e *editor) answers(method string, params object, parts ...string) {
	e.Helper()
	m := e.call(method, params)
	got := strings.ReplaceAll(string(m.Result), e.uri(""), "")
	if m.Error != nil {
		got = m.Error.Message
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			e.Errorf("%s lacks %s: %s", method, part, got)
		}
	}
}

func TestEachFeatureOnTheWire(t *testing.T) {
	const policy = `forbid (principal, action == Action::"é😀", resource) when { resource.args.n > 5 };`
	e := start(t, `{"textDocument": {`+takesActions+`}}`, map[string]string{"p.cedar": policy})
	e.open(manifestName, featured)
	e.answers("textDocument/completion", e.at(manifestName, 10, 4), `"label":"effect"`, `"newText":"effect: "`)
	e.answers("textDocument/completion", e.at(manifestName, 2, 9), `"label":"p.cedar"`)
	e.answers("textDocument/hover", e.at(manifestName, 8, 8), "at most 9")
	e.answers("textDocument/definition", e.at("p.cedar", 0, 39), `"uri":"/`+manifestName, `{"line":4,"character":5}`)
	e.answers("textDocument/references", with(e.at(manifestName, 5, 12), "context", object{}), `"/p.cedar","range":{"start":{"line":0,"character":75}`)
	e.answers("textDocument/documentHighlight", e.at(manifestName, 5, 12), `"kind":3`, `"kind":2`)
	e.answers("textDocument/documentLink", e.document(manifestName), `"target":"/p.cedar"`)
	e.answers("textDocument/prepareRename", e.at(manifestName, 4, 2), `"placeholder":"é😀"`)
	e.answers("textDocument/rename", with(e.at(manifestName, 5, 12), "newName", "k"), `"changes"`, `"/p.cedar":[`)
	e.answers("textDocument/rename", with(e.at(manifestName, 5, 12), "newName", "k k"), "cannot use the name")
	e.answers("textDocument/codeAction", with(with(e.document(manifestName), "range", everywhere), "context", object{}), `Change to \"n\"`, "Declare the argument")
	e.answers("textDocument/semanticTokens/full", e.document(manifestName), "[8,8,1,0,0,0,2,1,5,0,0,2,1,8,0,0,2,2,5,0,1,8,1,0,0,")
	e.answers("textDocument/documentSymbol", e.document(manifestName), `"containerName":"é😀"`)
	e.answers("workspace/symbol", object{"query": "É"}, `"containerName":"r"`)
	e.answers("textDocument/foldingRange", e.document(manifestName), `{"startLine":7,"endLine":9}`)
	e.answers("textDocument/inlayHint", with(e.document(manifestName), "range", everywhere), `"label":"optional"`)

	digest := object{"command": digestCommand, "arguments": []string{e.uri(manifestName)}}
	e.answers("workspace/executeCommand", digest, "no digest")
	e.edit(manifestName, 2, 9, 8, 9, "n")
	e.answers("workspace/executeCommand", digest, `"sha256:`)
}

func TestWhatAClientCanDoIsUsed(t *testing.T) {
	e := start(t, `{"textDocument": {`+takesActions+`, "completion": {"completionItem": {"snippetSupport": true}}, "documentSymbol": {"hierarchicalDocumentSymbolSupport": true}},
		"workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}}}`, nil)
	e.open(manifestName, withPolicy+"tools:\n  t: {}\n  ")
	e.answers("textDocument/completion", e.at(manifestName, 5, 2), `"insertTextFormat":2`, `${1:tool_name}:\n  args:`)
	e.answers("textDocument/documentSymbol", e.document(manifestName), `"children":[{"name":"t"`)
	e.answers("textDocument/rename", with(e.at(manifestName, 4, 2), "newName", "u"), `"version":1`)
	e.answers("textDocument/codeAction", with(with(e.document(manifestName), "range", everywhere), "context", object{}), `{"kind":"create","uri":"/p.cedar"}`, `"version":null`)
}

func TestAnyOtherFileGetsEmptyAnswers(t *testing.T) {
	e := start(t, `{}`, nil)
	e.open("pod.yaml", featured)
	for _, method := range []string{"completion", "hover", "definition", "references", "documentHighlight", "documentLink", "prepareRename", "rename",
		"codeAction", "semanticTokens/full", "semanticTokens/range", "documentSymbol", "foldingRange", "inlayHint"} {
		for _, name := range []string{"pod.yaml", "absent.cedar"} {
			params := with(with(with(e.at(name, 5, 12), "range", everywhere), "context", object{}), "newName", "k")
			if m := e.call("textDocument/"+method, params); m.Error != nil || strings.Contains(string(m.Result), "line") {
				t.Errorf("%s in %s: %v %s", method, name, m.Error, m.Result)
			}
		}
	}
}

func TestAnOpenPolicyKeepsTheDigestOfItsFile(t *testing.T) {
	e := start(t, `{}`, map[string]string{"p.cedar": "\ufeff" + goodPolicy})
	e.open(manifestName, withPolicy)
	e.open("p.cedar", goodPolicy)
	at := e.document(manifestName)
	at["position"] = object{"line": 0, "character": 1}
	if hover := e.call("textDocument/hover", at).String(); !strings.Contains(hover, fmt.Sprintf("%x", sha256.Sum256([]byte("\ufeff"+goodPolicy)))) {
		t.Error(hover)
	}
}
