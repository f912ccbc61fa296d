package gate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// callThrough starts a gate in front of a server that notes its calls in a file, and gives the answer to one call.
func (p place) callThrough(server, tool, arguments string, flags ...string) string {
	p.Helper()
	gate := p.program(p.binary, slices.Concat([]string{"gate", "--manifest", "m.yaml"}, flags, []string{"--", os.Args[0], "toolserver", server})...)
	gate.Stdin = strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments))
	answer, err := gate.Output()
	p.must(err)
	return string(answer)
}

func (p place) ranOn(server string) []string {
	text, err := os.ReadFile(filepath.Join(p.dir, server))
	p.must(err)
	return strings.Fields(string(text))
}

func (p place) has(text, part string) {
	p.Helper()
	if !strings.Contains(text, part) {
		p.Errorf("%q is not in %s", part, text)
	}
}

func TestNothingIsSentOnceASecretWasReadFromAnotherServer(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	p.write("task-context.json", `{"taskId": "t-1"}`)
	p.write("m.yaml", "{ release: r, version: v, tools: { read_secret: { marks: [secret] }, "+
		"send: { args: { id: { type: string } }, effect: write, when_marked: [{ marks: [secret] }] } } }")
	p.callThrough("mail", "send", `{"id":"before"}`)
	p.callThrough("vault", "read_secret", `{}`)
	p.has(p.callThrough("mail", "send", `{"id":"after"}`, "--refusals", "result"), "flow_blocked. What this task has done")
	p.has(p.run("task", "show", "t-1", "--manifest", "m.yaml"), "marks: secret\n")
	p.has(p.run("task", "forget", "t-1", "--manifest", "m.yaml"), "forgot the task t-1")
	p.callThrough("mail", "send", `{"id":"forgotten"}`)
	p.has(fmt.Sprint(p.ranOn("mail")), "[before forgotten]")
	p.has(p.run("ledger", "entries"), `"event":"forget"`)
	p.run("ledger", "verify")
}

func TestARefundNeedsALookUpAndThenAPerson(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	p.write("task-context.json", `{"taskId": "t-1"}`)
	p.write("m.yaml", `{ release: r, version: v, tools: { find: { args: { order: { type: string } } }, refund: { effect: irreversible,
  args: { id: { one_of_result: [{ tool: find, path: order }], required: true }, n: { type: integer, required: true } },
  limits: [{ sum: n, max: 100, per: task, then: approve }, { sum: n, max: 500, per: task }] } } }`)
	p.run("release", "keygen", "--out", "boss.key")
	refund := func(amount int) string {
		return p.callThrough("shop", "refund", fmt.Sprintf(`{"id":"o-1","n":%d}`, amount), "--approver-key", "boss.key")
	}
	p.has(refund(100), "scope_mismatch")
	p.callThrough("shop", "find", `{"order":"o-1"}`)
	p.has(refund(100), `"result"`)
	p.has(refund(399), "approval_required")
	var waiting []struct{ Fingerprint string }
	p.must(json.Unmarshal([]byte(p.run("approvals", "list", "--json")), &waiting))
	p.run("approve", "--fingerprint", waiting[0].Fingerprint, "--key", "boss.key")
	p.has(refund(399), `"result"`)

	approve := p.program(p.binary, "approve", "--manifest", "m.yaml", "--tool", "refund", "--args", `{"id":"o-1","n":2}`, "--key", "boss.key")
	approve.Stderr = nil
	printed, err := approve.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(printed), "approved") {
		t.Errorf("%v: %s", err, printed)
	}
	p.has(refund(2), "limit_exceeded")
	p.has(p.run("task", "show", "t-1", "--manifest", "m.yaml", "--json"), `"total": 499`)
}

// Each round is a task, whose gates are killed while they spend its limit and that of the day.
func TestKilledGatesPassNoLimitAndLoseNoMark(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	for _, name := range []string{"one database", "three", "PostgreSQL"} {
		t.Run(name, func(t *testing.T) {
			const rounds, perTask, perDay = 10, 25, 150
			p := newPlace(t, binary)
			flags := map[string][]string{"three": {"--ledger-db", "ledger.db", "--state-db", "state.db"}}[name]
			if name == "PostgreSQL" {
				flags = []string{"--db", postgres.Start(t).URL}
			}
			p.write("m.yaml", fmt.Sprintf("{ release: r, version: v, tools: { pay: { args: { id: { type: string } }, effect: write, idempotency_key: '{id}', "+
				"marks: [paid], limits: [{ max: %d, per: task }, { max: %d, per: 24h }] }, send: { when_marked: [{ marks: [paid] }] } } }", perTask, perDay))
			total := 0
			for round := range rounds {
				task := fmt.Sprint("t-", round)
				p.write("task-context.json", fmt.Sprintf(`{"taskId": %q}`, task))
				p.write(task, "")
				var hosts sync.WaitGroup
				for host := range 2 {
					args := slices.Concat(flags, []string{"--manifest", "m.yaml", "--", os.Args[0], "toolserver", task})
					hosts.Go(func() { p.killAfter(rand.New(rand.NewPCG(uint64(round), uint64(host))), args, 1000*round+100*host) })
				}
				hosts.Wait()
				ran := len(p.ranOn(task))
				var shown struct {
					Marks  []string
					Totals []struct{ Total int }
				}
				if ran > 0 {
					p.must(json.Unmarshal([]byte(p.run(append([]string{"task", "show", task, "--manifest", "m.yaml", "--json"}, flags...)...)), &shown))
					if len(shown.Marks) != 1 || len(shown.Totals) != 1 || shown.Totals[0].Total < ran || shown.Totals[0].Total > perTask {
						t.Errorf("%s: %d ran, and its history is %+v", task, ran, shown)
					}
				}
				total += ran
			}
			if total > perDay || total < perTask {
				t.Errorf("%d ran", total)
			}
		})
	}
}
