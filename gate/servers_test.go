package gate

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func TestEachGateKnowsItsServersToolsByTheirNames(t *testing.T) {
	s := newSite(t, budget("read_file", 1))
	s.write("m.yaml", `release: r
version: v
policy: p.cedar
tools:
  read_file: { server: files, name: read, marks: [private] }
  read_page: { server: web, name: read, when_marked: [{ marks: [private] }] }
  wipe: { server: files }
`)
	s.ServerName = "files"
	files := s.start()
	s.ServerName = "web"
	web := s.start()

	listed := web.ask(mcp.ListTools, `{}`)
	s.same([]bool{strings.Contains(listed, `"name":"read"`), strings.Contains(listed, "wipe")}, []bool{true, false})
	web.expect("read", `{}`, "allow")
	web.expect("wipe", `{}`, "undeclared_tool")
	files.expect("read_file", `{}`, "undeclared_tool")
	files.expect("read", `{}`, "allow")
	files.expect("read", `{}`, "policy_denied")
	web.expect("read", `{}`, "flow_blocked")

	var recorded []string
	for _, entry := range s.entries() {
		recorded = append(recorded, entry.Server+" "+string(entry.Tool))
	}
	s.same(recorded, []string{"web read_page", "web wipe", "files read_file", "files read_file", "files read_file", "web read_page"})
	s.same(strings.Count(strings.Join(s.arrived(mcp.CallTool), ""), `"name":"read"`), 2)
}
