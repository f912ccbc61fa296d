package gate

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// database is the gates', as someone with SQL has it.
func (s *site) database() *sql.DB {
	driver, address := "sqlite", s.DB+"?_pragma=busy_timeout(30000)"
	if store.IsPostgres(s.DB) {
		driver, address = "pgx", s.DB
	}
	db, err := sql.Open(driver, address)
	s.must(err)
	s.Cleanup(func() { db.Close() })
	return db
}

func (s *site) exec(db *sql.DB, statement string, args ...any) {
	s.Helper()
	_, err := db.Exec(statement, args...)
	s.must(err)
}

func (s *site) ciphertexts() (all [][]byte) {
	db := s.database()
	defer db.Close()
	rows, err := db.Query(`SELECT encrypted FROM waiting_arguments`)
	s.must(err)
	defer rows.Close()
	for rows.Next() {
		all = append(all, nil)
		s.must(rows.Scan(&all[len(all)-1]))
	}
	s.must(rows.Err())
	return all
}

func (s *site) listedFor(key *keys.Private) []operator.WaitingCall {
	s.Helper()
	all, err := operator.Desk{Store: s.store(), Key: key}.Waiting(0)
	s.must(err)
	return all
}

// fileBytes are those of the SQLite database and its log. They are read by another process, since closing a file drops this one's locks on it.
func (s *site) fileBytes() []byte {
	paths, _ := filepath.Glob(s.DB + "*")
	all, err := exec.Command("cat", paths...).Output()
	s.must(err)
	return all
}

func TestWhatAnApproverSees(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		s.write("m.yaml", strings.Replace(testManifest, "max_len: 100000", "max_len: 2000000", 1))
		second := keys.Generate()
		s.must(second.Save(s.path("second.key")))
		s.ApproverKeys = append(s.ApproverKeys, s.path("second.key"))
		a := s.start()
		for _, step := range []func(*agent){onlyApproversReadArguments, changedArgumentsAreNeverShown, largeArgumentsAreSaidToBeSo, oneOfTwoApproversWins} {
			step(a)
			for _, call := range s.listedFor(nil) {
				s.must(s.desk().Deny(call.ID, ""))
			}
			s.same(len(s.ciphertexts()), 0)
		}
	})
}

func onlyApproversReadArguments(a *agent) {
	const arguments = `{"n":100.000000000000001,"s":"private"}`
	a.expect("refund", arguments, "approval_required")
	second, err := keys.ReadPrivate(a.path("second.key"))
	a.must(err)
	for key, want := range map[*keys.Private][]any{
		a.approver: {operator.Verified, arguments}, second: {operator.Verified, arguments}, keys.Generate(): {operator.OtherKey, ""}, nil: {operator.NoKey, ""},
	} {
		call := a.listedFor(key)[0]
		a.same([]any{call.Access, string(call.Arguments)}, want)
		a.same([]string{string(call.Shown), call.ReleaseName, call.Grounds[0].Source[:7]}, []string{`{"n":100.000000000000001}`, "demo", "refund:"})
	}
	a.same(strings.Contains(a.logged(), "private") || !store.IsPostgres(a.DB) && bytes.Contains(a.fileBytes(), []byte("private")), false)

	// A retry that is spelt otherwise is the same call, and no sign of a change to the database.
	for _, spelling := range []string{`{"n":50,"s":"é"}`, `{"s":"\u00e9","n":5.0e1}`} {
		a.expect("refund", spelling, "approval_required")
		a.same([]any{len(a.listedFor(nil)), a.listedFor(a.approver)[1].Access}, []any{2, operator.Verified})
	}
}

func changedArgumentsAreNeverShown(a *agent) {
	recipients, err := keys.NewRecipients([]keys.Public{a.approver.Public})
	a.must(err)
	encrypt := func(text string) []byte {
		encrypted, err := recipients.Encrypt([]byte(text))
		a.must(err)
		return encrypted
	}
	const setArguments = `UPDATE waiting_arguments SET encrypted = $1`
	db := a.database()
	for n, change := range []func(genuine []byte){
		func([]byte) { a.exec(db, setArguments, encrypt(`{"n":0,"s":"harmless"}`)) },
		func([]byte) { a.exec(db, setArguments, encrypt(`{"n":1.000000000000000001,"s":"all"}`)) },
		func([]byte) { a.exec(db, setArguments, encrypt(`[]`)) },
		func(genuine []byte) { a.exec(db, setArguments, genuine[:len(genuine)-1]) },
		func(genuine []byte) {
			a.exec(db, setArguments, append(genuine[:len(genuine)-1], ^genuine[len(genuine)-1]))
		},
		func([]byte) { a.exec(db, `DELETE FROM waiting_arguments`) },
		func([]byte) { a.exec(db, `UPDATE approvals SET shown = $1 WHERE waits = 1`, []byte(`{"n":1}`)) },
		func([]byte) { a.exec(db, `UPDATE approvals SET tool = $1 WHERE waits = 1`, []byte("read")) },
	} {
		a.expect("refund", fmt.Sprintf(`{"n":%d,"s":"all"}`, n), "approval_required")
		change(a.ciphertexts()[0])
		call := a.listedFor(a.approver)[0]
		a.same([]any{n, call.Access, string(call.Arguments), string(call.Shown)}, []any{n, operator.Mismatch, "", "{}"})
		_, err := operator.FindToApprove(a.store(), operator.Query{Digits: call.Fingerprint[len("sha256:"):]}, a.approver)
		a.same([]bool{errors.As(err, new(operator.Refusal)), errors.As(a.desk().Approve(call.ID), new(operator.Refusal))}, []bool{true, true})
		a.must(a.desk().Deny(call.ID, ""))
	}
}

func largeArgumentsAreSaidToBeSo(a *agent) {
	ofSize := func(size int) string { return `{"n":1,"s":"` + strings.Repeat("x", size-len(`{"n":1,"s":""}`)) + `"}` }
	a.expect("refund", ofSize(approval.MaxArgumentBytes), "approval_required")
	a.expect("refund", ofSize(approval.MaxArgumentBytes+1), "approval_required")
	calls := a.listedFor(a.approver)
	a.same([]any{calls[0].Access, len(calls[0].Arguments)}, []any{operator.Verified, approval.MaxArgumentBytes})
	a.same([]any{calls[1].Access, len(calls[1].Arguments), string(calls[1].Shown), len(a.ciphertexts())}, []any{operator.TooLarge, 0, `{"n":1}`, 1})
}

func oneOfTwoApproversWins(a *agent) {
	a.expect("launch", `{}`, "approval_required")
	id, desk, before := a.waitingWith(`{}`).ID, a.desk(), len(a.entries())
	var approving, denying error
	var people sync.WaitGroup
	people.Go(func() { approving = desk.Approve(id) })
	people.Go(func() { denying = desk.Deny(id, "") })
	people.Wait()
	a.same([]any{approving == nil, strings.Contains(fmt.Sprint(approving, denying), "someone else was first"), len(a.entries())}, []any{denying != nil, true, before + 1})
	a.expect("launch", `{}`, map[bool]string{true: "allow", false: "approval_denied"}[approving == nil])
}

func TestArgumentsAreDroppedOnceDecidedOrADayOld(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		a := s.start()
		const calls = 60
		for n := range calls { // of many sizes, so that rows move between pages
			a.begin("refund", fmt.Sprintf(`{"n":%d,"s":"%s"}`, n, strings.Repeat("x", n*n)))
		}
		for range calls {
			s.same(outcome(a.next()), "approval_required")
		}
		kept := s.ciphertexts()
		// Without the wrapped key in its header, nobody can read what may be left of a message.
		inFile := func() (count int) {
			content := s.fileBytes()
			for _, encrypted := range kept {
				if bytes.Contains(content, bytes.Split(encrypted, []byte("\n"))[2]) {
					count++
				}
			}
			return count
		}
		expectLeft := func(count int) {
			s.Helper()
			s.eventually(fmt.Sprint(count, " are left"), func() bool { return len(s.ciphertexts()) == count && (store.IsPostgres(s.DB) || inFile() == count) })
		}
		expectLeft(calls)
		desk := s.desk()
		for i, call := range s.listedFor(s.approver)[:calls/2] {
			switch i % 3 {
			case 0:
				s.must(desk.Approve(call.ID))
			case 1:
				s.must(desk.Deny(call.ID, ""))
			default:
				a.approve("refund", string(call.Arguments), 0, minute)
				a.expect("refund", string(call.Arguments), "allow")
			}
		}
		expectLeft(calls / 2)

		s.exec(s.database(), `UPDATE approvals SET asked_at = $1`, time.Now().Add(-25*hour).UnixMicro())
		s.same(len(s.listedFor(s.approver)), 0)
		s.start() // a gate tidies as it starts
		expectLeft(0)
	})
}
