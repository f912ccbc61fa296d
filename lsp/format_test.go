package lsp

import "testing"

func TestFormattingEditsOnlyYAMLOfOursThatParses(t *testing.T) {
	e := start(t, `{}`, nil)
	for name, c := range map[string]struct{ text, want string }{
		"a.cloakpipe.yaml":      {"\ufeff😀:   a\r\n", `[{"range":{"start":{"line":0,"character":4},"end":{"line":0,"character":6}},"newText":""}]`},
		"tidy.cloakpipe.yaml":   {"release: a\n", `[]`},
		"broken.cloakpipe.yaml": {"release:   [a\n", `[]`},
		"a.cloakpipe.json":      {`{"release":"a"}`, `[]`},
		"a.cedar":               {"a:   1\n", `[]`},
		"other.yaml":            {"a:   1\n", `[]`},
	} {
		e.open(name, c.text)
		got := e.call("textDocument/formatting", with(e.document(name), "options", object{"tabSize": 8, "insertSpaces": false}))
		if string(got.Result) != c.want {
			t.Errorf("%s: got %s, %v", name, got.Result, got.Error)
		}
	}
}
