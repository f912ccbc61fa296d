package gate

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/tasktoken"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const modernMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`

type web struct {
	*site
	gate *Gate
	url  string
	stop func()
	done chan error
}

// listen serves on loopback. Without a server, each connection gets a tool server of its own.
func (s *site) listen(config Service, servers ...Server) *web {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	ctx, stop := context.WithCancel(context.Background())
	w := &web{site: s, gate: s.open(), url: "http://" + listener.Addr().String(), stop: stop, done: make(chan error, 1)}
	servers = append(servers, Server{dial: func(l upstream.Listener) (upstream.Server, error) { return s.server().dial(l) }})
	go func() {
		w.done <- w.gate.Listen(ctx, listener, servers[0], config)
		close(w.done)
	}()
	s.Cleanup(func() {
		stop()
		<-w.done
	})
	return w
}

// begin takes headers as names and values in turn.
func (w *web) begin(ctx context.Context, method, body string, headers ...string) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(ctx, method, w.url+"/mcp", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if messages := mcp.ReadFromServer([]byte(body)); len(messages) == 1 {
		messages[0].WriteHeaders(request.Header, nil)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return http.DefaultClient.Do(request)
}

func (w *web) send(method, body string, headers ...string) (status int, header http.Header, answer string) {
	response, err := w.begin(w.Context(), method, body, headers...)
	if err != nil {
		return 0, nil, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(text)
}

// post gives the outcome, or the status if that is not 200.
func (w *web) post(body string, headers ...string) string {
	status, _, answer := w.send(http.MethodPost, body, headers...)
	if status != http.StatusOK {
		return strconv.Itoa(status)
	}
	return outcome(answer)
}

func (w *web) session(headers ...string) []string {
	_, header, _ := w.send(http.MethodPost, `{"id":0,"method":"initialize"}`, headers...)
	return append(headers, mcp.SessionHeader, header.Get(mcp.SessionHeader))
}

func (s *site) task(id string) []string {
	token, err := tasktoken.Sign(s.approver, "demo", jsonval.Object{"taskId": id}, time.Now().Add(time.Hour))
	s.must(err)
	return []string{tasktoken.Header, token}
}

func modernCall(tool, arguments string) string {
	return callText(1, tool, arguments+`,"_meta":{`+modernMeta+`,"progressToken":7}`)
}

func say(line string) string {
	return fmt.Sprintf(`{"method":"test/say","params":{"line":%s}}`, []byte(mcp.Quote(line)))
}

func TestRequestsAreTurnedAwayEarly(t *testing.T) {
	w := newSite(t, "").listen(Service{MaxSessions: 1, MaxInFlight: 1})
	read := callText(1, "read", "{}")
	w.same(w.post(read, "Content-Type", "text/plain"), "415")
	w.same(w.post(read, "Origin", "http://localhost:1"), "403")
	w.same(w.post(read, "Origin", "null"), "403")
	w.same(w.post(read, "Mcp-Method", "ping"), "400")
	w.same(w.post(read, "Mcp-Name", "=?base64?cmVhZA==?="), "allow")
	w.same(w.post(read, mcp.VersionHeader, "2026-07-28"), "400")
	w.same(w.post(modernCall("read", "{}"), mcp.VersionHeader, "2025-11-25"), "400")
	w.same(w.post("["+read+"]"), "batch")
	session := w.session()
	w.same(w.post(`{"id":0,"method":"initialize"}`), "503")
	stream, err := w.begin(t.Context(), http.MethodGet, "", session...)
	w.must(err)
	defer stream.Body.Close()
	w.same(w.post(read), "503")
	w.same(w.post(`{"method":"notifications/cancelled","params":{"requestId":1}}`, session...), "202")
	w.same(w.calls(), 1)
}

func TestAnOversizedBodyIsNotWaitedFor(t *testing.T) {
	w := newSite(t, "").listen(Service{})
	connection, err := net.Dial("tcp", strings.TrimPrefix(w.url, "http://"))
	w.must(err)
	defer connection.Close()
	fmt.Fprint(connection, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 20000000\r\n\r\n{")
	line, _ := bufio.NewReader(connection).ReadString('\n')
	w.same(line, "HTTP/1.1 413 Request Entity Too Large\r\n")
}

func TestATaskHasNothingOfAnothers(t *testing.T) {
	s := newSite(t, "")
	w := s.listen(Service{TaskKey: s.ApproverKeys[0], Drain: 1})
	ann, bob := s.task("ann"), s.task("bob")
	session := w.session(ann...)
	stolen := slices.Concat(bob, session[2:])
	w.same(w.post(callText(1, "read", "{}"), stolen...), "404")
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		status, _, _ := w.send(method, "", stolen...)
		w.same(status, http.StatusNotFound)
	}
	w.same(w.post(callText(1, "read", "{}"), slices.Concat(s.task("ann"), session[2:])...), "allow")

}

func TestAgentsWithoutASessionShareAProcessAndNothingElse(t *testing.T) {
	w := newSite(t, "").listen(Service{TaskContext: []byte(aTask), Drain: 1})
	// Both have the id 1 and the token 7.
	answers := make(chan string)
	for i, tool := range []string{"post", "erase"} {
		go func() {
			_, _, answer := w.send(http.MethodPost, modernCall(tool, `{"do":"hang"}`))
			answers <- answer
		}()
		w.eventually("the call arrives", func() bool { return w.calls() == 1+i })
	}
	first, second := w.arrived(mcp.CallTool)[0], w.arrived(mcp.CallTool)[1]
	w.post(say(`{"method":"notifications/message","params":{"data":"whose?"}}`))
	w.post(say(`{"method":"notifications/progress","params":{"progressToken":"` + member(first, "params", "_meta", "progressToken") + `"}}`))
	w.post(say(`{"id":"` + member(first, "id") + `","result":{}}`))
	w.same(<-answers, "event: message\ndata: {\"method\":\"notifications/progress\",\"params\":{\"progressToken\":7}}\n\nevent: message\ndata: {\"id\":1,\"result\":{}}\n\n")
	for _, id := range []string{"1", `"` + member(second, "id") + `"`} {
		w.same(w.post(`{"method":"notifications/cancelled","params":{"requestId":`+id+`}}`), "202")
		w.post(`{"id":9,"method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	}
	w.post(say(`{"id":"` + member(second, "id") + `","result":{}}`))
	w.same([]any{<-answers, len(w.arrived(mcp.Cancelled))}, []any{`{"id":1,"result":{}}`, 0})
}

func TestEachTaskHasAProcessOfItsOwn(t *testing.T) {
	s, started := newSite(t, ""), atomic.Int64{}
	w := s.listen(Service{TaskKey: s.ApproverKeys[0], MaxSessions: 2, Drain: 1}, Server{dial: func(l upstream.Listener) (upstream.Server, error) {
		started.Add(1)
		return s.server().dial(l)
	}})
	for _, step := range []struct {
		task    string
		started int64
	}{{"ann", 1}, {"bob", 2}, {"ann", 2}, {"cy", 3}, {"ann", 3}, {"bob", 4}} {
		w.same(w.post(modernCall("read", `{}`), s.task(step.task)...), "allow")
		w.same(started.Load(), step.started)
	}
	for i, task := range []string{"ann", "bob"} {
		go w.post(modernCall("read", `{"do":"hang"}`), s.task(task)...)
		w.eventually("the call arrives", func() bool { return w.calls() == 7+i })
	}
	w.same(w.post(modernCall("read", `{}`), s.task("cy")...), "503")
}

func TestWhatIsNotAcceptedGetsNo2xx(t *testing.T) {
	w := newSite(t, "").listen(Service{})
	status, _, answer := w.send(http.MethodPost, `{"method":"tools/call","params":{"name":"wipe"}}`)
	w.same([]any{status, outcome(answer), member(answer, "id")}, []any{http.StatusBadRequest, "undeclared_tool", "null"})
	w.same([]string{w.post(`{"method":"acme/export"}`), w.post(`{"method":"tools/call","params":{"name":"read"}}`)}, []string{"400", "202"})
	session := w.session()
	for version, want := range map[string]string{"2025-06-18": "202", "1999-01-01": "400", "2025-11-26": "400", "2099-01-01": "400", "new": "400"} {
		for _, headers := range [][]string{nil, session} {
			headers = append(slices.Clip(headers), mcp.VersionHeader, version)
			w.same(w.post(`{"method":"notifications/initialized"}`, headers...), want)
			w.same(w.post(`{"id":1,"method":"ping"}`, headers...) == "400", want == "400")
		}
	}
	status, _, _ = w.send(http.MethodDelete, "", append(session, mcp.VersionHeader, "1999-01-01")...)
	w.same(status, http.StatusBadRequest)
}

func TestOnlyAnAllowedOriginIsAdmitted(t *testing.T) {
	s := newSite(t, "")
	w := s.listen(Service{Token: "t", Origins: []string{"HTTPS://App.example:443/"}})
	status, header, _ := w.send(http.MethodOptions, "", "Origin", "https://app.example", "Access-Control-Request-Headers", "authorization,mcp-param-x")
	w.same([]any{status, header.Get("Access-Control-Allow-Headers")}, []any{http.StatusNoContent, "authorization,mcp-param-x"})
	status, header, _ = w.send(http.MethodPost, callText(1, "read", "{}"), "Origin", "https://app.example")
	w.same([]any{status, header.Get("Access-Control-Allow-Origin")}, []any{http.StatusUnauthorized, "https://app.example"})
	for origin, want := range map[string]string{"https://app.example": "allow", "http://app.example": "403", "https://app.example.org": "403", "null": "403"} {
		w.same(w.post(callText(1, "read", "{}"), "Origin", origin, "Authorization", "Bearer t"), want)
	}
	for _, origin := range []string{"*", "null", "app.example", "https://*.example", "https://app.example/page", "https://u@app.example"} {
		w.same(strings.Contains(fmt.Sprint(<-s.listen(Service{Origins: []string{origin}}).done), "is not an origin"), true)
	}
}

func TestHangingUpCancelsOnlyAStatelessCall(t *testing.T) {
	w := newSite(t, "").listen(Service{TaskContext: []byte(aTask), Drain: 1})
	session := w.session()
	for i, call := range [][]string{append([]string{callText(1, "post", `{"do":"hang"}`)}, session...), {modernCall("erase", `{"do":"hang"}`)}} {
		ctx, hangUp := context.WithCancel(t.Context())
		go func() {
			w.eventually("the call arrives", func() bool { return w.calls() == i+1 })
			hangUp()
		}()
		_, err := w.begin(ctx, http.MethodPost, call[0], call[1:]...)
		w.same(errors.Is(err, context.Canceled), true)
	}
	w.eventually("one is cancelled", func() bool { return slices.Equal(w.states(), []store.State{store.InFlight, store.Unknown}) })
	w.post(say(`{"id":1,"result":{}}`), session...)
	w.eventually("the other is settled", func() bool { return slices.Contains(w.states(), store.Done) })
}

func TestSessionsExpireAndAGateDrains(t *testing.T) {
	w := newSite(t, "").listen(Service{TaskContext: []byte(aTask), SessionIdle: time.Millisecond, Drain: 50 * time.Millisecond})
	session := w.session()
	w.eventually("it expires", func() bool { return w.post(`{"id":1,"method":"ping"}`, session...) == "404" })
	go func() {
		w.eventually("the call arrives", func() bool { return w.calls() == 1 })
		w.stop()
	}()
	w.same(w.post(modernCall("post", `{"do":"hang"}`)), "operation_unknown")
	w.must(<-w.done)
}

func TestAHurriedGateStillSettlesItsCalls(t *testing.T) {
	hurry := make(chan struct{})
	w := newSite(t, "").listen(Service{TaskContext: []byte(aTask), Drain: time.Hour, Hurry: hurry})
	go func() {
		w.eventually("the call arrives", func() bool { return w.calls() == 1 })
		w.stop()
		close(hurry)
	}()
	w.same(w.post(modernCall("post", `{"do":"hang"}`)), "operation_unknown")
	w.must(<-w.done)
}

func TestALockHidesNoVersionError(t *testing.T) {
	s := newSite(t, "")
	s.ToolsLock = s.write("lock", sample.Lock(`{"tools":[{"name":"read"}]}`))
	const refusal = `{"code":-32022,"message":"no","data":{"supported":["2030-01-01"]}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(mcp.Response(mcp.Members(body).Get("id"), "error", []byte(refusal)))
	}))
	defer server.Close()
	_, _, answer := s.listen(Service{}, URL(server.URL, nil)).send(http.MethodPost, callText(7, "read", "{}"))
	s.same([]string{member(answer, "id"), member(answer, "error")}, []string{"7", refusal})
}

func TestWhatAnHTTPServerLeavesOfASideEffect(t *testing.T) {
	events := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mcp.EventStream)
			if r.Header.Get("Last-Event-Id") == "e1" {
				fmt.Fprint(w, "data: {\"id\":1,\rdata: \"result\":{}}\r\r")
			} else {
				fmt.Fprint(w, text)
			}
		}
	}
	status := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), http.Header{"Content-Type": {"application/json"}, "Location": {"/elsewhere"}})
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		}
	}
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		outcome string
		state   store.State
	}{
		"events":             {events(": hello\r\nevent: other\r\ndata: {\"id\":1}\r\n\r\ndata:{\"id\":1,\"result\":{}}\r\n\r\n"), "allow", store.Done},
		"a resumed stream":   {events("id: e1\nretry: 1\ndata:\n\n"), "allow", store.Done},
		"half an event":      {events("data: {\"id\":1,\"result\":{}}\n"), "operation_unknown", store.Unknown},
		"a hang-up":          {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "operation_unknown", store.Unknown},
		"500":                {status(500, `{"id":null,"error":{"code":-32603}}`), "operation_unknown", store.Unknown},
		"500 with an answer": {status(500, `{"id":1,"error":{"code":-32603}}`), "error", store.Unknown},
		"403 with an answer": {status(403, `{"id":1,"error":{"code":-32000}}`), "error", store.Failed},
		"429":                {status(429, `{"error":"slow down"}`), "upstream_unavailable", store.Failed},
		"409":                {status(409, ""), "operation_unknown", store.Unknown},
		"NaN":                {status(200, `{"id":1,"result":{"x":NaN}}`), "operation_unknown", store.Unknown},
		"a redirect":         {status(307, ""), "operation_unknown", store.Unknown},
		"401":                {status(401, ""), "upstream_unavailable", store.Failed},
		"400 with no id":     {status(400, `{"id":null,"error":{"code":-32000}}`), "error", store.Unknown},
		"no server":          {nil, "upstream_unavailable", store.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			s, posts := newSite(t, ""), atomic.Int64{}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.same(r.Header.Get("Authorization"), "the gate's secret")
				if r.Method == http.MethodPost {
					posts.Add(1)
				}
				c.answer(w, r)
			}))
			defer server.Close()
			if c.answer == nil {
				server.Close()
			}
			w := s.listen(Service{TaskContext: []byte(aTask)}, URL(server.URL+"?key=secret", http.Header{"Authorization": {"the gate's secret"}}))
			s.same(w.post(callText(1, "post", "{}"), "Authorization", "the agent's"), c.outcome)
			s.same(s.states(), []store.State{c.state})
			s.same(posts.Load() > 1 || strings.Contains(s.logged(), "secret"), false)
		})
	}
}

func TestTheGETStreamOutlivesAnOutageAndSettlesLate(t *testing.T) {
	s, gets, late := newSite(t, ""), atomic.Int64{}, make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		maps.Copy(w.Header(), http.Header{"Content-Type": {mcp.EventStream}, mcp.SessionHeader: {"s"}})
		switch {
		case bytes.Contains(body, []byte(`"initialize"`)):
			fmt.Fprint(w, "data: {\"id\":0,\"result\":{}}\n\n")
		case r.Method != http.MethodGet:
		case gets.Add(1) < 4:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			select {
			case text := <-late:
				fmt.Fprint(w, text)
			case <-r.Context().Done():
			}
		}
	}))
	t.Cleanup(server.Close)
	w := s.listen(Service{TaskContext: []byte(aTask)}, URL(server.URL, nil))
	session := w.session()
	w.post(`{"method":"notifications/initialized"}`, session...)
	s.same(w.post(callText(1, "post", "{}"), session...), "operation_unknown")
	late <- "data: {\"id\":1,\"result\":{}}\n\n"
	s.eventually("it is settled", func() bool { return slices.Equal(s.states(), []store.State{store.Done}) })
}

func TestArgumentsAreMirroredAndToolsArePinned(t *testing.T) {
	s := newSite(t, "")
	tool := func(name, description string) string {
		return `{"name":"` + name + `","description":"` + description + `","inputSchema":{"properties":{"s":{"x-mcp-header":"Where"}}}}`
	}
	var listed, mirrored atomic.Value
	listed.Store(`{"tools":[` + tool("read", "a") + "," + tool("post", "a") + `]}`)
	s.ToolsLock, s.Shadow = s.write("lock", sample.Lock(listed.Load().(string))), true
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		mirrored.Store(r.Header.Get("Mcp-Param-Where"))
		_, _ = w.Write(mcp.Response(mcp.Members(body).Get("id"), "result", []byte(listed.Load().(string))))
	}))
	defer server.Close()
	w := s.listen(Service{}, URL(server.URL, nil))
	w.same(w.post(callText(1, "read", `{"s":"é\n"}`)), "allow")
	w.same(mirrored.Load(), "=?base64?w6kK?=")
	w.same(w.post(modernCall("read", `{"s":"a"}`), "Mcp-Param-Where", "b"), "400")
	w.same(w.post(modernCall("read", `{"s":"a"}`)), "400")
	w.same(w.post(modernCall("pay", `{}`)), "tool_drift")

	before := listed.Swap(`{"tools":[` + tool("read", "b") + "," + tool("post", "a") + "," + tool("new", "a") + `]}`)
	_, _, answer := w.send(http.MethodPost, `{"id":1,"method":"tools/list"}`)
	w.same(member(answer, "result", "tools"), "["+tool("post", "a")+"]")
	listed.Store(before)
	w.same(w.post(callText(1, "read", "{}")), "tool_drift")
}

func TestASharedServersSubscriptionHasTheAgentsID(t *testing.T) {
	w := newSite(t, "").listen(Service{Drain: 1})
	answers := make(chan string)
	go func() {
		_, _, answer := w.send(http.MethodPost, modernCall("read", `{"do":"hang"}`))
		answers <- answer
	}()
	w.eventually("the call arrives", func() bool { return w.calls() == 1 })
	id := `"` + member(w.arrived(mcp.CallTool)[0], "id") + `"`
	meta := func(id string) string {
		return `{"_meta":{"` + "io.modelcontextprotocol/subscriptionId" + `":` + id + `}}`
	}
	w.post(say(`{"method":"n","params":` + meta(id) + `}`))
	w.post(say(`{"id":` + id + `,"result":` + meta(id) + `}`))
	w.same(<-answers, "event: message\ndata: "+`{"method":"n","params":`+meta("1")+"}\n\nevent: message\ndata: "+`{"id":1,"result":`+meta("1")+"}\n\n")
}

func TestAnAgentOnStdioNeedKnowNothingOfHTTP(t *testing.T) {
	s, sessions, mirrored := newSite(t, ""), atomic.Int64{}, atomic.Value{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id, session := mcp.Members(body).Get("id"), r.Header.Get(mcp.SessionHeader)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		case member(string(body), "method") == mcp.Initialize:
			w.Header().Set(mcp.SessionHeader, fmt.Sprint(sessions.Add(1)))
		case session != "" && session != fmt.Sprint(sessions.Load()):
			w.WriteHeader(http.StatusNotFound)
			return
		case id == nil:
			w.WriteHeader(http.StatusAccepted)
			return
		}
		mirrored.Store(r.Header.Get("Mcp-Param-Where"))
		_, _ = w.Write(mcp.Response(id, "result", []byte(`{"protocolVersion":"2025-11-25","tools":[{"name":"read","inputSchema":{"properties":{"s":{"x-mcp-header":"Where"}}}}]}`)))
	}))
	t.Cleanup(server.Close)
	a := s.connectTo(s.open(), URL(server.URL, nil), aTask)
	a.expect("read", `{"s":"here"},"_meta":{`+modernMeta+`}`, "allow")
	s.same(mirrored.Load(), "here")

	a.ask(mcp.Initialize, `{}`)
	a.send(`{"method":"notifications/initialized"}`)
	a.expect("read", `{}`, "allow")
	sessions.Add(1)
	a.expect("read", `{}`, "allow")
	sessions.Add(1)
	a.expect("erase", `{}`, "upstream_unavailable")
	a.expect("erase", `{}`, "allow")
}
