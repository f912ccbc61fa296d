package mcp

import "testing"

func TestOnlyAPingIsAnsweredUnattended(t *testing.T) {
	for method, want := range map[string]string{
		"ping":       `{"jsonrpc":"2.0","id":"a","result":{}}`,
		"roots/list": `{"jsonrpc":"2.0","id":"a","error":{"code":-32601,"message":"no \"one\""}}`,
	} {
		if answer := NewMessage(Quote("a"), method, nil).DefaultResponse(`no "one"`); string(answer.Text) != want || !answer.IsResponse() || string(answer.ID) != `"a"` {
			t.Errorf("%s: %s", method, answer.Text)
		}
	}
}
