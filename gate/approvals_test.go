package gate

import (
	"os"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

const minute, hour = time.Minute, time.Hour

func (a *agent) approvalOf(tool, arguments string) approval.Call {
	r := a.gate.rules.Load()
	value, _ := jsonval.Parse(arguments)
	return approval.For(r.manifest.Tool(tool), r.entry.Release, r.Fingerprint(tool, value), "t-1")
}

// approve puts a receipt in the folder, and gives its path.
func (a *agent) approve(tool, arguments string, from, lasts time.Duration) string {
	call := a.approvalOf(tool, arguments)
	receipt, err := call.Sign(a.approver, "r", time.Now().Add(from), lasts)
	a.must(err)
	a.must(os.WriteFile(call.File(a.dir), receipt, 0o600))
	return call.File(a.dir)
}

func (a *agent) deny(tool, arguments string) {
	a.must(a.gate.store.Do(store.Operations, func(tx *store.Tx) {
		known := tx.Approval(a.approvalOf(tool, arguments))
		known.Deny(tx.Now)
		tx.PutApproval(known)
	}))
}

func TestACallWaitsForItsReceipt(t *testing.T) {
	a := newSite(t, "").start()
	const arguments = `{"n":5,"s":"private"}`
	shown := func() (all []string) {
		waiting, err := a.gate.store.Waiting()
		a.must(err)
		for _, w := range waiting {
			all = append(all, string(w.Shown))
		}
		return all
	}
	a.expect("refund", arguments, "approval_required")
	a.approve("refund", arguments, 0, 16*minute)
	a.expect("refund", arguments, "approval_invalid")
	a.approve("refund", arguments, -hour, minute)
	a.expect("refund", arguments, "approval_expired")
	a.same(shown(), []string{`{"n":5}`})

	a.approve("refund", arguments, -time.Second, minute)
	a.deny("refund", arguments)
	a.expect("refund", arguments, "approval_denied")
	receipt, _ := os.ReadFile(a.approve("refund", arguments, time.Second, minute))
	a.connect(a.gate, `{"taskId":"t-2"}`).expect("refund", arguments, "approval_invalid")
	a.expect("refund", arguments, "allow")
	entries := a.entries(a.gate)
	a.same([]any{string(entries[len(entries)-1].Approval), len(shown())}, []any{jsonval.Digest(receipt), 1})
}

func TestASpentReceiptStaysSpentHoweverItIsSpelt(t *testing.T) {
	a := newSite(t, "").start()
	path := a.approve("launch", `{}`, 0, hour)
	a.expect("launch", `{}`, "allow")
	receipt, _ := os.ReadFile(path)
	a.must(os.WriteFile(path, append([]byte("\ufeff\r\n"), receipt...), 0o600))
	a.expect("launch", `{}`, "approval_required")
	a.approve("launch", `{}`, 0, hour)
	a.expect("launch", `{}`, "allow")
}

func TestAReceiptOverridesNoForbid(t *testing.T) {
	a := newSite(t, budget("refund", 0)).start()
	a.approve("refund", `{}`, 0, minute)
	a.expect("refund", `{}`, "policy_denied")
}

func TestAPolicyMayAskForApproval(t *testing.T) {
	s := newSite(t, "").split()
	s.write("p.cedar", `@approval("ops") `+permitAll)
	a := s.start()
	a.expect("read", `{}`, "approval_required")
	a.approve("read", `{}`, 0, hour)
	a.expect("read", `{}`, "allow")
}
