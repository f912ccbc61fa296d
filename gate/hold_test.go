package gate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/tasktoken"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func holdingSite(t testing.TB) *site {
	s := newSite(t, "")
	s.ApprovalWait = hour
	return s
}

// desk is the approver's, and records decisions in the ledger.
func (s *site) desk() operator.Desk {
	s.must(operator.SignWith(s.store(), s.SigningKey))
	return operator.Desk{Store: s.store(), Key: s.approver}
}

// waitingWith gives the call that waits with some arguments, once there is one.
func (s *site) waitingWith(arguments string) (found operator.WaitingCall) {
	s.Helper()
	s.eventually("a call waits with "+arguments, func() bool {
		all, err := operator.Desk{Store: s.store(), Key: s.approver}.Waiting(0)
		s.must(err)
		for _, found = range all {
			if string(found.Arguments) == arguments {
				return true
			}
		}
		return false
	})
	return found
}

func (s *site) awaitEntries(count int) {
	s.Helper()
	s.eventually(fmt.Sprint("the ledger has entries: ", count), func() bool { return len(s.entries()) >= count })
}

func (a *agent) expectAnswer(id int, want string) string {
	a.Helper()
	answer := a.next()
	a.same([]string{member(answer, "id"), outcome(answer)}, []string{fmt.Sprint(id), want})
	return answer
}

func TestAHeldCallGoesOnOnceAPersonDecides(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		s.ApprovalWait = hour
		a := s.start()
		approved, denied, filed := a.begin("refund", `{"n":1}`), a.begin("refund", `{"n":2}`), a.begin("refund", `{"n":3}`)
		a.expect("read", `{}`, "allow")
		s.same(s.calls(), 1)

		s.must(s.desk().Deny(s.waitingWith(`{"n":2}`).ID, "Offer a voucher."))
		s.same(member(a.expectAnswer(denied, "approval_denied"), "error", "data", "hint"), "Offer a voucher.")
		s.must(s.desk().Approve(s.waitingWith(`{"n":1}`).ID))
		a.expectAnswer(approved, "allow")
		a.approve("refund", `{"n":3}`, 0, minute)
		a.expectAnswer(filed, "allow")

		var story []string
		for _, e := range s.entries() {
			if e.Tool == "refund" && e.Event != "outcome" {
				story = append(story, strings.TrimSpace(e.Event+" "+e.Reason+" "+strings.ReplaceAll(e.Approver, s.approver.ID, "boss")))
			}
		}
		const asked = "call approval_required"
		s.same(story, []string{asked, asked, asked, "deny approval_denied boss", "call approval_denied", "approve ok boss", "call ok boss", "call ok boss"})
	})
}

func TestAHeldCallIsRefusedAfterTheWait(t *testing.T) {
	s := newSite(t, "")
	s.ApprovalWait = 50 * time.Millisecond
	s.start().expect("refund", `{"n":1}`, "approval_required")
	s.waitingWith(`{"n":1}`)
	s.same([]int{len(s.entries()), s.calls()}, []int{1, 0})
}

func TestNoCallIsHeldThatNobodyCouldApprove(t *testing.T) {
	s := holdingSite(t)
	s.connect(s.open(), `{}`).expect("launch", `{}`, "task_context_missing")
	s.Shadow = true
	s.start().expect("refund", `{}`, "allow")
	s.Shadow, s.ApproverKeys, s.Approvals = false, nil, ""
	s.start().expect("refund", `{"n":1}`, "approval_required")
	s.ApprovalWait = 25 * hour
	_, err := Open(s.Config)
	s.same(strings.Contains(fmt.Sprint(err), "a day at most"), true)
}

func TestOneApprovalReleasesOneRunInOneTask(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	other := s.connect(a.gate, `{"taskId":"t-2"}`)
	const arguments = `{"do":"hang"}`
	a.begin("launch", arguments)
	a.begin("launch", arguments)
	s.awaitEntries(2)
	first := s.waitingWith(arguments)
	elsewhere := other.begin("launch", arguments)
	s.awaitEntries(3)
	s.must(s.desk().Approve(first.ID))
	s.same(outcome(a.next()), "reconcile_before_retry") // as for any call whose twin is running
	s.must(s.desk().Deny(s.waitingWith(arguments).ID, ""))
	other.expectAnswer(elsewhere, "approval_denied")
	s.eventually("one has arrived", func() bool { return s.calls() == 1 })
}

func TestAReceiptThatDoesNotCountEndsNoHold(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	path := a.approve("refund", `{}`, -hour, minute)
	id := a.begin("refund", `{}`)
	s.awaitEntries(1)
	for i, key := range []*keys.Private{keys.Generate(), s.approver} {
		receipt, err := a.approvalOf("refund", `{}`).Sign(key, "r", time.Now(), minute)
		s.must(err)
		s.must(os.WriteFile(path, receipt, 0o600)) // in place, which does not change the folder
		s.awaitEntries(2 + i)
	}
	a.expectAnswer(id, "allow")
}

func TestAReceiptOnItsWayToTheFolderIsWaitedFor(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	id, later := a.begin("refund", `{}`), a.begin("refund", `{"n":1}`)
	found, err := operator.FindToApprove(s.store(), operator.Query{Digits: s.waitingWith(`{}`).Fingerprint[len("sha256:"):]}, s.approver)
	s.must(err)
	signed, err := found.Sign(s.approver, 0, "")
	s.must(err)
	s.must(signed.NoteIn(s.store()))
	s.must(s.desk().Deny(s.waitingWith(`{"n":1}`).ID, ""))
	a.expectAnswer(later, "approval_denied")
	waiting, err := s.store().Waiting()
	s.must(err)
	s.same(len(waiting), 0)
	s.must(signed.Call().WriteTo(s.dir, signed.Receipt))
	a.expectAnswer(id, "allow")
}

func TestAHeldCallMeetsAReloadedManifest(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	id := a.begin("refund", `{}`)
	s.waitingWith(`{}`)
	s.write("p.cedar", permitAll+budget("refund", 0))
	s.must(a.gate.Reload())
	a.expectAnswer(id, "policy_denied")
}

func TestACancelledCallIsNeverForwarded(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	a.cancel(a.begin("refund", `{"n":1}`)) // perhaps before its first ruling
	held := a.begin("refund", `{"n":2}`)
	a.expect("read", `{}`, "allow")
	a.cancel(held)
	last := a.begin("refund", `{"n":3}`)
	for _, arguments := range []string{`{"n":3}`, `{"n":1}`, `{"n":2}`} {
		s.waitingWith(arguments)
	}
	for _, arguments := range []string{`{"n":1}`, `{"n":2}`, `{"n":3}`} {
		s.must(s.desk().Approve(s.waitingWith(arguments).ID))
	}
	a.expectAnswer(last, "allow")
	a.expect("read", `{}`, "allow")
	s.same([]int{s.calls(), len(a.answers)}, []int{3, 0})
	a.expect("refund", `{"n":2}`, "allow") // the approval is there for a retry
}

func TestACancellationOvertakesTheRulingThatReleasesItsCall(t *testing.T) {
	s := holdingSite(t)
	reached, goOn := make(chan struct{}), make(chan struct{})
	var hasPaused atomic.Bool
	s.intercept = func(statement string, run func() error) error {
		if strings.HasPrefix(statement, "INSERT INTO spent_grants") && !hasPaused.Swap(true) {
			close(reached)
			<-goOn
		}
		return run()
	}
	a := s.start()
	id := a.begin("launch", `{}`)
	s.must(s.desk().Approve(s.waitingWith(`{}`).ID))
	<-reached
	a.cancel(id)
	a.ask("ping", `{}`)
	close(goOn)
	s.eventually("the call is recorded as not sent", func() bool {
		entries := s.entries()
		return entries[len(entries)-1].Outcome == "not_sent"
	})
	s.same([]int{s.calls(), len(s.arrived(mcp.Cancelled)), len(a.answers)}, []int{0, 0, 0})
	a.expect("launch", `{}`, "allow") // its receipt is not spent
}

func TestProgressRisesFromTheGatesToTheServers(t *testing.T) {
	s := holdingSite(t)
	a := s.start()
	a.begin("refund", `{"do":"hang"},"_meta":{"progressToken":"p"}`)
	progress := func() string {
		line := a.next()
		s.same([]string{member(line, "method"), member(line, "params", "progressToken")}, []string{mcp.Progress, "p"})
		return member(line, "params", "progress")
	}
	s.same([]string{progress(), progress()}, []string{"0.000000", "0.000001"})
	s.must(s.desk().Approve(s.waitingWith(`{"do":"hang"}`).ID))
	s.eventually("it is forwarded", func() bool { return s.calls() == 1 })
	for _, step := range []string{"0", "50"} {
		a.makeServerSay(`{"method":"notifications/progress","params":{"progressToken":"p","progress":` + step + `}}`)
	}
	got := progress()
	for strings.HasPrefix(got, "0.0") {
		got = progress()
	}
	s.same(got, "50")
}

func TestAHoldEndsWithTheAgentOrTheGate(t *testing.T) {
	for name, end := range map[string]func(*agent){
		"the input ends":  func(a *agent) { a.in.Close() },
		"a signal":        func(a *agent) { a.stop() },
		"the gate closes": func(a *agent) { a.gate.Close() },
		"the server ends": func(a *agent) { a.send(`{"method":"test/say","params":{"arguments":{"do":"die"}}}`) },
	} {
		t.Run(name, func(t *testing.T) {
			a := holdingSite(t).start()
			id := a.begin("refund", `{}`)
			a.expect("read", `{}`, "allow")
			end(a)
			a.expectAnswer(id, "approval_required")
		})
	}
}

func TestAHeldRetryGetsTheResultOfTheCallThatRuns(t *testing.T) {
	const arguments = `{"do":"hang"}`
	for ending, want := range map[string]string{`"result":{"content":[]}`: "replay", `"error":{"code":1,"message":"no"}`: "reconcile_before_retry"} {
		s := holdingSite(t)
		agents := []*agent{s.start(), s.start()}
		for _, a := range agents {
			a.begin("refund", arguments)
		}
		s.awaitEntries(2)
		s.must(s.desk().Approve(s.waitingWith(arguments).ID))
		s.awaitEntries(5)
		s.eventually("one runs", func() bool { return s.calls() == 1 })
		var outcomes []string
		for _, a := range agents {
			a.expect("refund", arguments, "reconcile_before_retry") // this one was never held
		}
		// Only the gate that has forwarded the call takes this for an answer.
		for _, a := range agents {
			a.makeServerSay(`{"id":1,` + ending + `}`)
		}
		for _, a := range agents {
			outcomes = append(outcomes, outcome(a.next()))
		}
		if !slices.Contains(outcomes, want) || s.calls() != 1 {
			t.Errorf("after %s: %v, and %d runs", ending, outcomes, s.calls())
		}
	}
}

func TestHeldCallsShareOneQuery(t *testing.T) {
	s := holdingSite(t)
	var queries atomic.Int64
	s.intercept = func(statement string, run func() error) error {
		if strings.Contains(statement, "revision > $1") {
			queries.Add(1)
		}
		return run()
	}
	a, started := s.start(), time.Now()
	const held = 300
	for n := range held {
		a.begin("refund", fmt.Sprintf(`{"n":%d}`, n))
	}
	a.expect("read", `{}`, "allow")
	a.deny("refund", `{"n":7}`)
	a.expectAnswer(8, "approval_denied")
	if got, most := queries.Load(), 1+int64(time.Since(started)/(200*time.Millisecond)); got == 0 || got > most {
		t.Errorf("the database was asked %d times, where %d would do", got, most)
	}
}

// hold sends a call, and returns once it is held. The function that it gives waits for the answer.
func (w *web) hold(ctx context.Context, body string, headers ...string) (answer func() string) {
	w.Helper()
	response, err := w.begin(ctx, http.MethodPost, body, headers...)
	w.must(err)
	w.Cleanup(func() { response.Body.Close() })
	events := bufio.NewReader(response.Body)
	_, _ = events.ReadString('\n')
	first, _ := events.ReadString('\n')
	w.same(member(strings.TrimPrefix(first, "data: "), "params", "progressToken"), "7")
	return func() string {
		rest, _ := io.ReadAll(events)
		return outcome(string(rest[strings.LastIndex(string(rest), "data: ")+len("data: "):]))
	}
}

func TestACallIsHeldOverHTTP(t *testing.T) {
	s := holdingSite(t)
	w := s.listen(Service{TaskContext: []byte(aTask), MaxInFlight: 8})
	session := w.session()
	inSession := func(id int) string {
		return callText(id, "refund", fmt.Sprintf(`{"n":%d},"_meta":{"progressToken":7}`, id))
	}
	awaitHeld := func(count string) {
		s.eventually(count+" are held", func() bool { return w.metric("cloakpipe_held_calls") == count })
	}

	// An agent that hangs up gets no answer, so its call must not run, in a session or without one.
	gone, hangUp := context.WithCancel(t.Context())
	w.hold(gone, modernCall("refund", `{"n":1}`))
	w.hold(gone, inSession(2), session...)
	awaitHeld("2")
	hangUp()
	awaitHeld("0")
	w.hold(t.Context(), inSession(3), session...)
	w.same(w.post(`{"method":"notifications/cancelled","params":{"requestId":3}}`, session...), "202")
	awaitHeld("0")

	stateless, own := w.hold(t.Context(), modernCall("refund", `{"n":4}`)), w.hold(t.Context(), inSession(5), session...)
	for n := range 5 {
		s.must(s.desk().Approve(s.waitingWith(fmt.Sprintf(`{"n":%d}`, n+1)).ID))
	}
	s.same([]any{stateless(), own(), s.calls()}, []any{"allow", "allow", 2})

	// Half of the requests in flight are kept for other calls, and a gate that stops waits for no person.
	var answers []func() string
	for n := range 4 {
		answers = append(answers, w.hold(t.Context(), modernCall("refund", fmt.Sprintf(`{"n":%d}`, 10+n))))
	}
	s.same([]string{w.post(modernCall("refund", `{"n":20}`)), w.post(modernCall("read", `{}`))}, []string{"approval_required", "allow"})
	w.stop()
	for _, answer := range answers {
		s.same(answer(), "approval_required")
	}
}

func TestAHoldEndsWithItsTaskToken(t *testing.T) {
	s := holdingSite(t)
	w := s.listen(Service{TaskKey: s.ApproverKeys[0]})
	token, err := tasktoken.Sign(s.approver, "demo", jsonval.Object{"taskId": "t-1"}, time.Now().Add(3*time.Second))
	s.must(err)
	s.same(w.post(callText(1, "refund", `{}`), tasktoken.Header, token, "Accept", "application/json"), "approval_required")
}

func TestADenialOutlastsTheNeedForApproval(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		s.write("m.yaml", "release: demo\nversion: v\ntools:\n  pay: { effect: write, args: { n: { type: number }, do: { type: string } }, limits: [{ max: 1, per: task, then: approve }] }\n")
		unheld := s.start()
		s.ApprovalWait = hour
		a := s.start()
		a.expect("pay", `{"do":"error"}`, "error")
		held := a.begin("pay", `{"n":1}`)
		waiting := s.waitingWith(`{"n":1}`)
		unheld.expect("pay", `{"n":2}`, "approval_required")
		s.must(s.desk().Reconcile(string(s.entries()[0].OperationID), false)) // which gives the limit back

		s.must(s.desk().Deny(waiting.ID, "No."))
		s.same(member(a.expectAnswer(held, "approval_denied"), "error", "data", "hint"), "No.")
		a.expect("pay", `{"n":1}`, "approval_denied")
		untrusted, err := operator.SpeltOut(a.approvalOf("pay", `{"n":1}`), ledger.Entry{}).Sign(keys.Generate(), 0, "")
		s.must(errors.Join(err, untrusted.StoreIn(s.store())))
		a.expect("pay", `{"n":1}`, "approval_denied")

		unheld.expect("pay", `{"n":2}`, "allow")
		left, err := s.store().Waiting()
		s.same([]any{len(left), err}, []any{0, nil})
		a.approve("pay", `{"n":1}`, 0, minute)
		a.expect("pay", `{"n":1}`, "allow")
	})
}
