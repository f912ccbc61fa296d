package mcp

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestOnlyMessagesAreRead(t *testing.T) {
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":1,"result":{}}`:               "response",
		"\ufeff" + `{"jsonrpc":"2.0","id":1,"result":{}}`:    "response",
		`{"id":1,"result":null}`:                             "response",
		`{"id":null,"error":{"code":-32700}}`:                "response",
		`{"id":1,"result":{},"took":3}`:                      "response",
		`{"jsonrpc":"2.0","id":1,"result":{},"time":3}`:      "response",
		`{"jsonrpc":"2.0","id":1,"method":null,"result":{}}`: "response",
		`{"method":"notifications/message","params":{}}`:     "call",
		`{"jsonrpc":"2.0","id":1,"method":"ping","other":1}`: "call",
		`[{"method":"a"},{"id":1,"result":{}}]`:              "call response",
		`{"method":"notifications/x","x":1}`:                 "call",
		`{"method":"notifications/x","msg":"sent"}`:          "",
		`{}`:                                  "",
		`[]`:                                  "",
		`{"error":"unauthorized"}`:            "",
		`{"jsonrpc":"2.0","id":1}`:            "",
		`{"jsonrpc":"2.0","id":1,"method":7}`: "",
		`{"level":"info","method":"GET"}`:     "",
		`{"method":"GET","path":"/","status":200}`:                "",
		`{"level":"info","id":1,"msg":"started"}`:                 "",
		`{"level":"error","id":1,"error":{"code":5}}`:             "",
		`{"id":1,"result":"ok","user":"ann"}`:                     "",
		`{"sent":{"jsonrpc":"2.0","id":1,"result":{}}}`:           "",
		`[{"level":"info"},{"jsonrpc":"2.0","id":1,"result":{}}]`: "",
		`<html>`: "",
	} {
		var kinds []string
		for _, m := range ReadFromServer([]byte(line)) {
			kinds = append(kinds, map[bool]string{true: "response", false: "call"}[m.IsResponse()])
			if !jsontext.Value(m.Text).IsValid() {
				t.Errorf("%s is read as %s", line, m.Text)
			}
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%s: %q, not %q", line, got, want)
		}
	}
}

func TestWhichRequestABrokenLineAnswers(t *testing.T) {
	for text, want := range map[string]Key{
		`{"jsonrpc":"2.0","id":1,"result":{"n":NaN}}`:              "1",
		"\ufeff" + ` {"result": {"n": [-Infinity]}, "id": "a\"}"}`: `"a"}`,
		`{"result":{"id":2,"n":NaN,"s":"\\"},"id":1}`:              "1",
		`{"result":{"s":"\"},\"id\":2}","n":NaN},"id":1}`:          "1",
		`{"id":"NaN","result":-Infinity}`:                          `"NaN`,
		`{"id":1,"error":{"code":1,"data":NaN}}`:                   "1",
		"{\"result\":{\"s\":\"a\tb\x00\"},\"id\":1}":               "1",
		"{\"id\":1,\"result\":{\"s\":\"a\nb\"}}":                   "1",
		"{\"result\":{\"c\":[{\"s\":\"a\n{b}\nc\"}]},\"id\":1}":    "1",
		"{\"note\":{\"s\":\"cut\n" + `{"id":1,"result":{"n":NaN}}`: "1",
		`{"jsonrpc":"2.0","id":1}`:                                 "1",
		`{"name":"a","id":1}`:                                      "",
		`{"result":{"id":1,"n":NaN}}`:                              "",
		`{"id":NaN,"result":{}}`:                                   "",
		`{"result":{"n":NaN},"id":1`:                               "",
		`{"id":1,"method":"ping","params":{"n":NaN}}`:              "",
		`sent {"jsonrpc":"2.0","id":1,"result":{"n":NaN}}`:         "",
		`{"jsonrpc":"2.0","id":1,"result":{}} was sent`:            "",
		`{"sent":{"jsonrpc":"2.0","id":1,"result":{"n":NaN}}}`:     "",
		`{"msg":"{\"id\":1,\"result\":{}}","took":NaN}`:            "",
		`{"level":"info","id":1,"result":{"n":NaN}}`:               "",
		`{'jsonrpc': '2.0', 'id': 1, 'result': {}}`:                "",
		"{\n" + `"jsonrpc": "2.0", "id": 1, "result": {}` + "\n}":  "",
	} {
		var scanner AnswerScanner
		var got Key
		for line := range strings.SplitSeq(text, "\n") {
			got += scanner.Answered([]byte(line))
		}
		if got != want {
			t.Errorf("%q: %q, not %q", text, got, want)
		}
	}
}
