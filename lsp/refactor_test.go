package lsp

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestRefactoringsComeWhenAskedForWithTheirKinds(t *testing.T) {
	const (
		text     = "release: r\nversion: v\ntools:\n  t:\n    args:\n      a:\n        max: 1 # one\n"
		literals = `"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["refactor"]}}`
		plain    = `{"textDocument": {"codeAction": {` + literals + `}}}`
		explains = `{"textDocument": {"codeAction": {` + literals + `, "disabledSupport": true}}}`
	)
	for _, c := range []struct {
		capabilities string
		context      object
		want         string
	}{
		{plain, object{}, "[{refactor.extract {}}]"},
		{explains, object{"only": []string{"refactor"}}, "[{refactor.extract {}} {refactor.rewrite {the comment on line 7 would be lost; move it above the rule first}}]"},
		{explains, object{"only": []string{"refactor.extract"}, "triggerKind": 1}, "[{refactor.extract {}}]"},
		{explains, object{"only": []string{"quickfix"}}, "[]"},
		{explains, object{"triggerKind": 2}, "[]"},
	} {
		e := start(t, c.capabilities, nil)
		e.open(manifestName, text)
		cursor := object{"line": 5, "character": 6}
		params := with(with(e.document(manifestName), "range", object{"start": cursor, "end": cursor}), "context", with(c.context, "diagnostics", []object{}))
		var actions []struct {
			Kind     string
			Disabled struct{ Reason string }
		}
		if err := json.Unmarshal(e.call("textDocument/codeAction", params).Result, &actions); err != nil || fmt.Sprint(actions) != c.want {
			t.Errorf("%v: got %v, %v", c.context, actions, err)
		}
	}
}
