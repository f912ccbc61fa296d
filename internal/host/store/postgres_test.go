package store

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
)

// settingOf is a setting's value where the store writes.
func settingOf(t *testing.T, s *Store, name string) (value string) {
	t.Helper()
	must(t, s.Do(Ledger, func(tx *Tx) { tx.query(Ledger, into(&value), `SELECT current_setting($1)`, name) }))
	return value
}

func expectChain(t *testing.T, s *Store, key *keys.Private, count int64) {
	t.Helper()
	span, err := ledger.Verify([]ledger.Lines{s.EachEntry}, []keys.Public{key.Public}, "")
	must(t, err)
	if span.To.Count != count {
		t.Errorf("the ledger has %d entries, not %d", span.To.Count, count)
	}
}

func TestGatesWorkBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server, key := postgres.Start(t), keys.Generate()
	for _, mode := range []string{"session", "transaction"} {
		execBeside(t, server.URL, `CREATE SCHEMA "it's \ `+mode+`"`)
		pooled := server.Pooled(t, mode)
		schema := "&search_path=%22it's%20%5C%20" + mode + "%22"
		// The second round gets the connections that the first has used.
		for range 2 {
			var gates sync.WaitGroup
			for range 4 {
				gates.Go(func() {
					s, err := Open(at(pooled+schema), Options{Create: true})
					if err != nil {
						t.Error(err)
						return
					}
					err = s.ClaimLedger(key, false)
					for range 20 {
						err = errors.Join(err, s.Do(all, func(tx *Tx) { tx.Append(ledger.Entry{Tool: "é"}) }))
					}
					err = errors.Join(err, s.Close())
					if err != nil {
						t.Errorf("%s mode: %v", mode, err)
					}
				})
			}
			gates.Wait()
		}
		s := open(t, pooled+schema, key)
		expectChain(t, s, key, 160)
		expectChain(t, open(t, server.URL+schema, key), key, 160)
		if got := settingOf(t, s, "lock_timeout") + " " + settingOf(t, s, "idle_in_transaction_session_timeout"); got != "500ms 5s" {
			t.Errorf("%s mode: the timeouts are %s", mode, got)
		}
		// No other client of the pool inherits the schema.
		expectChain(t, open(t, pooled, key), key, 0)
	}
	if _, err := Open(at(server.Pooled(t, "statement")), Options{}); err == nil || !strings.Contains(err.Error(), "statement pooling mode") {
		t.Error(err)
	}
}

func TestCommitsAreNeverMadeLessDurable(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	for _, c := range []struct{ configured, query, want string }{
		{"remote_apply", "", "remote_apply"}, {"off", "", "on"}, {"off", "&synchronous_commit=remote_write", "remote_write"},
	} {
		execBeside(t, server.URL, "ALTER DATABASE postgres SET synchronous_commit = "+c.configured)
		s := open(t, server.URL+c.query, nil)
		if got := settingOf(t, s, "synchronous_commit"); got != c.want || s.Warnings() != nil {
			t.Errorf("%v: %s, with the warnings %q", c, got, s.Warnings())
		}
	}
	for _, query := range []string{"&synchronous_commit=off", "&Synchronous_Commit=0"} {
		if _, err := Open(at(server.URL+query), Options{}); err == nil || !strings.Contains(err.Error(), "synchronous_commit off") {
			t.Errorf("%s: %v", query, err)
		}
	}
	execBeside(t, server.URL, "ALTER SYSTEM SET fsync = off")
	server.Crash()
	server.Resume()
	if warnings := open(t, server.URL, nil).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "fsync off") || strings.Contains(warnings[0], postgres.Password) {
		t.Error(warnings)
	}
}

func TestEntriesVerifyInEveryEncodingThatIsAccepted(t *testing.T) {
	t.Parallel()
	const text = "é送信\u0081\U0001F600"
	server, key := postgres.Start(t), keys.Generate()
	execBeside(t, server.URL, "ALTER DATABASE postgres SET client_encoding = LATIN1")
	if got := settingOf(t, open(t, server.URL+"&client_encoding=SJIS", key), "client_encoding"); got != "UTF8" {
		t.Error(got)
	}
	for _, encoding := range []string{"UTF8", "LATIN1", "WIN1252", "SQL_ASCII"} {
		s := open(t, server.NewDatabase("in_"+encoding, encoding), key)
		entry := ledger.Entry{Tool: text, TaskID: text}
		var stored *Operation
		must(t, s.Do(all, func(tx *Tx) {
			tx.Append(entry)
			tx.Begin(Operation{ID: "op-1", Tool: text, Call: Call{Entry: entry}, ArgumentsHash: []byte{1}})
			stored = tx.Operation("op-1")
		}))
		expectChain(t, s, key, 1)
		if stored.Tool != text || stored.Call.TaskID != text {
			t.Errorf("%s: %+v", encoding, stored)
		}
	}
	if _, err := Open(at(server.NewDatabase("japanese", "EUC_JP")), Options{Create: true}); err == nil || !strings.Contains(err.Error(), "ENCODING 'UTF8'") {
		t.Error(err)
	}
}

// A job runs again only if its batch is known not to be committed. Here the commit is in the pipeline of a write that seems to fail.
func TestABatchThatMayBeCommittedIsNotRunAgain(t *testing.T) {
	t.Parallel()
	server, key, fault := postgres.Start(t), keys.Generate(), errors.New("a fault")
	for schema, failsAfter := range map[string]bool{"refused": false, "lost": true} {
		hasFailed := false
		s, err := Open(at(server.NewSchema(schema)), Options{Create: true, Intercept: func(statement string, run func() error) error {
			if hasFailed || !strings.HasPrefix(statement, "INSERT INTO ledger") {
				return run()
			}
			hasFailed = true
			if failsAfter {
				return errors.Join(run(), fault)
			}
			return fault
		}})
		must(t, err)
		defer s.Close()
		must(t, s.ClaimLedger(key, false))
		entry := func(tx *Tx) { tx.Append(ledger.Entry{}) }
		for _, w := range inOneBatch(s, Wants{}, entry, entry, entry) {
			if err := w.Wait(); (err != nil) != failsAfter {
				t.Errorf("%s: %v", schema, err)
			}
		}
		expectChain(t, s, key, 3)
	}
}

// inOneBatch submits jobs while the store is busy with another.
func inOneBatch(s *Store, wants Wants, jobs ...func(*Tx)) (batch []*Work) {
	isRunning, isQueued := make(chan struct{}), make(chan struct{})
	defer close(isQueued)
	s.Submit(all, BusyTimeout, func(*Tx) {
		close(isRunning)
		<-isQueued
	})
	<-isRunning
	for _, job := range jobs {
		batch = append(batch, s.SubmitWanting(wants, all, BusyTimeout, job))
	}
	return batch
}

func TestAConnectionThatIsReadOnlyIsReplaced(t *testing.T) {
	t.Parallel()
	s := open(t, postgres.Start(t).URL, keys.Generate())
	appendEntry := func() error { return s.Do(Ledger, func(tx *Tx) { tx.Append(ledger.Entry{}) }) }
	must(t, s.Do(Ledger, func(tx *Tx) { tx.exec(Ledger, `SET default_transaction_read_only = on`) })) // as a standby has it
	if err := appendEntry(); err != nil && !strings.Contains(err.Error(), "read-only") {
		t.Error(err)
	}
	must(t, appendEntry())
}
