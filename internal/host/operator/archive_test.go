package operator

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
)

var firstEntryTime = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func timeOf(seq int) time.Time { return firstEntryTime.Add(time.Duration(seq) * time.Minute) }

type archiveSite struct {
	*testing.T
	*store.Store
	key              *keys.Private
	location, folder string
}

func (a archiveSite) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a archiveSite) open(options store.Options) *store.Store {
	options.Create = true
	s, err := store.Open(store.Locations{store.Ledger: a.location}, options)
	a.must(err)
	a.Cleanup(func() { s.Close() })
	return s
}

func newArchiveSite(t *testing.T, location string, entries int) archiveSite {
	a := archiveSite{T: t, key: keys.Generate(), location: location, folder: t.TempDir()}
	a.Store = a.open(store.Options{})
	a.must(a.ClaimLedger(a.key, false))
	a.add(0, entries)
	return a
}

func (a archiveSite) add(from, to int) {
	a.must(a.Do(store.Ledger, func(tx *store.Tx) {
		for seq := from; seq < to; seq++ {
			tx.Append(ledger.Entry{Event: ledger.Call, Decision: "allow", Tool: "t\u2028", Time: ledger.Timestamp(timeOf(seq))})
		}
	}))
	for hasAdded := true; hasAdded; {
		var err error
		hasAdded, err = a.ExtendIndex()
		a.must(err)
	}
}

func (a archiveSite) archive(before int, name string) error {
	_, err := Archive(a.Store, a.key, timeOf(before), filepath.Join(a.folder, name))
	return err
}

// expect verifies some files together. "" stands for the database.
func (a archiveSite) expect(from, to int64, names ...string) {
	a.Helper()
	var parts []ledger.Lines
	for _, name := range names {
		if name == "" {
			parts = append(parts, a.EachEntry)
		} else {
			parts = append(parts, LinesIn(filepath.Join(a.folder, name)))
		}
	}
	if span, err := ledger.Verify(parts, []keys.Public{a.key.Public}, ""); err != nil || span.From.Count != from || span.To.Count != to {
		a.Errorf("%q: %v, %v", names, span, err)
	}
}

func onEachEngine(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "gate.db")) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, postgres.Start(t).URL) })
}

func TestArchivesVerifyAloneAndTogether(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		a := newArchiveSite(t, location, 3200)
		a.must(a.archive(2100, "first"))
		a.expect(0, 2100, "first")
		a.expect(2100, 3200, "")
		periods, err := a.CountCalls(ledger.Filter{Until: timeOf(5000)}, firstEntryTime, 5000*time.Minute)
		latest, otherErr := a.Latest(ledger.Filter{}, math.MaxInt64, 5000)
		began, _ := a.Beginning()
		if errors.Join(err, otherErr) != nil || periods[0].Allowed != 1100 || len(latest) != 1100 || !began.Equal(timeOf(2100)) {
			t.Errorf("searches find %v and %d since %v: %v, %v", periods, len(latest), began, err, otherErr)
		}

		a.must(a.archive(9000, "second"))
		a.expect(2100, 3200, "second")
		a.must(a.archive(9000, "third"))
		if left, _ := os.ReadDir(a.folder); len(left) != 2 {
			t.Errorf("with nothing to archive it leaves %v", left)
		}
		a.add(3200, 3201)
		a.expect(0, 3201, "first", "second", "")
	})
}

func TestAnArchiveCutShortAtAnyStatementLosesNothingAndIsFinished(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		const round = 3
		a, total := newArchiveSite(t, location, 0), 0
		var names []string
		for fails, hasFailed := 0, true; hasFailed; fails++ {
			a.add(total, total+round)
			total += round
			name, left := fmt.Sprint(fails), fails/2
			hasFailed = false
			// From one statement on, nothing reaches the database, as after a kill. In odd rounds that statement itself still does.
			failing := a.open(store.Options{Intercept: func(statement string, run func() error) error {
				left--
				if left >= 0 {
					return run()
				}
				if statement == "ROLLBACK" || !hasFailed && fails%2 == 1 {
					_ = run()
				}
				hasFailed = true
				return errors.New("killed")
			}})
			_, err := Archive(failing, a.key, timeOf(total), filepath.Join(a.folder, name))
			if (err != nil) != hasFailed {
				t.Fatalf("round %d: %v", fails, err)
			}
			failing.Close()
			if _, err := os.Stat(filepath.Join(a.folder, name)); err == nil {
				a.expect(0, int64(total), append(names, name, "")...)
			} else {
				a.expect(0, int64(total), append(names, "")...)
			}
			a.must(a.archive(total, name))
			names = append(names, name)
			a.expect(int64(total), int64(total), "")
		}
		if len(names) < 16 {
			t.Errorf("only %d rounds", len(names))
		}
	})
}

func TestNothingIsDroppedForAFileThatIsNotItsArchive(t *testing.T) {
	a := newArchiveSite(t, filepath.Join(t.TempDir(), "gate.db"), 9)
	var lines []string
	a.must(a.EachEntry(func(line string) error {
		lines = append(lines, line+"\n")
		return nil
	}))
	other, _ := new(ledger.Start).Link(ledger.Entry{}, a.key.Public)
	checkpoint, _ := ledger.Head{Count: 1, Hash: ledger.HashAfter(lines[0])}.Checkpoint(a.key, time.Now())
	for content, want := range map[string]string{
		"": "no whole archive", "notes": "no whole archive", strings.Join(lines, ""): "not that old", lines[0] + lines[2]: "no whole archive",
		string(other.Sign(a.key)): "not those of this ledger", string(checkpoint) + "\n" + lines[1]: "lacks the database's oldest",
	} {
		a.must(os.WriteFile(filepath.Join(a.folder, "f"), []byte(content), 0o600))
		err := a.archive(5, "f")
		if now, _ := os.ReadFile(filepath.Join(a.folder, "f")); err == nil || !strings.Contains(err.Error(), want) || string(now) != content {
			t.Errorf("%s: %v", want, err)
		}
		a.expect(0, 9, "")
	}

	a.must(a.archive(2, "g"))
	if err := a.archive(5, "g"); err == nil || !strings.Contains(err.Error(), "lacks the old entries from seq 2 on") {
		t.Error(err)
	}
	foreignHead := ledger.Start
	var foreignLines []byte
	for range 2 {
		linked, _ := foreignHead.Link(ledger.Entry{}, a.key.Public)
		foreignLines = append(append(foreignLines, linked.Sign(a.key)...), '\n')
		a.must(os.WriteFile(filepath.Join(a.folder, "f"), foreignLines, 0o600))
		if err := a.archive(2, "f"); err == nil || !strings.Contains(err.Error(), "not the latest archive of this ledger") {
			t.Error(err)
		}
	}
	beside, err := sql.Open("sqlite", a.location)
	a.must(err)
	defer beside.Close()
	_, err = beside.Exec(`DELETE FROM ledger WHERE seq = 3`)
	a.must(err)
	err = a.archive(5, "h")
	if first, _ := a.FirstSeq(); err == nil || !strings.Contains(err.Error(), "broken at seq 3") || first != 2 {
		t.Errorf("a broken ledger: %v, and it starts at %d", err, first)
	}
}

func TestARunThatIsFinishedLaterSaysWhatItHasDropped(t *testing.T) {
	a := newArchiveSite(t, filepath.Join(t.TempDir(), "gate.db"), 9)
	var written bytes.Buffer
	a.must(writeOld(a.Store, timeOf(3), &written))
	a.must(os.WriteFile(filepath.Join(a.folder, "f"), written.Bytes(), 0o600))
	archived, err := Archive(a.Store, a.key, timeOf(5), filepath.Join(a.folder, "f"))
	if err != nil || archived.Count() != 3 || !archived.HasLeftOld {
		t.Error(archived, err)
	}
	a.expect(3, 9, "")
	if err := a.archive(5, "f"); err == nil || !strings.Contains(err.Error(), "keep it") {
		t.Error(err)
	}
}

func TestAReaderIsToldOfEntriesArchivedUnderIt(t *testing.T) {
	a := newArchiveSite(t, filepath.Join(t.TempDir(), "gate.db"), 2010)
	err := a.EachEntry(func(line string) error {
		if strings.Contains(line, `"seq":5,`) {
			return a.archive(2005, "f")
		}
		return nil
	})
	if !errors.Is(err, store.ErrArchivedMeanwhile) {
		t.Error(err)
	}
}
