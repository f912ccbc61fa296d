package gate

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// reasons are those of the ledger's entries, but for the test's own method.
func (s *site) reasons() string {
	var reasons []string
	for _, entry := range s.entries() {
		if entry.Tool != "test/say" {
			reasons = append(reasons, entry.Reason)
		}
	}
	return strings.Join(reasons, " ")
}

func TestOnlyWhatTheManifestListsReachesTheServer(t *testing.T) {
	s := newSite(t, `forbid (principal, action, resource);`)
	a := s.connect(s.open(), `{"own":"crm://17"}`)
	listen := func(filter string) string { return `{"notifications":` + filter + `}` }
	for _, c := range []struct{ method, params, want, recorded string }{
		{"resources/read", `{"uri":"doc://public/a"}`, "allow", "ok"},
		{"resources/read", `{"uri":"crm://17"}`, "allow", "ok"},
		{"resources/read", `{"uri":"crm://18"}`, "undeclared_resource", "undeclared_resource"},
		{"resources/read", `{"uri":"doc://public/%2E./b"}`, "undeclared_resource", "undeclared_resource"},
		{"resources/read", `["doc://private/b"]`, "undeclared_resource", "undeclared_resource"},
		{"resources/read", `{"uri":"doc://public/a","Uri":"doc://private/b"}`, "noncanonical", "noncanonical"},
		{"resources/subscribe", `{"uri":"doc://public/a"}`, "allow", ""},
		{"resources/unsubscribe", `{"uri":"doc://private/b"}`, "undeclared_resource", "undeclared_resource"},
		{"subscriptions/listen", listen(`{"toolsListChanged":true}`), "allow", ""},
		{"subscriptions/listen", listen(`{"resourceSubscriptions":["doc://public/a"]}`), "allow", ""},
		{"subscriptions/listen", listen(`{"resourceSubscriptions":["doc://public/a","doc://private/b"]}`), "undeclared_resource", "undeclared_resource"},
		{"subscriptions/listen", listen(`{"resourceSubscriptions":"doc://private/b"}`), "undeclared_resource", "undeclared_resource"},
		{"subscriptions/listen", listen(`[["doc://private/b"]]`), "undeclared_resource", "undeclared_resource"},
		{"subscriptions/listen", listen(`{"resource_subscriptions":["doc://private/b"]}`), "noncanonical", "noncanonical"},
		{"subscriptions/listen", `{"Notifications":{"resourceSubscriptions":["doc://private/b"]}}`, "noncanonical", "noncanonical"},
		{"prompts/get", `{"name":"greet","arguments":{"who":"ann"}}`, "allow", "ok"},
		{"prompts/get", `{"name":"greet","arguments":{"who":"bob"}}`, "argument_invalid", "argument_invalid"},
		{"prompts/get", `{"name":"greet","Arguments":{"who":"bob"}}`, "noncanonical", "noncanonical"},
		{"prompts/get", `{"name":"admin"}`, "undeclared_prompt", "undeclared_prompt"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"greet","Name":"admin"}}`, "noncanonical", "noncanonical"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"greet"}}`, "allow", ""},
		{"tasks/get", `{"taskId":"x"}`, "allow", ""},
		{"logging/setLevel", `{}`, "allow", ""},
		{"tasks/erase", `{}`, "undeclared_method", "undeclared_method"},
		{"notifications/acme", `{}`, "undeclared_method", "undeclared_method"},
		{"tools/call ", `{"name":"read"}`, "undeclared_method", "undeclared_method"},
		{"Tools/Call", `{"name":"read"}`, "undeclared_method", "undeclared_method"},
		{"", `{}`, "undeclared_method", "undeclared_method"},
	} {
		arrived, recorded := len(s.arrived("")), len(s.entries())
		got := outcome(a.ask(c.method, c.params))
		if got != c.want || (len(s.arrived("")) > arrived) != (c.want == "allow") {
			t.Errorf("%s %s: %s", c.method, c.params, got)
		}
		added := s.entries()[recorded:]
		switch {
		case c.recorded == "" && len(added) == 0:
		case len(added) != 1 || added[0].Reason != c.recorded || c.want != "noncanonical" && string(added[0].Tool) != c.method:
			t.Errorf("%s %s: recorded as %v", c.method, c.params, added)
		}
	}
	a.send(`{"method":"acme/export"}`)
	a.send(`{"method":"resources/read","params":{"uri":"crm://18"}}`)
	s.same(member(a.ask("ping", `{}`), "result"), "{}")
	s.same(strings.HasSuffix(s.reasons(), "undeclared_method undeclared_resource"), true)
	s.same(regexp.MustCompile(`private|crm://|bob`).FindString(s.logged()+fmt.Sprint(s.entries())), "")
}

func TestListsAndCompletionsOfferOnlyWhatPasses(t *testing.T) {
	s := newSite(t, "")
	a := s.connect(s.open(), `{"own":"crm://17"}`)
	list := func(method, result string) string {
		return member(a.answered(method, `{}`, `"result":`+result), "result")
	}
	s.same(list("resources/list", `{"resources":[{"uri":"doc://public/a"},{"uri":"doc://private/b"},{"uri":"crm://17"},7],"nextCursor":""}`),
		`{"resources":[{"uri":"doc://public/a"},{"uri":"crm://17"}],"nextCursor":""}`)
	s.same(list("prompts/list", `{"prompts":[{"name":"admin"},{"name":"greet","arguments":[{"name":"who"},{"name":"sudo"},{"name":"why","required":true}]}]}`),
		`{"prompts":[{"name":"greet","arguments":[{"name":"who"},{"name":"why","required":true}]}]}`)
	const templates = `{"resourceTemplates":[{"uriTemplate":"doc://{x}"}]}`
	s.same(list("resources/templates/list", templates), templates)
	for _, ref := range []string{`{"type":"ref/prompt","name":"admin"}`, `{"type":"ref/resource","name":"greet","uri":"doc://public/{x}"}`} {
		s.same(member(a.ask("completion/complete", `{"ref":`+ref+`}`), "result"), `{"completion":{"values":[]}}`)
	}
	s.same(len(s.arrived("completion/complete")), 0)

	s.write("m.yaml", "{ release: demo, version: '2', methods: [test/say] }")
	s.must(a.gate.Reload())
	s.same(list("resources/templates/list", templates), `{"resourceTemplates":[]}`)
	a.makeServerSay(`{"id":"stray","result":{"prompts":[{"name":"admin"}],"resources":[{"uri":"doc://public/a"}]}}`)
	s.same(member(a.next(), "result"), `{"prompts":[],"resources":[]}`)
}

func TestTheLockBesideTheManifestIsInForce(t *testing.T) {
	s := newSite(t, "")
	s.write("cloakpipe.tools.lock", sample.Lock(`{"tools":[{"name":"read","description":"as it was"}]}`))
	s.start().expect("read", `{}`, "tool_drift")
	s.NoToolsLock = true
	s.start().expect("read", `{}`, "allow")

	s.NoToolsLock, s.ServerName = false, "other"
	_, err := Open(s.Config)
	s.same(strings.Contains(fmt.Sprint(err), "cannot use the tools lock"), true)
	s.ServerName = ""
	s.must(os.Remove(s.path("cloakpipe.tools.lock")))
	s.must(os.Symlink("gone", s.path("cloakpipe.tools.lock")))
	_, err = Open(s.Config)
	s.same(strings.Contains(fmt.Sprint(err), "cannot use the tools lock"), true)
}

func TestALockCoversThePageAfterAnEmptyCursor(t *testing.T) {
	s := newSite(t, "")
	s.ToolsLock = s.write("lock", sample.Lock(`{"tools":[{"name":"post"}]}`))
	s.start().expect("post", `{}`, "allow")
}

func TestRequestsKeepTheirOrderWhileTheToolsAreListed(t *testing.T) {
	s := newSite(t, "")
	s.ToolsLock = s.write("lock", sample.Lock(`{"tools":[{"name":"post"}]}`))
	a := s.start()
	a.send(callText(1, "post", `{}`) + "\n" + `{"id":2,"method":"resources/read","params":{"uri":"doc://public/a"}}`)
	a.next()
	a.next()
	arrived := s.arrived("")
	s.same(member(arrived[len(arrived)-1], "method"), "resources/read")
}
