package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

type object = map[string]any

// editor has a manifest open in a language server.
type editor struct {
	*testing.B
	process  *os.Process
	in       io.Writer
	out      *bufio.Reader
	document string
	version  int
}

type message struct {
	ID     any
	Method string
	Result json.RawMessage
	Params struct {
		URI         string
		Diagnostics []any
		Items       []struct{ Section string }
	}
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m)
	fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

// await also answers the peer's questions about its settings.
func (e *editor) await(wanted func(message) bool) {
	for {
		header, err := textproto.NewReader(e.out).ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body, m := make([]byte, length), message{}
		_, readErr := io.ReadFull(e.out, body)
		must(e.B, errors.Join(err, readErr))
		_ = json.Unmarshal(body, &m)
		if m.Method != "" && m.ID != nil {
			settings := make([]object, len(m.Params.Items))
			for i, item := range m.Params.Items {
				settings[i] = object{}
				if item.Section == "yaml" {
					settings[i] = object{"schemaStore": object{"enable": false}, "kubernetesCRDStore": object{"enable": false}, "validate": true, "completion": true,
						"schemas": object{"file://" + programs.Root() + "/schemas/cloakpipe.manifest.schema.json": "*.yaml"}}
				}
			}
			e.send(object{"id": m.ID, "result": settings})
		} else if wanted(m) {
			return
		}
	}
}

func (e *editor) call(method string, params object) {
	e.send(object{"id": 1, "method": method, "params": params})
	e.await(func(m message) bool { return m.Method == "" })
}

// awaitErrors does not count diagnostics that only inform.
func (e *editor) awaitErrors(count int) { e.awaitErrorsIn(e.document, count) }

func (e *editor) awaitErrorsIn(document string, count int) {
	informs := func(d any) bool { return d.(object)["severity"] == 3.0 }
	e.await(func(m message) bool {
		return m.Params.URI == document && len(slices.DeleteFunc(m.Params.Diagnostics, informs)) == count
	})
}

func (e *editor) connect(command []string, folder string) {
	process := exec.Command(command[0], command[1:]...)
	e.in, e.out = start(e.B, process)
	e.process = process.Process
	e.call("initialize", object{"processId": nil, "rootUri": "file://" + folder, "capabilities": object{"workspace": object{"configuration": true}}})
	e.send(object{"method": "initialized", "params": object{}})
}

// open gives the manifest one error, so that a first empty list is not taken for the answer.
func open(b *testing.B, command []string, folder, text string) *editor {
	e := &editor{B: b, document: "file://" + folder + "/cloakpipe.manifest.yaml"}
	e.connect(command, folder)
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": object{"uri": e.document, "languageId": "yaml", "version": 0, "text": text + "stray: 1\n"}}})
	e.awaitErrors(1)
	return e
}

func lineOf(round, tools, inTool int) int {
	return sample.FirstToolLine + round*613%tools*sample.ToolLines + inTool
}

// keystroke misspells a tool's `ttl` on even rounds, and corrects it on odd ones.
func (e *editor) keystroke(round, tools int) {
	line, typed, removed := lineOf(round/2, tools, 10), "z"+strconv.Itoa(1e6+round), 0
	if round%2 == 1 {
		typed, removed = "", len(typed)
	}
	e.replace(line, 6, 6+removed, typed)
	e.awaitErrors(2 - round%2)
}

func measure(b *testing.B, command []string, tools int, isAnchored bool) map[string]float64 {
	folder, text := b.TempDir(), sample.Manifest(tools, 0, isAnchored)
	write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
	var e *editor
	return map[string]float64{
		"start": timed(5, func(int) { e = open(b, command, folder, text) }).percentile(50),
		"edit":  timed(20, func(round int) { e.keystroke(round, tools) }).percentile(50),
		"complete": timed(10, func(round int) {
			e.call("textDocument/completion", object{"textDocument": object{"uri": e.document}, "position": object{"line": lineOf(round, tools, 4), "character": 23}})
		}).percentile(50),
		"MB": peakMB(b, e.process),
	}
}

// BenchmarkEditor reports our figures, and the ratio of the peer's to ours. The peer's fixed delay before it validates is subtracted.
func BenchmarkEditor(b *testing.B) {
	ours := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}
	hurry := write(b, filepath.Join(b.TempDir(), "hurry.cjs"), "const original = setTimeout; setTimeout = (run, ms, ...rest) => original(run, ms == 200 ? 0 : ms, ...rest);")
	for _, tools := range []int{20, 200, 2000} {
		b.Run(strconv.Itoa(tools), func(b *testing.B) {
			figures := measure(b, ours, tools, false)
			figures["anchored/plain"] = measure(b, ours, tools, true)["edit"] / figures["edit"]
			for unit, figure := range measure(b, []string{"node", "-r", hurry, peer(b, "yaml-language-server"), "--stdio"}, tools, false) {
				figures[unit+"-ratio"] = figure / figures[unit]
			}
			report(b, figures)
		})
	}
}

// BenchmarkTyping gives the server's peak memory after 10,000 keystrokes, and after 100,000.
func BenchmarkTyping(b *testing.B) {
	const tools = 200
	folder, figures := b.TempDir(), map[string]float64{}
	write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
	e := open(b, []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}, folder, sample.Manifest(tools, 0, true))
	for round := range 100_000 {
		e.keystroke(round, tools)
		if round == 10_000 {
			figures["early-MB"] = peakMB(b, e.process)
		}
	}
	figures["late-MB"] = peakMB(b, e.process)
	report(b, figures)
}
