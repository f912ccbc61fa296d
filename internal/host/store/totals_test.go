package store

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
)

var aTask = NewTask([]byte("secret"), "enforce", "r", "t")

func TestAWindowIsNeverTooShortAndHardlyTooLong(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		type call struct {
			at     time.Time
			amount *big.Rat
			charge Charge
		}
		var calls []call
		since := func(start time.Time) *big.Rat {
			sum := new(big.Rat)
			for _, c := range calls {
				if !c.at.Before(start) {
					sum.Add(sum, c.amount)
				}
			}
			return sum
		}
		s, total := open(t, location, nil), aTask.Total(decision.Tally{Window: time.Hour})
		random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
		pauses := []time.Duration{0, time.Millisecond, time.Second, time.Minute, 10 * time.Minute, 20 * time.Minute}
		for step := range 200 {
			now = now.Add(pauses[random.IntN(len(pauses))] + time.Duration(step%50/49)*2*time.Hour)
			must(t, s.Do(Operations, func(tx *Tx) {
				tx.Now = now
				for range 3 {
					switch random.IntN(4) {
					case 0:
						tx.ForgetEndedSlots()
					case 1:
						if i := len(calls) - 1 - random.IntN(12); i >= 0 && calls[i].amount.Sign() > 0 {
							tx.Refund([]Charge{calls[i].charge})
							calls[i].amount = new(big.Rat)
						}
					default:
						amount := big.NewRat(1+random.Int64N(1000), 100)
						calls = append(calls, call{now, amount, tx.Add(total, amount)})
					}
					least, most := since(now.Add(-time.Hour)), since(now.Add(-time.Hour-time.Second))
					if got := tx.Total(total); got.Cmp(least) < 0 || got.Cmp(most) > 0 {
						t.Errorf("step %d: %v is not from %v to %v", step, got, least, most)
					}
				}
			}))
		}
		must(t, s.Do(Operations, func(tx *Tx) {
			tx.Now = now.Add(time.Hour + 2*clockMargin)
			tx.ForgetEndedSlots()
			if left := tx.ids(`SELECT through FROM windows`); left != nil {
				t.Errorf("%d slots are left", len(left))
			}
		}))
	})
}

func TestABatchReadsItsHistoryOnce(t *testing.T) {
	reads := 0
	s, err := Open(at(filepath.Join(t.TempDir(), "gate.db")), Options{Create: true, Intercept: func(statement string, run func() error) error {
		if strings.HasPrefix(statement, "SELECT") {
			reads++
		}
		return run()
	}})
	must(t, err)
	defer s.Close()
	isRunning, isQueued := make(chan struct{}), make(chan struct{})
	last := s.Submit(Operations, BusyTimeout, func(*Tx) {
		close(isRunning)
		<-isQueued
	})
	<-isRunning
	for i := range 50 {
		total := aTask.Total(decision.Tally{Window: time.Duration(i%2) * time.Hour, Group: fmt.Sprint(i)})
		last = s.SubmitWanting(Wants{History: []Key{total.Key, aTask.Marks()}}, Operations, BusyTimeout, func(tx *Tx) {
			tx.Mark(aTask, []string{"m"})
			tx.Add(total, big.NewRat(1, 1))
		})
	}
	close(isQueued)
	must(t, last.Wait())
	if reads != 1 {
		t.Errorf("it took %d reads", reads)
	}
}

// BenchmarkWindow compares a call under a window that holds a million calls, spread over its whole day, with one under a window of a thousand.
func BenchmarkWindow(b *testing.B) {
	one, total := big.NewRat(1, 1), aTask.Total(decision.Tally{Window: 24 * time.Hour})
	filled := func(b *testing.B, location string, calls int) *Store {
		s, start := open(b, location, nil), time.Now()
		const turns = 1000
		for turn := range turns {
			must(b, s.Do(Operations, func(tx *Tx) {
				tx.Now = start.Add(time.Duration(turn-turns) * 23 * time.Hour / turns)
				for range calls / turns {
					tx.Add(total, one)
				}
			}))
		}
		return s
	}
	for name, newLocation := range map[string]func(*testing.B) string{
		"SQLite":     func(b *testing.B) string { return filepath.Join(b.TempDir(), "gate.db") },
		"PostgreSQL": func(b *testing.B) string { return postgres.Start(b).URL },
	} {
		b.Run(name, func(b *testing.B) {
			stores := []*Store{filled(b, newLocation(b), 1000), filled(b, newLocation(b), 1_000_000)}
			var spent [2][]time.Duration
			for b.Loop() {
				for i, s := range stores {
					start := time.Now()
					must(b, s.Do(Operations, func(tx *Tx) {
						tx.Total(total)
						tx.Add(total, one)
					}))
					spent[i] = append(spent[i], time.Since(start))
				}
			}
			median := func(times []time.Duration) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }
			b.ReportMetric(median(spent[1])/median(spent[0]), "million/thousand")
		})
	}
}
