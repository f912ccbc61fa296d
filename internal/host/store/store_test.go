package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

const all = Operations | Counters | Ledger

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(location string) Locations {
	return Locations{Operations: location, Counters: location, Ledger: location}
}

func open(t testing.TB, location string, key *keys.Private) *Store {
	t.Helper()
	s, err := Open(at(location), Options{Create: true})
	must(t, err)
	s.key = key
	t.Cleanup(func() { s.Close() })
	return s
}

// onEachEngine gives a test the location of an empty database.
func onEachEngine(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a b?#%41.db")) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, postgres.Start(t).URL) })
}

func execBeside(t *testing.T, location, statement string) {
	d, err := connect(location, true)
	must(t, err)
	must(t, errors.Join(d.exec(statement), d.close()))
}

func TestGatesStartTogetherAndKeepOneChain(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		key := keys.Generate()
		var gates sync.WaitGroup
		for range 6 {
			gates.Go(func() {
				s, err := Open(at(location), Options{Create: true})
				if err != nil {
					t.Error(err)
					return
				}
				for err = s.ClaimLedger(key, false); err == nil; {
					var count int64
					err = s.Do(all, func(tx *Tx) {
						count = tx.Count("n", time.Hour)
						if count < 100 {
							tx.Increment("n")
							tx.Append(ledger.Entry{Tool: "\x00é\u2028"})
						}
					})
					if count == 100 {
						break
					}
				}
				err = errors.Join(err, s.Close())
				if err != nil {
					t.Error(err)
				}
			})
		}
		gates.Wait()
		expectChain(t, open(t, location, key), key, 100)
	})
}

func TestNothingIsHandedOverPastAnotherGateOrARollback(t *testing.T) {
	location, key, random := filepath.Join(t.TempDir(), "gate.db"), keys.Generate(), rand.New(rand.NewPCG(1, 2))
	gates, committed := []*Store{open(t, location, key), open(t, location, key)}, int64(0)
	for range 200 {
		fails, adds := random.IntN(4) == 0, random.Int64N(3)
		err := gates[random.IntN(4)/3].Do(all, func(tx *Tx) {
			if got := tx.Count("n", time.Hour); got != committed {
				t.Errorf("%d are counted, not %d", got, committed)
			}
			for range adds {
				tx.Increment("n")
				tx.Append(ledger.Entry{})
			}
			if fails {
				tx.exec(Ledger, "nonsense")
			}
		})
		if !fails {
			must(t, err)
			committed += adds
		}
	}
	expectChain(t, gates[0], key, committed)
}

func TestOnlyOurOwnFormatsAreOpened(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		refused := func(why string) {
			t.Helper()
			before, _ := os.ReadFile(location)
			_, err := Open(at(location), Options{Create: true})
			if after, _ := os.ReadFile(location); err == nil || !strings.Contains(err.Error(), why) || !bytes.Equal(before, after) {
				t.Error(err)
			}
		}
		execBeside(t, location, "CREATE TABLE orders (id INTEGER)")
		refused("not one of cloakpipe's")
		execBeside(t, location, "DROP TABLE orders")
		must(t, open(t, location, nil).Close())
		execBeside(t, location, "UPDATE cloakpipe_schema SET version = version + 1")
		refused("a newer release")
	})
}

func TestCountersAgreeWithAListOfCalls(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		s, round := open(t, location, nil), 0
		proptest.CheckSlow(t, func(rt *rapid.T) {
			round++
			name, now, calls := string(rune(round)), time.Unix(1e9, 0), []time.Time{}
			steps := rapid.SliceOfN(rapid.SampledFrom([]time.Duration{0, time.Second, time.Hour - time.Second, time.Hour, 23 * time.Hour}), 1, 6).Draw(rt, "steps")
			for _, step := range steps {
				now = now.Add(step)
				for _, window := range []time.Duration{time.Hour, LongestWindow} {
					var got, want int64
					var refunded []time.Time
					if i := rapid.IntRange(-3, len(calls)-1).Draw(rt, "refund"); i >= 0 {
						refunded = append(refunded, calls[i])
						calls = slices.Delete(calls, i, i+1)
					}
					for _, call := range calls {
						if now.Sub(call) <= window {
							want++
						}
					}
					must(t, s.Do(Counters, func(tx *Tx) {
						tx.Now = now
						tx.Count(name, window) // so that the refund meets a total that is kept
						for _, call := range refunded {
							tx.Decrement(name, call.Unix())
						}
						got = tx.Count(name, window)
						tx.Increment(name)
					}))
					calls = append(calls, now)
					if got != want {
						rt.Fatalf("%d calls in %s, not %d", got, window, want)
					}
				}
			}
		})
	})
}

func TestLeasesAndPruning(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		s := open(t, location, keys.Generate())
		must(t, s.Do(all, func(tx *Tx) {
			now := tx.Now
			tx.Now = now.Add(-Lease - time.Second)
			for _, id := range []string{"dead", "done", "held"} {
				tx.Begin(Operation{ID: id, Attempt: "a", ArgumentsHash: []byte{0}})
			}
			tx.Conclude(Operation{ID: "done", State: Done, ArgumentsHash: []byte{0}}, ledger.Outcome)
			tx.Now = now
			tx.Renew("held", "a")
			tx.Renew("dead", "b")
		}))
		states := func(want string) {
			t.Helper()
			listed, err := s.Operations()
			got := map[string]State{}
			for _, op := range listed {
				got[op.ID] = op.State
			}
			must(t, err)
			if string(got["dead"]+" "+got["done"]+" "+got["held"]) != want {
				t.Error(got)
			}
		}
		states("unknown done in_flight")
		must(t, s.Do(all, (*Tx).ConcludeLapsed))
		var last string
		must(t, s.EachEntry(func(line string) error { last = line; return nil }))
		early, _ := s.Prune(time.Now().Add(-time.Hour))
		pruned, err := s.Prune(time.Now().Add(time.Hour))
		must(t, err)
		if early != 0 || pruned != 1 || !strings.Contains(last, `"outcome":"unknown"`) {
			t.Error(early, pruned, last)
		}
		states("unknown  in_flight")
	})
}

func TestOnlyADenialOutlastsADay(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		s := open(t, location, nil)
		must(t, s.Do(all, func(tx *Tx) {
			for task, age := range map[string]time.Duration{"new\x00": 0, "old": 25 * time.Hour, "denied": 25 * time.Hour} {
				a := tx.Approval(approval.Call{Fingerprint: "f", TaskID: task})
				a.Ask(tx.Now.Add(-age), []string{"\x00"}, []byte("{}"))
				if task == "denied" {
					a.Deny(a.AskedAt)
				}
				tx.PutApproval(a)
			}
			tx.ForgetStaleApprovals()
		}))
		waiting, _ := s.Waiting()
		known, err := s.ApprovalsStartingWith("f")
		must(t, err)
		if len(waiting) != 1 || len(known) != 2 || known[0].TaskID != "denied" || known[0].Shown != nil {
			t.Error(waiting, known)
		}
	})
}

func TestAKeyVouchesOnlyForThoseThatItFollowed(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		first, second, intruder := keys.Generate(), keys.Generate(), keys.Generate()
		must(t, open(t, location, first).ClaimLedger(first, false))
		s := open(t, location, second)
		must(t, s.ClaimLedger(second, true))
		vouched := func() int {
			signers, err := s.Signers()
			must(t, err)
			return len(signers.VouchedBy(second.Public))
		}
		before := vouched()
		execBeside(t, location, "UPDATE signers SET public_key = '"+intruder.Hex+"' WHERE turn = 0")
		if after := vouched(); before != 2 || after != 1 {
			t.Error(before, after)
		}
	})
}

func TestOneBadJobFailsAloneAndABusyDatabaseOnlyInTime(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		s := open(t, location, keys.Generate())
		other, err := connect(location, false)
		must(t, err)
		must(t, other.begin())
		entry := func(tx *Tx) { tx.Append(ledger.Entry{}) }
		good, bad := s.Submit(all, BusyTimeout, entry), s.Submit(all, BusyTimeout, func(tx *Tx) { tx.exec(Ledger, "nonsense") })
		if err := s.Submit(all, 0, entry).Wait(); !errors.Is(err, errBusy) {
			t.Error(err)
		}
		must(t, other.close())
		if good.Wait() != nil || bad.Wait() == nil {
			t.Error(good.Wait(), bad.Wait())
		}
	})
}

func TestSQLiteCommitsReachTheDisk(t *testing.T) {
	d := open(t, filepath.Join(t.TempDir(), "gate.db"), nil).holder(Ledger)
	var mode string
	var level sql.NullInt64
	must(t, errors.Join(d.read("PRAGMA journal_mode", nil, into(&mode)), d.read("PRAGMA synchronous", nil, into(&level))))
	if mode != "wal" || level.Int64 != 2 {
		t.Error(mode, level)
	}
}

func TestPostgreSQLURLs(t *testing.T) {
	address := postgres.Start(t).URL
	open(t, strings.Replace(address, "postgres:", "postgresql:", 1), nil)
	for location, want := range map[string]string{
		address + "&synchronous_commit=false":                                "durable",
		strings.Replace(address, "@", "x@", 1):                               "authentication failed",
		strings.Replace(address, "gate:", "gate:1/", 1):                      "%XX",
		"host=127.0.0.1 dbname=gate":                                         "postgres://",
		strings.Replace(address, "?", "&password="+postgres.Password+"?", 1): "cannot be read",
		"host=127.0.0.1 password=" + postgres.Password:                       "postgres://",
		strings.Replace(address, "sslmode=disable", "sslmode=perhaps", 1):    "cannot be read",
	} {
		if _, err := Open(at(location), Options{Create: true}); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), postgres.Password) {
			t.Errorf("want %s: %v", want, err)
		}
	}
}

func TestOperationsAreNotLeftBehind(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		keyWith := func(operations string) error {
			s, err := Open(Locations{Operations: operations, Ledger: location}, Options{Create: true})
			must(t, err)
			defer s.Close()
			_, err = s.OperationKey()
			return err
		}
		inUse, fresh := filepath.Join(t.TempDir(), "a.db"), filepath.Join(t.TempDir(), "b.db")
		must(t, keyWith(inUse))
		must(t, open(t, location, nil).Do(Operations, func(tx *Tx) { tx.Begin(Operation{ID: "op-1", ArgumentsHash: []byte{0}}) }))
		must(t, keyWith(inUse))
		if err := keyWith(fresh); err == nil || !strings.Contains(err.Error(), "would run again") {
			t.Error(err)
		}
	})
}
