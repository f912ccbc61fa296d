package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolserver"
)

const (
	testManifest = `release: demo
version: "1"
policy: p.cedar
tools:
  read:
    args: &args { id: { type: string }, do: { type: string }, s: { type: string, max_len: 100000 }, n: { type: number } }
  pay: { args: *args, effect: write, idempotency_key: "{id}" }
  post: { args: *args, effect: write }
  erase: { args: *args, effect: irreversible }
  click: { args: *args, effect: write, repeat: run }
  refund: { args: *args, effect: write, approval: { ttl: 15m, show: [n], approvers: [boss] } }
  launch: { args: *args, effect: write, repeat: run, approval: {} }
  ensure: { args: *args, effect: write, repeat: replay }
  try: { args: *args, effect: write, retry_errors: true }
methods: [test/say]
resources: [{ pattern: "doc://public/.*" }, { one_of_context: [own] }]
prompts: { greet: { args: { who: { enum: [ann] } } } }
`
	permitAll = "permit (principal, action, resource);\n"
	aTask     = `{"taskId": "t-1"}`
)

func budget(tool string, most int) string {
	return fmt.Sprintf(`forbid (principal, action == Action::%q, resource) when { context.counters.%[1]s_1h >= %d };`, tool, most)
}

// site is a folder with a manifest and a database, and all that has reached its servers.
type site struct {
	testing.TB
	Config
	dir      string
	approver *keys.Private
	opening  sync.Once
	opened   *store.Store

	mu       sync.Mutex
	received []*mcp.Message
	log      bytes.Buffer
}

func newSite(t testing.TB, forbids string) *site {
	s := &site{TB: t, dir: t.TempDir(), approver: keys.Generate()}
	s.Config = Config{
		Manifest: s.write("m.yaml", testManifest), DB: s.path("gate.db"), SigningKey: s.path("gate.key"),
		ApproverKeys: []string{s.path("boss.key")}, Approvals: s.dir, Log: slog.New(slog.NewTextHandler(s, nil)),
	}
	s.write("p.cedar", permitAll+forbids)
	s.must(s.approver.Save(s.ApproverKeys[0]))
	return s
}

func (s *site) split() *site {
	s.LedgerDB, s.StateDB = s.path("ledger.db"), s.path("state.db")
	return s
}

// onEachStore runs a test on SQLite, on a SQLite file for each part, and on PostgreSQL.
func onEachStore(t *testing.T, forbids string, test func(*site)) {
	t.Run("SQLite", func(t *testing.T) { test(newSite(t, forbids)) })
	t.Run("split", func(t *testing.T) { test(newSite(t, forbids).split()) })
	t.Run("PostgreSQL", func(t *testing.T) {
		s := newSite(t, forbids)
		s.DB = postgres.Start(t).URL
		test(s)
	})
}

func (s *site) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *site) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) string {
	s.must(os.WriteFile(s.path(name), []byte(text), 0o600))
	return s.path(name)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) same(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("got  %v\nwant %v", got, want)
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("it never happened that %s\n%s", what, s.logged())
		}
	}
}

// arrived are the messages of a method that have reached a server.
func (s *site) arrived(method string) (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.received {
		if m.Method == method || method == "" {
			texts = append(texts, string(m.Text))
		}
	}
	return texts
}

func (s *site) calls() int { return len(s.arrived(mcp.CallTool)) }

func (s *site) open() *Gate {
	s.Helper()
	g, err := Open(s.Config)
	s.must(err)
	s.Cleanup(func() { g.Close() })
	return g
}

func (s *site) server() Server {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		toolserver.Serve(far, far, func(m *mcp.Message) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.received = append(s.received, m)
		})
	}()
	return Stream(near)
}

// store is the gates' database, as an operator's command opens it.
func (s *site) store() *store.Store {
	s.Helper()
	s.opening.Do(func() {
		var err error
		s.opened, err = store.Open(s.locations(), store.Options{})
		s.must(err)
		s.Cleanup(func() { s.opened.Close() })
	})
	return s.opened
}

func (s *site) signingKey() *keys.Private {
	key, err := keys.ReadPrivate(s.SigningKey)
	s.must(err)
	return key
}

// entries are the ledger's, which must verify.
func (s *site) entries() (entries []ledger.Entry) {
	s.Helper()
	key, err := keys.ReadPublic(s.SigningKey)
	s.must(err)
	opened := s.store()
	_, err = ledger.Walk(func(visit func(string) error) error {
		return opened.EachEntry(func(line string) error {
			entries = append(entries, ledger.Entry{})
			s.must(json.Unmarshal([]byte(line), &entries[len(entries)-1]))
			return visit(line)
		})
	}, []keys.Public{key}, func(ledger.Head) {})
	s.must(err)
	return entries
}

func (s *site) states() (states []store.State) {
	all, err := s.store().Operations()
	s.must(err)
	for _, op := range all {
		states = append(states, op.State)
	}
	return states
}

type agent struct {
	*site
	gate    *Gate
	in      io.WriteCloser
	answers chan string
	served  chan error
	stop    func()
	lastID  int
}

func (s *site) start() *agent { return s.connect(s.open(), aTask) }

func (s *site) connect(g *Gate, task string) *agent { return s.connectTo(g, s.server(), task) }

func (s *site) connectTo(g *Gate, server Server, task string) *agent {
	in, toGate := io.Pipe()
	fromGate, out := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	a := &agent{site: s, gate: g, in: toGate, answers: make(chan string, 1000), served: make(chan error, 1), stop: stop}
	go func() {
		a.served <- g.Serve(ctx, in, out, server, []byte(task))
		close(a.served)
		in.Close()
		out.Close()
	}()
	go func() {
		lines := mcp.NewLineReader(fromGate, mcp.MaxFromServer)
		for {
			line, err := lines.Next()
			if err != nil {
				return
			}
			a.answers <- string(line)
		}
	}()
	s.Cleanup(func() {
		stop()
		<-a.served
	})
	return a
}

func (a *agent) send(line string) { fmt.Fprintln(a.in, line) }

func (a *agent) next() string {
	a.Helper()
	select {
	case line := <-a.answers:
		return line
	case <-time.After(30 * time.Second):
		a.Fatalf("no answer\n%s", a.logged())
		return ""
	}
}

func callText(id any, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

func (a *agent) begin(tool, arguments string) int {
	a.lastID++
	a.send(callText(a.lastID, tool, arguments))
	return a.lastID
}

// call gives "allow", "replay", a refusal's reason, or "error" for the server's own.
func (a *agent) call(tool, arguments string) string {
	a.Helper()
	a.begin(tool, arguments)
	return outcome(a.next())
}

// ask sends any request, and gives its answer.
func (a *agent) ask(method, params string) string {
	a.Helper()
	a.lastID++
	a.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, a.lastID, method, params))
	return a.next()
}

// answered sends a request that the server leaves open, has the server answer it with a member, and gives what the agent gets.
func (a *agent) answered(method, params, member string) string {
	a.Helper()
	a.lastID++
	a.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s,"hang":true}`, a.lastID, method, params))
	a.makeServerSay(fmt.Sprintf(`{"id":%d,%s}`, a.lastID, member))
	return a.next()
}

func (a *agent) expect(tool, arguments, want string) {
	a.Helper()
	if got := a.call(tool, arguments); got != want {
		a.Errorf("%s %.100s: got %s, want %s", tool, arguments, got, want)
	}
}

// makeServerSay has the server write a line.
func (a *agent) makeServerSay(line string) {
	a.send(fmt.Sprintf(`{"method":"test/say","params":{"line":%s}}`, []byte(mcp.Quote(line))))
}

func (a *agent) cancel(id int) {
	a.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

func member(text string, path ...string) string {
	for _, name := range path {
		text = string(mcp.Members([]byte(text)).Get(name))
	}
	if unquoted, isString := mcp.String([]byte(text)); isString {
		return unquoted
	}
	return text
}

func outcome(answer string) string {
	switch {
	case member(answer, "error", "data", "reason") != "":
		return member(answer, "error", "data", "reason")
	case member(answer, "error") != "":
		return "error"
	case member(answer, "result", "_meta", "cloakpipe", "replayed") == "true":
		return "replay"
	}
	return "allow"
}
