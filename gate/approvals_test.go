package gate

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const minute, hour = time.Minute, time.Hour

func (a *agent) approvalOf(tool, arguments string) approval.Call {
	r := a.gate.proxy.Admitter.Rules()
	value, _ := jsonval.Parse(arguments)
	return approval.For(r.Manifest.Tool(tool), r.Manifest.Digest(), r.Fingerprint(tool, value), "t-1")
}

// approve puts a receipt in the folder, and gives its path.
func (a *agent) approve(tool, arguments string, from, lasts time.Duration) string {
	call := a.approvalOf(tool, arguments)
	receipt, err := call.Sign(a.approver, "r", time.Now().Add(from), lasts)
	a.must(err)
	a.must(call.WriteTo(a.dir, receipt))
	a.touch(call.File(a.dir))
	return call.File(a.dir)
}

// touch dates a file by the precise clock, which the file system's own lags behind.
func (s *site) touch(path string) { s.must(os.Chtimes(path, time.Time{}, time.Now())) }

func (a *agent) deny(tool, arguments string) {
	found, err := operator.FindToDeny(a.store(), operator.Query{Digits: strings.TrimPrefix(a.approvalOf(tool, arguments).Fingerprint, "sha256:"), TaskID: "t-1"})
	a.must(err)
	a.must(found.Deny(a.store(), "", ""))
}

func TestACallWaitsForItsReceipt(t *testing.T) {
	a := newSite(t, "").start()
	const arguments = `{"n":5,"s":"private"}`
	shown := func() (all []string) {
		waiting, err := a.store().Waiting()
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
	entries := a.entries()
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

func TestADenialBeatsEveryEarlierReceipt(t *testing.T) {
	a := newSite(t, "").start()
	path := a.approve("refund", `{}`, 4*time.Second, minute)
	a.deny("refund", `{}`)
	a.touch(path) // as when a folder is copied again
	a.expect("refund", `{}`, "approval_denied")
	a.approve("refund", `{}`, 30*time.Second, minute) // it may have been on its way
	a.expect("refund", `{}`, "approval_denied")
	a.approve("refund", `{}`, 0, minute)
	a.expect("refund", `{}`, "allow")

	// The folder may be on another machine than the one that denies.
	path = a.approve("refund", `{"n":1}`, 4*time.Second, minute)
	a.must(os.Rename(path, path+".away"))
	a.deny("refund", `{"n":1}`)
	a.must(os.Rename(path+".away", path))
	a.expect("refund", `{"n":1}`, "approval_denied")
	a.touch(path)
	a.expect("refund", `{"n":1}`, "approval_denied")
}

func TestAStoredReceiptThatFollowsADenialCountsWhateverItsDate(t *testing.T) {
	a := newSite(t, "").start()
	a.deny("refund", `{}`)
	signed, err := operator.SpeltOut(a.approvalOf("refund", `{}`), ledger.Entry{}).Sign(a.approver, 0, "")
	a.must(err)
	signed.Receipt, err = signed.Call().Sign(a.approver, "r", time.Now().Add(-minute), 10*minute)
	a.must(err)
	a.must(signed.StoreIn(a.store()))
	a.expect("refund", `{}`, "allow")
}

func TestInputNeedsAReceiptThatHasNotExpired(t *testing.T) {
	for _, tool := range []string{"refund", "launch"} {
		a := newSite(t, budget(tool, 1)).start()
		const arguments, input = `{"do":"input"}`, `,"inputResponses":{},"requestState":"s1"`
		expiry := time.Now().Add(time.Second)
		a.approve(tool, arguments, -minute, minute+time.Until(expiry))
		if a.call(tool, arguments) != "allow" {
			t.Fatal("the receipt expired before its first use")
		}
		time.Sleep(time.Until(expiry) + 10*time.Millisecond)
		a.expect(tool, arguments+input, "approval_expired")
		a.approve(tool, arguments, 0, minute)
		a.expect(tool, arguments+input, "allow")
	}
}

func TestAReceiptIsNotSpentByACallThatWasNotRun(t *testing.T) {
	a := newSite(t, "").start()
	a.approve("launch", `{"do":"not-run"}`, 0, hour)
	a.expect("launch", `{"do":"not-run"}`, "error")
	a.expect("launch", `{"do":"not-run"}`, "error")
	a.approve("launch", `{"do":"error"}`, 0, hour)
	a.expect("launch", `{"do":"error"}`, "error")
	a.expect("launch", `{"do":"error"}`, "approval_required")
}

func TestATaskIDOfAnyLengthCanBeApproved(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		id := ""
		for len(id) < 20_000 {
			id += rand.Text()
		}
		g := s.open()
		a, other := s.connect(g, `{"taskId":"`+id+`"}`), s.connect(g, `{"taskId":"`+id+`2"}`)
		a.expect("refund", `{}`, "approval_required")
		call, err := operator.FindToApprove(s.store(), operator.Query{}, s.approver)
		s.must(err)
		signed, err := call.Sign(s.approver, 0, "")
		s.must(err)
		s.must(signed.StoreIn(s.store()))
		a.expect("refund", `{}`, "allow")
		other.expect("refund", `{}`, "approval_required")
	})
}
