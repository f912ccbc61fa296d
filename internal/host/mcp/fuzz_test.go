package mcp_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// FuzzAgentMessage checks that another JSON parser reads each accepted message in the same way as the gate.
func FuzzAgentMessage(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0", "id":1e0,"method":"tools/call","params":{"name":"t\u00e9","arguments":{"a":[1.50]},"_meta":{"progressToken":1}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := mcp.ReadFromAgent([]byte(text))
		if m == nil {
			return
		}
		var other struct {
			Method string
			Params json.RawMessage
		}
		var call struct {
			Name      any
			Arguments json.RawMessage
		}
		if err := json.Unmarshal(m.Text, &other); err != nil || other.Method != m.Method || bytes.ContainsAny(m.Text, "\r\n") {
			t.Fatalf("%q is read as %+v: %v", m.Text, other, err)
		}
		name, isString := mcp.String(m.Params.Get("name"))
		_ = json.Unmarshal(other.Params, &call)
		if m.Method == mcp.CallTool && (isString && call.Name != name || !bytes.Equal(call.Arguments, m.Params.Get("arguments"))) {
			t.Fatalf("%q is read as %+v", m.Text, call)
		}
		header := http.Header{}
		m.WriteHeaders(header, nil)
		if m.Mismatch(header, nil) != "" {
			t.Fatalf("%q disagrees with %v", m.Text, header)
		}
	})
}

// FuzzEvents checks that a stream gives the same events however it is split into reads.
func FuzzEvents(f *testing.F) {
	f.Add(": a\r\nid: 1\nretry: 5\revent: message\ndata: {\"id\":1,\ndata: \"result\":{}}\r\n\r\ndata: [{\"method\":\"a\"}]\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(from io.Reader) (all string) {
			_ = mcp.ReadEvents(from, new(mcp.Resumption), func(data []byte) {
				for _, m := range mcp.ReadFromServer(data) {
					all += string(m.Text) + "\n"
				}
			})
			return all
		}
		if whole, bytewise := read(strings.NewReader(text)), read(iotest.OneByteReader(strings.NewReader(text))); whole != bytewise {
			t.Fatalf("%q and %q", whole, bytewise)
		}
	})
}

// FuzzServerOutput is for what a server prints, which may be logs or broken JSON, and for the body of an HTTP error.
func FuzzServerOutput(f *testing.F) {
	f.Add("starting\r\n\n{\"level\":\"info\",\"id\":1,\"result\":{}}\n{\"result\":{\"a\":[\"b\nc\\\"\"]},\"n\":-Infinity,\"id\":\"x\"}\n[{\"id\":1e0,\"result\":{},\"method\":null}]")
	f.Add(`{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"}"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 100
		reader, scanner := mcp.NewLineReader(strings.NewReader(text), limit), new(mcp.AnswerScanner)
		for want := range strings.SplitSeq(text, "\n") {
			want = strings.TrimSuffix(want, "\r")
			if len(want) <= limit && strings.Trim(want, " \t\r") == "" {
				continue
			}
			line, err := reader.Next()
			if len(want) > limit != errors.Is(err, mcp.ErrTooLong) || len(want) <= limit && string(line) != want {
				t.Fatalf("%q is read as %q: %v", want, line, err)
			}
			scanner.Answered([]byte(want))
			checkServerLine(t, []byte(want))
		}
		if line, err := reader.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("%q is left over: %v", line, err)
		}
		if m := mcp.ErrorInBody([]byte(text), []byte("7")); m != nil && (!m.IsResponse() || string(m.ID) != "7" || bytes.ContainsAny(m.Text, "\r\n")) {
			t.Fatalf("the error is read as %q", m.Text)
		}
	})
}

// checkServerLine holds the scanner of broken lines to what the parser says of whole ones.
func checkServerLine(t *testing.T, line []byte) {
	messages := mcp.ReadFromServer(line)
	for _, m := range messages {
		if !json.Valid(m.Text) || bytes.ContainsAny(m.Text, "\r\n") {
			t.Fatalf("%q is passed on", m.Text)
		}
	}
	if len(messages) != 1 || bytes.HasPrefix(bytes.TrimLeft(line, "\ufeff \t\r"), []byte("[")) {
		return
	}
	var want mcp.Key
	if messages[0].IsResponse() {
		want = mcp.KeyOf(messages[0].ID)
	}
	if got := new(mcp.AnswerScanner).Answered(line); got != want {
		t.Fatalf("%q answers %q, and not %q", line, want, got)
	}
}

// FuzzHeaders checks that the headers which repeat an argument survive HTTP, and that one header never vouches for two texts.
func FuzzHeaders(f *testing.F) {
	f.Add(`{"properties":{"a":{"properties":{"b":{"x-mcp-header":"B"}}},"n":{"x-mcp-header":"n"}}}`, `{"a":{"b":" \u00e9\n"},"n":1.0}`, "=?base64?YQ==?=", "a")
	f.Fuzz(func(t *testing.T, schema, arguments, given, text string) {
		mirrors := mcp.MirrorsOf([]byte(schema))
		if m, _ := mcp.ReadFromAgent([]byte(`{"id":1,"method":"tools/call","params":{"name":"t","arguments":` + arguments + `}}`)); m != nil {
			written, wire := http.Header{}, new(bytes.Buffer)
			m.WriteHeaders(written, mirrors)
			_ = written.Write(wire)
			read, err := textproto.NewReader(bufio.NewReader(strings.NewReader(wire.String() + "\r\n"))).ReadMIMEHeader()
			if name := m.Mismatch(http.Header(read), mirrors); err != nil || name != "" || len(read) != len(written) {
				t.Fatalf("%q disagrees at %q: %v", wire, name, err)
			}
		}
		agrees := func(name string) bool {
			call := mcp.NewMessage([]byte("1"), mcp.CallTool, mcp.Object{}.With("name", mcp.Quote(name)))
			return call.Mismatch(http.Header{"Mcp-Name": {given}}, nil) == ""
		}
		if !slices.Equal(mcp.Quote(given), mcp.Quote(text)) && agrees(given) && agrees(text) {
			t.Fatalf("%q also stands for %q", given, text)
		}
	})
}
