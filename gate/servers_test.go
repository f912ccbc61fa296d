package gate

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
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

func twoServers(s *site) (staging, production *agent) {
	s.ServerName = "staging"
	staging = s.start()
	s.ServerName = "production"
	return staging, s.start()
}

func TestOneServersResultNeverAnswersACallToAnother(t *testing.T) {
	s := newSite(t, "")
	staging, production := twoServers(s)
	for _, c := range []struct{ tool, arguments, elsewhere, again string }{
		{"post", `{}`, "operation_conflict", "replay"}, {"ensure", `{}`, "operation_conflict", "replay"}, {"pay", `{"id":"a"}`, "operation_conflict", "replay"},
		{"pay", `{"id":"b","do":"input"}`, "operation_conflict", "allow"}, {"click", `{}`, "allow", "allow"},
	} {
		staging.expect(c.tool, c.arguments, "allow")
		production.expect(c.tool, c.arguments, c.elsewhere)
		staging.expect(c.tool, c.arguments, c.again)
	}
	s.same(strings.Contains(s.logged(), "give each server a tool of its own"), true)
}

func TestInShadowModeEachServerHasItsOwnRetries(t *testing.T) {
	s := newSite(t, "")
	s.Shadow = true
	staging, production := twoServers(s)
	s.ServerName = "third"
	agents := []*agent{staging, production, s.start()}
	for _, want := range []string{"allow", "replay"} {
		for _, a := range agents {
			a.expect("ensure", `{}`, want)
		}
	}
}

func TestAnApprovalIsForTheServerThatAsked(t *testing.T) {
	s := newSite(t, "")
	staging, production := twoServers(s)
	approve := func(server string) {
		waiting, err := s.desk().Waiting(0)
		s.must(err)
		s.same([]any{len(waiting), waiting[0].Server}, []any{1, server})
		s.must(s.desk().Approve(waiting[0].ID))
	}
	staging.expect("launch", `{}`, "approval_required")
	production.expect("launch", `{}`, "approval_required")
	approve("staging")
	staging.expect("launch", `{}`, "allow")

	staging.expect("launch", `{}`, "approval_required")
	approve("staging")
	production.expect("launch", `{}`, "approval_required")
	approve("production")
	production.expect("launch", `{}`, "allow")

	inAdvance, err := operator.SpeltOut(staging.approvalOf("launch", `{}`), ledger.Entry{}).Sign(s.approver, 0, "")
	s.must(err)
	s.must(inAdvance.StoreIn(s.store()))
	staging.expect("launch", `{}`, "allow")
}
