package gate

import (
	"bufio"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestASideEffectThatARealServerRunsAsATask(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	p.write("m.yaml", "{ release: r, version: '1', tools: { simulate-research-query: { effect: write, args: { topic: { type: string } } } } }")
	gate := p.program(p.binary, "gate", "--manifest", "m.yaml", "--", filepath.Join(programs.Packages(t, "test"), "node_modules/.bin/mcp-server-everything"), "stdio")
	in, err := gate.StdinPipe()
	p.must(err)
	out, err := gate.StdoutPipe()
	p.must(err)
	p.start(gate)
	lines := bufio.NewScanner(out)
	ask := func(method, params string) string {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":"own","method":%q,"params":%s}`+"\n", method, params)
		for lines.Scan() {
			if strings.Contains(lines.Text(), `"id":"own"`) {
				return lines.Text()
			}
		}
		t.Fatalf("%s got no answer", method)
		return ""
	}
	start := func() (handle string) {
		answer := ask("tools/call", `{"name":"simulate-research-query","arguments":{"topic":"tea"},"task":{}}`)
		return "{" + regexp.MustCompile(`"taskId":"[^"]+"`).FindString(answer) + "}"
	}
	expect := func(text, want string) {
		t.Helper()
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
	ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"tasks":{}},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	ask("ping", "{}")

	expect(ask("tasks/result", start()), "Research Report: tea")
	expect(p.run("operations", "list"), `"done"`)
	again := ask("tasks/result", start())
	expect(again, "Research Report: tea")
	expect(again, "was not run again")
}
