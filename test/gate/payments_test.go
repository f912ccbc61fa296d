package gate

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolserver"
)

// The test binary is also a tool server, which appends the id of each call to a file.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "toolserver" {
		os.Exit(m.Run())
	}
	ran, err := os.OpenFile(os.Args[2], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		panic(err)
	}
	toolserver.Serve(os.Stdin, os.Stdout, func(m *mcp.Message) {
		if id, has := mcp.String(mcp.Members(m.Params.Get("arguments")).Get("id")); has {
			fmt.Fprintln(ran, id)
		}
	})
}

func payment(number int, id string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pay","arguments":{"id":%q}}}`, number, id)
}

// setUpPayments returns the arguments of a gate that allows only a limited number of payment calls.
func (p place) setUpPayments(budget int) []string {
	p.write("pay.yaml", "{ release: r, version: v, policy: pay.cedar, tools: { pay: { args: { id: { type: string } }, effect: write, idempotency_key: '{id}' } } }")
	p.write("pay.cedar", fmt.Sprintf("permit (principal, action, resource) when { context.counters.pay_1h < %d };", budget))
	return []string{"--manifest", "pay.yaml", "--", os.Args[0], "toolserver", "ran"}
}

// checkPayments compares the payments that ran with the ledger and the budget, and returns how many ran.
func (p place) checkPayments(budget int, flags ...string) int {
	text, err := os.ReadFile(filepath.Join(p.dir, "ran"))
	p.must(err)
	ran := map[string]bool{}
	for id := range strings.FieldsSeq(string(text)) {
		if ran[id] {
			p.Errorf("%s ran twice", id)
		}
		ran[id] = true
	}
	p.run(append([]string{"ledger", "verify"}, flags...)...)
	recorded := map[ledger.Optional]bool{}
	for line := range strings.Lines(p.run(append([]string{"ledger", "entries"}, flags...)...)) {
		var entry ledger.Entry
		p.must(json.Unmarshal([]byte(line), &entry))
		if entry.Event == ledger.Call && entry.Forwarded {
			recorded[entry.OperationID] = true
		}
	}
	p.Logf("%d ran, and %d are recorded", len(ran), len(recorded))
	if len(ran) > len(recorded) || len(ran) > budget {
		p.Fail()
	}
	return len(ran)
}

// killAfter makes payments, of which most are retries, and kills the gate some time after an answer, or after its start.
func (p place) killAfter(random *rand.Rand, args []string, from int) {
	gate := p.program(p.binary, append([]string{"gate"}, args...)...)
	gate.Stderr = nil
	in, _ := gate.StdinPipe()
	out, _ := gate.StdoutPipe()
	if err := gate.Start(); err != nil {
		p.Error(err)
		return
	}
	answers, delay, gap := bufio.NewScanner(out), time.Duration(random.IntN(3000))*time.Microsecond, time.Duration(random.IntN(300))*time.Microsecond
	wanted := random.IntN(20)
	go func() {
		for i := range 60 {
			fmt.Fprintln(in, payment(i, fmt.Sprint(from+i)))
			time.Sleep(gap)
		}
	}()
	for range wanted {
		if !answers.Scan() {
			p.Error("a gate did not start, or ended by itself")
			break
		}
	}
	if wanted == 0 {
		delay *= 10
	}
	time.Sleep(delay)
	_ = gate.Process.Kill()
	_ = gate.Wait()
}
