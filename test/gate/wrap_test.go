package gate

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// host makes calls, each written as "SERVER TOOL ARGUMENTS", through the servers of .mcp.json, and checks what becomes of each.
func (p place) host(calls, want []string) {
	p.Helper()
	script, _ := filepath.Abs("testdata/host.mjs")
	command := p.program(programs.Find(p, "node"), script)
	command.Stdin = strings.NewReader(strings.Join(calls, "\n"))
	output, err := command.Output()
	p.must(err)
	if got := strings.Split(strings.TrimSpace(string(output)), "\n"); !slices.Equal(got, want) {
		p.Fatalf("got %q, want %q", got, want)
	}
}

func (p place) read(name string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(text)
}

// remoteServer has a tool of the same name as the everything-server's, and wants a secret in its URL and in a header.
func remoteServer(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "remote"}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/SECRET-1" || r.Header.Get("Authorization") != "Bearer SECRET-2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	return listening.URL + "/SECRET-1"
}

func TestAHostsServersAreWrappedLearntEnforcedAndUnwrapped(t *testing.T) {
	p := place{T: t, binary: programs.Build(t, "./cmd/cloakpipe"), dir: t.TempDir()}
	bin := filepath.Join(programs.Packages(t, "test"), "node_modules", ".bin")
	p.must(os.Mkdir(filepath.Join(p.dir, "notes"), 0o700))
	p.write("passwords.txt", "hunter2")
	original := fmt.Sprintf(`{
  "mcpServers": {
    "files": { "command": "%[1]s/mcp-server-filesystem", "args": ["%[2]s"] },
    "memory": { "command": "%[1]s/mcp-server-memory", "env": { "MEMORY_FILE_PATH": "%[2]s/memory.jsonl" } },
    "everything": { "type": "stdio", "command": "%[1]s/mcp-server-everything", "args": ["stdio"] },
    "remote": { "type": "http", "url": "%[3]s", "headers": { "Authorization": "Bearer SECRET-2" } }
  }
}
`, bin, p.dir, remoteServer(t))
	p.write(".mcp.json", original)
	work := func(n int) []string {
		p.write(fmt.Sprintf("notes/%d.md", n), "A note.")
		return []string{
			fmt.Sprintf(`files read_text_file {"path": "%s/notes/%d.md"}`, p.dir, n),
			fmt.Sprintf(`memory create_entities {"entities": [{"name": "note %d", "entityType": "note", "observations": ["It is number %[1]d."]}]}`, n),
			fmt.Sprintf(`everything echo {"message": "I have read note %d."}`, n),
			`remote echo {}`,
		}
	}

	p.run("wrap", "--learn", "--timeout", "3m", ".mcp.json")
	var calls []string
	for n := range 8 {
		calls = append(calls, work(n)...)
	}
	p.host(calls, slices.Repeat([]string{"ok"}, len(calls)))
	p.run("infer", "--out", "cloakpipe.manifest.yaml", "--force")
	p.run("check", "--strict", "cloakpipe.manifest.yaml")

	p.run("wrap", ".mcp.json")
	p.host(append(work(9), `files read_text_file {"path": "`+p.dir+`/passwords.txt"}`, `everything get-tiny-image {}`, `remote echo {"message": "Hello."}`),
		[]string{"ok", "ok", "ok", "ok", "argument_invalid", "undeclared_tool", "undeclared_argument"})
	entries := p.run("ledger", "entries")
	tasks := regexp.MustCompile(`host-\d+-\w+`).FindAllString(entries, -1)
	if len(slices.Compact(tasks)) != 2 || !strings.Contains(entries, `"remote_echo"`) {
		t.Errorf("each run of the host should be one task, with tools by their keys:\n%s", entries)
	}
	commandLines := regexp.MustCompile(`"args": \[.*?\]`).FindAllString(p.read(".mcp.json"), -1)
	for _, text := range append(commandLines, p.read("cloakpipe.manifest.yaml"), p.read("cloakpipe.tools.lock"), entries) {
		if strings.Contains(text, "SECRET") {
			t.Errorf("a secret is in %s", text)
		}
	}

	p.run("unwrap", ".mcp.json")
	if got := p.read(".mcp.json"); got != original {
		t.Error(got)
	}
}
