package store

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

func TestSearchesAgreeWithReadingEveryEntry(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		s, random := open(t, location, keys.Generate()), rand.New(rand.NewPCG(1, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		moment := func() time.Time { return start.Add(time.Duration(random.IntN(2600)) * time.Minute) }
		must(t, s.Do(Ledger, func(tx *Tx) {
			for i := range 2*blockSize + 100 {
				tx.Append(ledger.Entry{
					Time:  ledger.Timestamp(start.Add(time.Duration(i+random.IntN(200)) * time.Minute)), // gates' clocks differ
					Event: pick(ledger.Call, ledger.Call, ledger.Outcome), Decision: pick("allow", "deny", "require_approval"), ReleaseName: pick("a", "b"),
					TaskID: ledger.Optional(pick("", "t1", "t2", "t\x00")), Tool: ledger.Optional(pick("read", "pay")), Reason: pick("ok", "limit_exceeded"),
				})
			}
		}))
		var every []ledger.Entry
		must(t, s.EachMatch(ledger.Filter{}, func(entry ledger.Entry, _ string) error {
			every = append(every, entry)
			return nil
		}))
		seqs := func(entries []ledger.Entry, keep func(*ledger.Entry) bool) (kept []int64) {
			for _, entry := range entries {
				if keep == nil || keep(&entry) {
					kept = append(kept, entry.Seq)
				}
			}
			return kept
		}
		for round := range 12 {
			if round%4 == 3 { // the index grows from nothing to all whole blocks
				_, err := s.ExtendIndex()
				must(t, err)
			}
			f := ledger.Filter{Release: pick("", "a"), Task: pick("", "t1", "t\x00"), Tool: pick("", "pay"), Reason: pick("", "", "ok"), Since: moment().Add(-20 * time.Hour)}
			f.Until = f.Since.Add(30 * time.Hour)
			before, limit := []int64{math.MaxInt64, blockSize, 1500}[round%3], 1+random.IntN(400)
			want := seqs(every, func(e *ledger.Entry) bool { return f.Matches(e) && e.Seq < before })
			slices.Reverse(want)
			latest, err := s.Latest(f, before, limit)
			must(t, err)
			if got := seqs(latest, nil); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Errorf("%+v before %d: got %v, want the first %d of %v", f, before, got, limit, want)
			}

			periods, err := s.CountCalls(f, f.Since.Truncate(5*time.Hour), 5*time.Hour)
			must(t, err)
			for _, p := range periods {
				count := func(decision string) int {
					return len(seqs(every, func(e *ledger.Entry) bool {
						return f.Matches(e) && e.IsCall() && e.Decision == decision && e.At().Truncate(5*time.Hour).Equal(p.Start)
					}))
				}
				if want := (Period{Start: p.Start, Allowed: count("allow"), Refused: count("deny"), AskedApproval: count("require_approval")}); p != want {
					t.Errorf("%+v: got %+v, want %+v", f, p, want)
				}
			}

			moments := []TaskMoment{{"t1", moment()}, {"t1", moment()}, {"t\x00", moment()}, {"none", moment()}, {"", moment()}}
			pasts, err := s.Pasts(moments, 3)
			must(t, err)
			for i, m := range moments {
				want := seqs(every, func(e *ledger.Entry) bool {
					return m.TaskID != "" && string(e.TaskID) == m.TaskID && e.IsCall() && e.Decision != "require_approval" && e.At().Before(m.At)
				})
				if got := seqs(pasts[i].Last, nil); pasts[i].Calls != len(want) || !slices.Equal(got, want[max(0, len(want)-3):]) {
					t.Errorf("%+v: got %d calls that end in %v, want %v", m, pasts[i].Calls, got, want)
				}
			}
		}
	})
}
