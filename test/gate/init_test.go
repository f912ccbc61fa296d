package gate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/schemacalls"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestDraftsOfRealServers(t *testing.T) {
	binary, bin := programs.Build(t, "./cmd/cloakpipe"), filepath.Join(programs.Packages(t, "test"), "node_modules", ".bin")
	for _, server := range []string{"mcp-server-filesystem notes", "mcp-server-memory", "mcp-server-everything stdio", "playwright-mcp", "notion-mcp-server"} {
		t.Run(server, func(t *testing.T) {
			p := newPlace(t, binary)
			counts := regexp.MustCompile(`\d+`).FindAllString(p.run("init", "--force", "--upstream", filepath.Join(bin, server)), -1)
			p.run("check", "--strict")
			if len(counts) < 2 || counts[0] != counts[1] || counts[0] == "0" {
				t.Errorf("pinned and drafted: %v", counts)
			}
			p.holdDraftToSchemas()
			if !strings.Contains(server, "filesystem") {
				return
			}
			p.run("release", "keygen", "--out", "owner.key")
			c := p.connect("2025-11-25", p.gate("--manifest", "cloakpipe.manifest.yaml", "--approver-key", "owner.key", "--", filesystemServer(t), "notes"))
			const write = `{"path":"today.md","content":"Buy tea."}`
			_, fingerprint, _ := strings.Cut(c.expect("write_file", write, "approval_required"), `"fingerprint":"`)
			p.run("approve", "--fingerprint", fingerprint[:20], "--key", "owner.key")
			c.expect("write_file", write, "Successfully")
			c.expect("read_text_file", `{"path":"today.md"}`, "Buy tea")
		})
	}
}

// holdDraftToSchemas draws calls from the schemas in the lock, and fails if the draft refuses one. None is sent to the server.
func (p place) holdDraftToSchemas() {
	read := func(name string) *source.File {
		text, err := os.ReadFile(filepath.Join(p.dir, name))
		p.must(err)
		return source.New(name, string(text))
	}
	lock, err := toolset.ParseLock(read(toolset.LockName))
	p.must(err)
	decider := decision.New(new(manifest.Compiler).Compile(read("cloakpipe.manifest.yaml")), nil)
	for _, name := range lock.Names(toolset.DefaultServer) {
		definition, _ := lock.Find(toolset.DefaultServer, name)
		generator, err := schemacalls.For(definition)
		p.must(err)
		calls := generator.Draw(1, 300)
		if len(calls) < 100 {
			p.Errorf("%s: only %d of the calls are valid", name, len(calls))
		}
		for _, arguments := range calls {
			if checked, refused := decider.Check(decision.Call{Tool: name, Arguments: arguments}); checked == nil {
				p.Errorf("%s %s: %s at %s", name, jsonval.Exact(arguments), refused.Reason, refused.Path)
				break
			}
		}
	}
}
