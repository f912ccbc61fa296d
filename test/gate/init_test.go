package gate

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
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
