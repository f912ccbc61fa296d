package gate

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

const (
	oldHandle    = `{"task":{"taskId":"h","status":"working"}}`
	modernHandle = `{"resultType":"task","taskId":"h","status":"working"}`
	takesTasks   = `,"_meta":{` + modernMeta + `,"io.modelcontextprotocol/clientCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}`
)

func TestAHandleIsSettledByHowItsWorkEnds(t *testing.T) {
	status := func(status string) string { return `"result":{"taskId":"h","status":"` + status + `"}` }
	type answer struct{ method, member string }
	for name, c := range map[string]struct {
		tool    string
		answers []answer
		state   store.State
		retry   string
	}{
		"working":               {"post", []answer{{"tasks/get", status("working")}}, store.InFlight, "reconcile_before_retry"},
		"a passing error":       {"try", []answer{{"tasks/get", `"error":{"code":-32603}`}}, store.InFlight, "reconcile_before_retry"},
		"forgotten":             {"try", []answer{{"tasks/get", `"error":{"code":-32602}`}}, store.Unknown, "reconcile_before_retry"},
		"failed":                {"post", []answer{{"tasks/get", status("failed")}}, store.Unknown, "reconcile_before_retry"},
		"failed, retry_errors":  {"try", []answer{{"tasks/get", status("failed")}}, store.Failed, "allow"},
		"cancelled":             {"try", []answer{{"tasks/cancel", status("cancelled")}}, store.Unknown, "reconcile_before_retry"},
		"completed":             {"post", []answer{{"tasks/list", `"result":{"tasks":[{"taskId":"h","status":"completed"}]}`}}, store.Done, "already_done"},
		"completed, and seen":   {"post", []answer{{"tasks/get", status("completed")}, {"tasks/result", `"result":{"content":[]}`}}, store.Done, "replay"},
		"completed, and purged": {"post", []answer{{"tasks/get", status("completed")}, {"tasks/result", `"error":{"code":-32602}`}}, store.Done, "already_done"},
		"completed with an error": {
			"post", []answer{{"tasks/get", status("completed")}, {"tasks/result", `"result":{"isError":true}`}}, store.Unknown, "reconcile_before_retry",
		},
		"completed in 2026": {"post", []answer{{"tasks/get", `"result":{"taskId":"h","status":"completed","result":{"content":[]}}`}}, store.Done, "replay"},
		"a late success":    {"post", []answer{{"tasks/result", `"error":{"code":-32603}`}, {"tasks/result", `"result":{"content":[]}`}}, store.Done, "replay"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newSite(t, "").start()
			a.answered("tools/call", `{"name":"`+c.tool+`","task":{}}`, `"result":`+oldHandle)
			for _, each := range c.answers {
				a.answered(each.method, `{"taskId":"h"}`, each.member)
			}
			a.same(a.states(), []store.State{c.state})
			a.expect(c.tool, `{}`, c.retry)
		})
	}
}

func TestOnlyARetryThatAsksForATaskGetsTheHandle(t *testing.T) {
	for handle, asking := range map[string][2]string{oldHandle: {`,"task":{}`, takesTasks}, modernHandle: {takesTasks, `,"task":{}`}} {
		s := newSite(t, "")
		a := s.start()
		call := func(more string) string { return `{"name":"pay","arguments":{"id":"a"}` + more + `}` }
		a.answered("tools/call", call(asking[0]), `"result":`+handle)
		again := a.ask("tools/call", call(asking[0]))
		s.same([]any{outcome(again), strings.Contains(again, handle[1:len(handle)-1])}, []any{"replay", true})
		s.same(outcome(a.ask("tools/call", call(asking[1]))), "reconcile_before_retry")
		s.same(outcome(s.start().ask("tools/call", call(asking[0]))), "reconcile_before_retry") // its server has not given the handle
		s.same(outcome(s.connect(a.gate, `{"taskId":"t-2"}`).ask("tools/call", call(asking[0]))), "reconcile_before_retry")

		a.makeServerSay(`{"method":"notifications/tasks","params":{"taskId":"h","status":"completed","result":{"content":[],"n":7}}}`)
		a.next()
		s.same(member(a.ask("tools/call", call("")), "result", "n"), "7")
		s.same(strings.Contains(a.ask("tools/call", call(asking[0])), `"taskId":"cloakpipe-`), handle == oldHandle)
		s.same(s.calls(), 1)
	}
}

func TestAHandleWhoseEndIsNeverSeenIsUnknown(t *testing.T) {
	a := newSite(t, "").start()
	a.answered("tools/call", `{"name":"try","task":{}}`, `"result":{"task":{"taskId":"short","status":"working","ttl":1}}`)
	a.eventually("it has expired", func() bool { return slices.Equal(a.states(), []store.State{store.Unknown}) })
	a.answered("tools/call", `{"name":"post","task":{}}`, `"result":`+oldHandle)
	a.in.Close()
	a.must(<-a.served)
	a.same(a.states(), []store.State{store.Unknown, store.Unknown})
}

func TestAReplayThroughAHandleSaysThatItIsOne(t *testing.T) {
	s := newSite(t, "")
	a := s.start()
	const call = `{"name":"post","task":{}}`
	a.answered("tools/call", call, `"result":`+oldHandle)
	a.expect("click", `{}`, "allow")
	s.same(outcome(a.ask("tools/call", call)), "reconcile_before_retry")
	a.answered("tasks/result", `{"taskId":"h"}`, `"result":{"content":[],"n":7}`)

	restarted := s.start()
	handle := `{"taskId":"` + member(restarted.ask("tools/call", call), "result", "task", "taskId") + `"}`
	s.same(member(restarted.ask("tasks/get", handle), "result", "status"), "completed")
	answer := restarted.ask("tasks/result", handle)
	s.same([]any{outcome(answer), member(answer, "result", "n"), strings.Contains(answer, "was not run again")}, []any{"replay", "7", true})
	s.same([]int{s.calls(), len(s.arrived("tasks/result"))}, []int{2, 1})
}

func TestTasksShareNothingAtAServerWithoutSessions(t *testing.T) {
	s, methods := newSite(t, ""), make(chan string, 100)
	hungUp := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		methods <- member(string(body), "method")
		if bytes.Contains(body, []byte("hang")) {
			<-r.Context().Done()
			close(hungUp)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(mcp.Response(mcp.Members(body).Get("id"), "result", []byte(`{"task":{"taskId":"h"},"tasks":[{"taskId":"h"}]}`)))
	}))
	t.Cleanup(server.Close)
	w := s.listen(Service{TaskKey: s.ApproverKeys[0], Drain: 1}, URL(server.URL, nil))
	ann, bob := s.task("ann"), s.task("bob")
	w.post(callText(1, "read", `{},"task":{}`), ann...)
	<-methods
	for _, method := range []string{"tasks/get", "tasks/result", "tasks/update", "tasks/cancel", "subscriptions/listen"} {
		request := `{"id":1,"method":"` + method + `","params":{"taskId":"h","notifications":{"taskIds":["h"]}}}`
		s.same([]any{w.post(request, bob...), len(methods)}, []any{"error", 0})
		s.same([]any{w.post(request, ann...), <-methods}, []any{"allow", method})
	}
	for want, task := range map[string][]string{"[]": bob, `[{"taskId":"h"}]`: ann} {
		_, _, answer := w.send(http.MethodPost, `{"id":1,"method":"tasks/list"}`, task...)
		s.same([]string{member(answer, "result", "tasks"), <-methods}, []string{want, "tasks/list"})
	}

	// A cancellation would name only the id, which another task may be using too.
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-methods
		hangUp()
	}()
	_, err := w.begin(ctx, http.MethodPost, callText(1, "read", `{"do":"hang"}`), bob...)
	<-hungUp
	s.same([]any{errors.Is(err, context.Canceled), len(methods)}, []any{true, 0})
}

func TestTheGatesOwnSessionsKeepHandlesApartAsTheServerDoes(t *testing.T) {
	for _, hasSessions := range []bool{false, true} {
		s := newSite(t, "")
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if hasSessions {
				w.Header().Set(mcp.SessionHeader, rand.Text())
			}
			w.Header().Set("Content-Type", "application/json")
			result := `{"task":{"taskId":"h"},"tasks":[{"taskId":"h"}]}`
			if bytes.Contains(body, []byte("tasks/result")) {
				result = `{"content":[]}`
			}
			_, _ = w.Write(mcp.Response(mcp.Members(body).Get("id"), "result", []byte(result)))
		}))
		t.Cleanup(server.Close)
		w := s.listen(Service{TaskKey: s.ApproverKeys[0], Drain: 1}, URL(server.URL, nil))
		w.post(callText(1, "post", `{},"task":{}`), w.session(s.task("ann")...)...)

		const fetch = `{"id":1,"method":"tasks/result","params":{"taskId":"h"}}`
		bob := w.session(s.task("bob")...)
		_, _, listed := w.send(http.MethodPost, `{"id":1,"method":"tasks/list"}`, bob...)
		got := []any{member(listed, "result", "tasks"), w.post(fetch, bob...), w.post(fetch, w.session(s.task("ann")...)...), s.states()}
		if hasSessions { // its "h" is another in each session
			s.same(got, []any{`[{"taskId":"h"}]`, "allow", "allow", []store.State{store.InFlight}})
		} else {
			s.same(got, []any{"[]", "error", "allow", []store.State{store.Done}})
		}
	}
}
