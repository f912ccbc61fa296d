package gate

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func TestAMessageWithTwoReadingsIsRefused(t *testing.T) {
	a := newSite(t, "").start()
	call := callText(5, "read", `{}`)
	with := func(old, other string) string { return strings.Replace(call, old, other, 1) }
	nested := func(levels int) string { return with("{}", strings.Repeat("[", levels)+strings.Repeat("]", levels)) }
	for line, want := range map[string]string{
		"[" + call + "]": "-32600 batch", `"x"`: "-32600 not_an_object", call + call: "-32700 unreadable", "\ufeff" + call: "-32700 unreadable",
		with("{}", `{"s":"","\u0073":""}`): "-32700 unreadable", with("{}", "{\"s\":\"\xff\"}"): "-32700 unreadable",
		with("{}", `{"s":"\udc00"}`): "-32700 unreadable", nested(127): "-32700 unreadable",
		with("{}", `{"s":"`+strings.Repeat("x", mcp.MaxFromAgent)+`"}`): "-32700 unreadable",
		with(`"id"`, `"ıd"`): "-32600 noncanonical", with(`"arguments"`, `"argumentſ"`): "-32600 noncanonical",
		with("5", "5.5"): "-32600 noncanonical", with("5", "null"): "-32600 noncanonical", with("5", "1e999"): "-32600 noncanonical",
		`{"id":1}`:                             "-32600 noncanonical",
		with(`"tools/call"`, `["tools/call"]`): "-32600 noncanonical", with(`"name"`, `"URI"`): "-32600 noncanonical",
	} {
		a.send(line)
		answer := a.next()
		if got := member(answer, "error", "code") + " " + outcome(answer); got != want || member(answer, "id") != "null" {
			t.Errorf("%.80s: %s", line, answer)
		}
	}
	a.send(nested(126))
	a.same(outcome(a.next()), "argument_invalid")
	a.expect("read", `{"s":"[[\"{"}`, "allow")
	a.same(a.calls(), 1)
	a.same(len(a.entries()), 19)
}

func TestMessagesArriveInOrderAndAsTheyWereSpelt(t *testing.T) {
	a := newSite(t, "").start()
	want := []string{
		callText(`"\u0037"`, "read", `{"n":1E2,"s":"< \u00e9 >"}`), `{"jsonrpc":"2.0","method":"notifications/progress","x":1.50}`,
		callText(7, "pay", `{"id":"a"}`), `{"id":1,"result":{}}`, `{"id":null,"error":{}}`,
	}
	a.send(strings.ReplaceAll(strings.Join(want, "\r\n \n"), `,"`, " ,\r\t\""))
	a.same([]string{member(a.next(), "id"), member(a.next(), "id")}, []string{"7", "7"})
	a.eventually("all arrived", func() bool { return len(a.arrived("")) == len(want) })
	a.same(a.arrived(""), want)
}

func TestAnIDIsInUseUntilItIsAnswered(t *testing.T) {
	a := newSite(t, "").start()
	a.send(callText(0, "read", `{"do":"hang"}`))
	a.cancel(0)
	for _, line := range []string{callText("-0", "read", `{}`), callText("0.0", "wipe", `{}`), `{"id":0e3,"method":"ping"}`} {
		a.send(line)
		a.same(outcome(a.next()), "request_id_in_use")
	}
	a.makeServerSay(`{"id":0,"result":{}}`)
	a.next()
	a.send(callText(0, "read", `{}`))
	a.same(outcome(a.next()), "allow")
}

func TestTheToolListIsFilteredHoweverItComes(t *testing.T) {
	a := newSite(t, "").start()
	a.send(`{"id":1,"method":"tools/list"}`)
	a.same(member(a.next(), "result"),
		`{"tools":[{"name":"read","inputSchema":{"type":"object","properties":{"s":{},"needed":{}},"required":["needed"]},"x":1.50}],"nextCursor":""}`)
	for _, line := range []string{
		`{"id":"1","result":{"tools":[{"name":"wipe"}]}}`, `[{"id":1,"result":{"tools":[{"name":"wipe"}]}}]`,
		`{"id":1,"result":{"tools":[{"name":"wipe"}],"t\u006fols":[{"name":"wipe"},7]}}`,
	} {
		a.makeServerSay(line)
		if answer := a.next(); strings.Contains(answer, "wipe") {
			t.Error(answer)
		}
	}
}

func TestWhatTheServerSaysPasses(t *testing.T) {
	a := newSite(t, "").start()
	a.makeServerSay("starting \x1b[31mup")
	const cut = `{ "method": "notifications/message", "params": {"data": "\ud83d"} }`
	a.makeServerSay(cut)
	a.same(a.next(), cut)
	a.same(strings.Contains(a.logged(), `starting \\x1b[31mup`), true)
}

func TestRefusalsFitTheClient(t *testing.T) {
	s := newSite(t, "")
	s.RefuseAsResults = true
	a := s.start()
	a.send(`{"id":1,"method":"tools/call","params":{"name":"read","arguments":{"n":"SECRET"},"_meta":{"` + mcp.VersionKey + `":"2026-07-28"}}}`)
	result := member(a.next(), "result")
	a.same([]string{member(result, "isError"), member(result, "resultType"), member(result, "_meta", "cloakpipe", "path")}, []string{"true", "complete", "/n"})
	a.same(strings.Contains(member(result, "content"), "argument_invalid at /n. That value is not allowed."), true)
	a.send("[]")
	a.same(outcome(a.next()), "batch")
	a.same(outcome(a.ask("resources/read", `{}`)), "undeclared_resource")
	a.same([]int{proxy.ErrorCode(admit.ReconcileBeforeRetry, true), proxy.ErrorCode(admit.UpstreamUnavailable, false), proxy.ErrorCode(mcp.Batch, true)}, []int{-31002, -32003, -32600})
	if log := a.logged(); !strings.Contains(log, "m.yaml:6: it is not of type number") || strings.Contains(log, "SECRET") {
		t.Error(log)
	}
}

func TestTheEndOfEitherSide(t *testing.T) {
	s := newSite(t, "")
	a := s.start()
	a.begin("pay", `{"id":"a"}`)
	a.in.Close()
	s.same([]any{<-a.served, outcome(a.next())}, []any{nil, "allow"})

	a = s.start()
	a.begin("pay", `{"id":"b","do":"hang"}`)
	s.eventually("it arrived", func() bool { return s.calls() == 2 })
	a.stop()
	s.same([]any{<-a.served, outcome(a.next())}, []any{nil, "operation_unknown"})

	a = s.start()
	a.expect("read", `{"do":"die"}`, "upstream_unavailable")
	s.same(errors.Is(<-a.served, ErrServerEnded), true)
}

type flood struct{ count atomic.Int64 }

func (f *flood) Read(into []byte) (int, error) {
	return copy(into, callText(f.count.Add(1), "read", fmt.Sprintf(`{"s":"%s"}`, strings.Repeat("x", 1000)))+"\n"), nil
}

func TestAFloodMeetsBackPressure(t *testing.T) {
	for name, server := range map[string]func(*site) Server{
		"the agent does not read": (*site).server,
		"the server does not read": func(*site) Server {
			near, _ := net.Pipe()
			return Stream(near)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, agent := newSite(t, ""), &flood{}
			unread, out := io.Pipe()
			defer unread.Close()
			go s.open().Serve(t.Context(), agent, out, server(s), nil) //nolint:errcheck // the test ends it
			s.eventually("the gate stopped reading", func() bool {
				before := agent.count.Load()
				time.Sleep(300 * time.Millisecond)
				return before > 0 && agent.count.Load() == before
			})
			if read := agent.count.Load(); read > 1000 {
				t.Errorf("it read %d messages", read)
			}
		})
	}
}

func TestReloadAndStart(t *testing.T) {
	s := newSite(t, "")
	a := s.connect(s.open(), `{}`)
	s.write("p.cedar", "permit")
	s.same(errors.Is(a.gate.Reload(), ErrManifest), true)
	a.expect("read", `{}`, "allow")
	s.write("p.cedar", "")
	s.must(a.gate.Reload())
	a.expect("read", `{}`, "policy_denied")
	s.same(strings.Count(s.logged(), "can never call"), 6) // the side effects without a key, but for click
}

func TestAnUnreadMessageIsRefusedUnderTheRelease(t *testing.T) {
	a := newSite(t, "").start()
	a.send("[]")
	a.same(member(a.next(), "error", "data", "release"), a.gate.proxy.Admitter.Rules().Manifest.Digest())
}

func TestAHintReachesTheModelAndNotTheLedger(t *testing.T) {
	const forbid = `@hint("Say \"no\".") forbid (principal, action == Action::"read", resource);`
	s := newSite(t, forbid)
	a := s.start()
	a.same(member(a.ask(mcp.CallTool, `{"name":"read"}`), "error", "data", "hint"), `Say "no".`)
	a.same(strings.Contains(fmt.Sprint(s.entries()), "Say"), false)

	s = newSite(t, forbid)
	s.RefuseAsResults = true
	result := member(s.start().ask(mcp.CallTool, `{"name":"read"}`), "result")
	s.same(strings.Contains(member(result, "content"), `tell the user. Hint: Say \"no\".`), true)
}
