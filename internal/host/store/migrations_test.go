package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

func createVersion1(t *testing.T, location string, rows map[string][]any) {
	d, err := connect(location, true)
	must(t, err)
	for _, statement := range append(slices.Clone(migrations[0].statements), "UPDATE cloakpipe_schema SET version = 1") {
		must(t, d.exec(d.spelling.Replace(statement)))
	}
	for statement, args := range rows {
		must(t, d.exec(statement, args...))
	}
	must(t, d.close())
}

func TestGatesMigrateTogetherAndLoseNoLongName(t *testing.T) {
	onEachEngine(t, func(t *testing.T, location string) {
		long := strings.Repeat("é", maxKeyBytes)
		createVersion1(t, location, map[string][]any{
			`INSERT INTO approvals VALUES ('f', $1, 0, 0, 7, 0, $1, '', 0, '[]', NULL, NULL)`: {blob(long)},
			`INSERT INTO counters VALUES ($1, $2, 0, 3)`:                                      {blob(long), time.Now().Unix()},
		})
		var gates sync.WaitGroup
		for range 6 {
			gates.Go(func() {
				s, err := Open(at(location), Options{})
				if err != nil {
					t.Error(err)
					return
				}
				defer s.Close()
				denied, err := s.ApprovalsStartingWith("f")
				err = errors.Join(err, s.Do(all, func(tx *Tx) {
					known := tx.Approval(approval.Call{Fingerprint: "f", TaskID: long})
					if known.DeniedAt.IsZero() || tx.Count(long, time.Hour) != 3 {
						t.Error("the denial or the count is gone")
					}
				}))
				if err != nil || len(denied) != 1 || denied[0].TaskID != long {
					t.Error(err, len(denied))
				}
			})
		}
		gates.Wait()
	})
}

func TestReadingALedgerMigratesNothing(t *testing.T) {
	location := filepath.Join(t.TempDir(), "backup.db")
	createVersion1(t, location, map[string][]any{`INSERT INTO ledger VALUES (0, '', 'first')`: nil})
	before, _ := os.ReadFile(location)
	s, err := Open(Locations{Ledger: location}, Options{OnlyReadsLedger: true})
	must(t, err)
	var read string
	must(t, s.EachEntry(func(line string) error {
		read += line
		return nil
	}))
	must(t, s.Close())
	if after, _ := os.ReadFile(location); read != "first" || !bytes.Equal(before, after) {
		t.Errorf("it read %q, or changed the file", read)
	}
}

func TestAGateOfVersion1CannotExtendAMigratedLedger(t *testing.T) {
	const readHead = `SELECT seq + 1, hash FROM ledger ORDER BY seq DESC LIMIT 1`
	onEachEngine(t, func(t *testing.T, location string) {
		createVersion1(t, location, nil)
		old, err := connect(location, true)
		must(t, err)
		defer old.close()
		must(t, old.exec(readHead))
		open(t, location, nil)
		if old.exec(readHead) == nil {
			t.Error("it would sign an entry that follows an empty hash")
		}
	})
}
