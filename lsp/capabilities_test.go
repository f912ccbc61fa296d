package lsp

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"go.lsp.dev/uri"
)

const takesActions = `"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}`

// everythingSaid is the server's side of a session that uses each feature that depends on a capability.
func everythingSaid(t *testing.T, capabilities string) string {
	e := connect(t, map[string]string{"q.cedar": `@id("a") ` + goodPolicy})
	said := e.call("initialize", object{"rootUri": e.uri(""), "capabilities": json.RawMessage(capabilities)}).String()
	e.notify("initialized", object{})
	e.open(manifestName, featured+"  b: {}\n  b: { efect: read }\n  c: { effect:  }\n  ")
	for method, places := range map[string][]object{
		"completion":          {e.at(manifestName, 10, 4), e.at(manifestName, 13, 15), e.at(manifestName, 14, 2)},
		"hover":               {e.at(manifestName, 8, 8)},
		"codeAction":          {with(e.document(manifestName), "context", object{})},
		"inlayHint":           {e.document(manifestName)},
		"documentSymbol":      {e.document(manifestName)},
		"diagnostic":          {e.document(manifestName)},
		"semanticTokens/full": {e.document("q.cedar")},
	} {
		for _, params := range places {
			said += method + e.call("textDocument/"+method, with(params, "range", everywhere)).String()
		}
	}
	return said
}

func TestTheServerSendsOnlyWhatTheClientHasDeclared(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	text := func(members string) string { return `{"textDocument": {` + members + `}}` }
	item := func(members string) string { return text(`"completion": {"completionItem": {` + members + `}}`) }
	withActions := func(workspace string) string {
		return `{"textDocument": {` + takesActions + `}, "workspace": {` + workspace + `}}`
	}
	for _, c := range []struct{ sign, without, with string }{
		{`"codeActionKinds"`, `{}`, text(takesActions)},
		{`"edit":`, `{}`, text(takesActions)},
		{`"command":"cloakpipe.applyEdit"`, `{}`, `{"workspace": {"applyEdit": true}}`},
		{`"isPreferred"`, text(takesActions), text(strings.Replace(takesActions, "{", `{"isPreferredSupport": true, `, 1))},
		{`"documentChanges"`, withActions(""), withActions(`"workspaceEdit": {"documentChanges": true}`)},
		{`"kind":"create"`, withActions(`"workspaceEdit": {"documentChanges": true}`), withActions(`"workspaceEdit": {"resourceOperations": ["create"]}`)},
		{`"prepareProvider"`, text(`"rename": {}`), text(`"rename": {"prepareSupport": true}`)},
		{`"contents":{"kind":"markdown"`, text(`"hover": {"contentFormat": ["plaintext", "markdown"]}`), text(`"hover": {"contentFormat": ["markdown"]}`)},
		{`"tooltip":{"kind":"markdown"`, `{}`, text(`"hover": {"contentFormat": ["markdown"]}`)},
		{"`", `{}`, item(`"documentationFormat": ["markdown"]`)},
		{`"insertTextFormat"`, `{}`, item(`"snippetSupport": true`)},
		{`"insertTextMode"`, item(`"snippetSupport": true`), item(`"snippetSupport": true, "insertTextModeSupport": {"valueSet": [1, 2]}`)},
		{`"kind":20`, `{}`, text(`"completion": {"completionItemKind": {"valueSet": [1]}}`)},
		{`"children"`, `{}`, text(`"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}`)},
		{`"relatedInformation"`, `{}`, text(`"publishDiagnostics": {"relatedInformation": true}`)},
		{`"codeDescription"`, `{}`, text(`"publishDiagnostics": {"codeDescriptionSupport": true}`)},
		{`"codeDescription"`, text(`"diagnostic": {}`), text(`"diagnostic": {"codeDescriptionSupport": true}`)},
		{`"willRename"`, `{}`, `{"workspace": {"fileOperations": {"willRename": true}}}`},
		{`"diagnosticProvider"`, `{}`, text(`"diagnostic": {}`)},
		{`,10,0]`, text(`"semanticTokens": {"tokenTypes": ["keyword"]}`), text(`"semanticTokens": {"tokenTypes": ["decorator"]}`)},
	} {
		if strings.Contains(everythingSaid(t, c.without), c.sign) {
			t.Errorf("%s is sent to %s", c.sign, c.without)
		}
		if !strings.Contains(everythingSaid(t, c.with), c.sign) {
			t.Errorf("%s is not sent to %s", c.sign, c.with)
		}
	}
}

func TestAClientThatTakesOnlyCommandsGetsItsFixesThroughOne(t *testing.T) {
	e := start(t, `{"workspace": {"applyEdit": true}}`, nil)
	e.open(manifestName, "release: r\nvrsion: v\n")
	var commands []object
	offered := e.call("textDocument/codeAction", with(with(e.document(manifestName), "range", everywhere), "context", object{}))
	if err := json.Unmarshal(offered.Result, &commands); err != nil || len(commands) == 0 {
		t.Fatal(offered, err)
	}
	e.call("workspace/executeCommand", commands[0])
	if asked := e.await(func(m message) bool { return m.Method == "workspace/applyEdit" }).String(); !strings.Contains(asked, `"newText":"version"`) {
		t.Error(asked)
	}
}

func TestADiagnosticLinksToAPageThatExplainsIt(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	e := start(t, `{"textDocument": {"diagnostic": {}, "publishDiagnostics": {"codeDescriptionSupport": true}}}`, nil)
	e.open(manifestName, "release: r\nvrsion: v\n")
	var report struct {
		Items []struct{ CodeDescription struct{ Href string } }
	}
	if err := json.Unmarshal(e.call("textDocument/diagnostic", e.document(manifestName)).Result, &report); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(uri.URI(report.Items[0].CodeDescription.Href).FsPath())
	if err != nil || !strings.HasPrefix(string(page), "# unknown-key\n") || !strings.Contains(string(page), "## Right") {
		t.Errorf("%v\n%s", err, page)
	}
}

func TestAnUnsavedBufferIsServed(t *testing.T) {
	e := start(t, `{}`, map[string]string{"p.cedar": goodPolicy})
	const marked = "# cloakpipe: manifest\n"
	for name, head := range map[string]string{"untitled:Untitled-1": marked, "untitled:" + strings.TrimPrefix(e.uri(manifestName), "file://"): "\n"} {
		awaitList := func(part string) {
			e.await(func(m message) bool {
				return strings.Contains(m.String(), `"`+name+`"`) && strings.Contains(m.String(), part)
			})
		}
		e.notify("textDocument/didOpen", object{"textDocument": object{"uri": name, "languageId": "yaml", "version": 1, "text": head + withPolicy + "x: 1\n"}})
		awaitList(`"unknown-key"`)
		document := object{"textDocument": object{"uri": name}}
		e.answers("textDocument/documentLink", document, `"target":"/p.cedar"`)
		e.notify("textDocument/didClose", document)
		awaitList(`"diagnostics":[]`)
	}
}
