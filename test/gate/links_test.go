package gate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// newProject is the coding example, with a project in which some links lead out.
func newProject(t *testing.T, binary string) (p place, project string) {
	p = place{T: t, binary: binary, dir: programs.CopyExample(t, "coding-agent")}
	project = filepath.Join(p.dir, "project")
	p.must(os.MkdirAll(filepath.Join(project, "app", "[id]"), 0o700))
	p.must(os.Mkdir(filepath.Join(p.dir, "private"), 0o700))
	p.write("project/app/[id]/my page.tsx", "a page")
	p.write("project/.env", "a secret")
	p.write("private/key", "a secret")
	for name, target := range map[string]string{
		"pages": "app", "out": "../private", "caf\u00e9": "../private", "settings": ".env", "dangling": "../private/new", "loop": "loop",
	} {
		p.must(os.Symlink(target, filepath.Join(project, name)))
	}
	task, _ := json.Marshal(map[string]string{"taskId": "t-1", "workspace": project})
	p.write("task-context.json", string(task))
	return p, project
}

// The server may use the whole folder, so only the gate keeps the agent in the project.
func TestALinkDoesNotLeadOutOfAProject(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			p, project := newProject(t, binary)
			args := []string{"--manifest", "cloakpipe.manifest.yaml", "--", filesystemServer(t), p.dir}
			through := p.gate(args...)
			if transport == "http" {
				through = &mcp.StreamableClientTransport{Endpoint: p.listen(args...).url}
			}
			c := p.connect("2025-11-25", through)
			expect := func(tool, arguments, want string) { c.expect(tool, strings.ReplaceAll(arguments, "$", project), want) }
			expect("read_text_file", `{"path":"$/pages/[id]/my page.tsx"}`, "a page")
			expect("write_file", `{"path":"$/pages/new.txt","content":"x"}`, "Successfully")
			expect("list_directory", `{"path":"$"}`, "pages")
			for _, name := range []string{"out/key", "settings", "loop", "cafe\u0301/key"} {
				expect("read_text_file", `{"path":"$/`+name+`"}`, "argument_invalid")
			}
			expect("read_multiple_files", `{"paths":["$/pages/new.txt","$/out/key"]}`, "argument_invalid")
			expect("write_file", `{"path":"$/dangling","content":"x"}`, "argument_invalid")
		})
	}
}

func TestOnlyEvalReadsTheDisk(t *testing.T) {
	p, project := newProject(t, programs.Build(t, "./cmd/cloakpipe"))
	p.run("check", "--strict")
	p.run("test")

	arguments := `{"path": "` + project + `/out/key"}`
	said, _ := p.program(p.binary, "eval", "--manifest", "cloakpipe.manifest.yaml", "--task-context", "task-context.json", "--tool", "read_text_file", "--args", arguments).Output()
	if !strings.Contains(string(said), "it leads through a link") {
		t.Errorf("eval says %s", said)
	}
	p.write("cloakpipe.tests.yaml", "task_context: { workspace: '"+project+"' }\ntests: [{ name: a, tool: read_text_file, args: "+arguments+", expect: allow }]")
	p.run("test")
}
