package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

type message struct {
	ID     any             `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

type object = map[string]any

// editor is a client that shares no code with the server.
type editor struct {
	*testing.T
	folder   string
	out      io.WriteCloser
	incoming chan message
	ended    chan error
	lastID   int
	// unread are the server's own messages that no test has looked at.
	unread []message
}

func connect(t *testing.T, files map[string]string) *editor {
	fromEditor, toServer := io.Pipe()
	fromServer, toEditor := io.Pipe()
	e := &editor{T: t, folder: filepath.Join(t.TempDir(), "my agents (é)"), out: toServer, incoming: make(chan message, 1000), ended: make(chan error, 1)}
	for name, text := range files {
		e.write(name, text)
	}
	go func() {
		e.ended <- Serve(t.Context(), fromEditor, toEditor, Options{})
		fromEditor.Close()
	}()
	go e.read(bufio.NewReader(fromServer))
	t.Cleanup(func() { toServer.Close(); toEditor.Close() })
	return e
}

func start(t *testing.T, capabilities string, files map[string]string) *editor {
	e := connect(t, files)
	e.call("initialize", object{"rootUri": e.uri(""), "capabilities": json.RawMessage(capabilities)})
	e.notify("initialized", object{})
	return e
}

func (e *editor) read(from *bufio.Reader) {
	for {
		header, err := textproto.NewReader(from).ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		var m message
		if err != nil || json.NewDecoder(io.LimitReader(from, int64(length))).Decode(&m) != nil {
			return
		}
		e.incoming <- m
	}
}

func (e *editor) write(name, text string) {
	path := filepath.Join(e.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		e.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		e.Fatal(err)
	}
}

// uri is spelt as no library would normalise it.
func (e *editor) uri(name string) string {
	return "file://" + strings.ReplaceAll((&url.URL{Path: filepath.Join(e.folder, name)}).EscapedPath(), "%C3%A9", "%c3%a9")
}

func (e *editor) sendRaw(body string) {
	if _, err := fmt.Fprintf(e.out, "Content-Length: %d\r\n\r\n%s", len(body), body); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m)
	e.sendRaw(string(body))
}

func (e *editor) notify(method string, params any) {
	e.send(object{"method": method, "params": params})
}

func (e *editor) await(wanted func(message) bool) message {
	e.Helper()
	for i := 0; ; i++ {
		if i == len(e.unread) {
			select {
			case m := <-e.incoming:
				e.unread = append(e.unread, m)
			case <-time.After(20 * time.Second):
				e.Fatalf("the server never said it; it said %s", e.unread)
			}
		}
		if m := e.unread[i]; wanted(m) {
			e.unread = append(e.unread[:i], e.unread[i+1:]...)
			return m
		}
	}
}

func (m message) String() string { return m.Method + string(m.Params) + string(m.Result) }

func (e *editor) call(method string, params any) message {
	e.Helper()
	e.lastID++
	e.send(object{"id": e.lastID, "method": method, "params": params})
	return e.await(func(m message) bool { return m.Method == "" && m.ID == float64(e.lastID) })
}

func (e *editor) document(name string) object {
	return object{"textDocument": object{"uri": e.uri(name)}}
}

func (e *editor) open(name, text string) {
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(name), "languageId": "yaml", "version": 1, "text": text}})
}

func (e *editor) edit(name string, version, line, from, to int, text string) {
	e.notify("textDocument/didChange", object{
		"textDocument": object{"uri": e.uri(name), "version": version},
		"contentChanges": []object{{
			"range": object{"start": object{"line": line, "character": from}, "end": object{"line": line, "character": to}}, "text": text,
		}},
	})
}

type wireRange struct{ Start, End struct{ Line, Character int } }

func (r wireRange) String() string {
	return fmt.Sprintf("%d:%d-%d:%d", r.Start.Line, r.Start.Character, r.End.Line, r.End.Character)
}

type wireDiagnostic struct {
	Code, Source string
	Range        wireRange
}

// pushed waits for a file's list to be as wanted: "v2 [{code cloakpipe 0:1-0:5}]", with v0 for no version.
func (e *editor) pushed(name, want string) {
	e.Helper()
	e.await(func(m message) bool {
		var params struct {
			URI         string
			Version     int
			Diagnostics []wireDiagnostic
		}
		return m.Method == "textDocument/publishDiagnostics" && json.Unmarshal(m.Params, &params) == nil &&
			params.URI == e.uri(name) && params.Diagnostics != nil && fmt.Sprintf("v%d %v", params.Version, params.Diagnostics) == want
	})
}
