package store

import (
	"bytes"
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const confidential = "a confidential result. "

func storeResults(t testing.TB, s *Store, prefix string, state State, result string) {
	t.Helper()
	must(t, s.Do(Operations, func(tx *Tx) {
		for i := range 40 {
			tx.Update(Operation{ID: fmt.Sprint("op-", i, prefix), State: state, ArgumentsHash: []byte{1}, Result: bytes.Repeat([]byte(result), 1+i*i)})
		}
	}))
}

// holdsResults reads the files in another process, since closing one here would drop SQLite's locks on it.
func holdsResults(t *testing.T, files ...string) bool {
	t.Helper()
	content, err := exec.Command("cat", files...).Output()
	must(t, err)
	return bytes.Contains(content, []byte(confidential))
}

func TestPruningLeavesNoBytesWhileOtherGatesWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gate.db")
	gate := open(t, path, nil)
	must(t, gate.databases[0].exec("PRAGMA secure_delete = 0"))
	storeResults(t, gate, "overwritten", Done, confidential)
	storeResults(t, gate, "overwritten", Unknown, "")
	storeResults(t, gate, "pruned", Done, confidential)
	if !holdsResults(t, path, path+"-wal") {
		t.Fatal("the results were never in the files")
	}
	stop, failure := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				failure <- nil
				return
			case <-time.After(time.Millisecond):
			}
			if err := gate.Do(Counters, func(tx *Tx) { tx.Increment("n") }); err != nil {
				failure <- err
				return
			}
		}
	}()
	count, err := open(t, path, nil).Prune(time.Now().Add(time.Hour))
	close(stop)
	must(t, <-failure)
	must(t, err)
	kept, err := gate.Operations()
	must(t, err)
	if count != 40 || len(kept) != 40 || holdsResults(t, path, path+"-wal") {
		t.Errorf("%d pruned and %d kept, or results are left", count, len(kept))
	}
}

func TestPruningFailsWhileAReaderKeepsTheBytes(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "gate.db")
	s := open(t, path, nil)
	storeResults(t, s, "", Done, confidential)
	other, err := sql.Open("sqlite", path)
	must(t, err)
	defer other.Close()
	reading, err := other.Query("SELECT id FROM operations")
	must(t, err)
	defer reading.Close()
	reading.Next()
	must(t, reading.Err())
	if count, err := s.Prune(time.Now().Add(time.Hour)); count != 40 || err == nil || !strings.Contains(err.Error(), "may still be in") {
		t.Errorf("%d pruned: %v", count, err)
	}
	must(t, reading.Close())
	_, err = s.Prune(time.Now())
	must(t, err)
	if holdsResults(t, path, path+"-wal") {
		t.Error("the second run left results")
	}
}

func TestDroppedResultsDoNotLingerInFreePages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gate.db")
	s := open(t, path, nil)
	op := Operation{ID: "op-1", State: Done, ArgumentsHash: []byte{1}}
	for _, op.Result = range [][]byte{bytes.Repeat([]byte(confidential), 10000), nil} {
		must(t, s.Do(Operations, func(tx *Tx) { tx.Update(op) }))
	}
	must(t, s.Close())
	if holdsResults(t, path) {
		t.Error("the result is still in the file")
	}
}

// BenchmarkSecureDelete reports its cost where every result, of 8 KB, is dropped by the next commit.
func BenchmarkSecureDelete(b *testing.B) {
	var stores [2]*Store
	var took [2]time.Duration
	for isOn := range stores {
		stores[isOn] = open(b, filepath.Join(b.TempDir(), "gate.db"), nil)
		must(b, stores[isOn].databases[0].exec(fmt.Sprint("PRAGMA secure_delete = ", isOn)))
	}
	for b.Loop() {
		for isOn, s := range stores {
			started := time.Now()
			for _, result := range [][]byte{bytes.Repeat([]byte("8 bytes "), 1024), nil} {
				must(b, s.Do(Operations, func(tx *Tx) { tx.Update(Operation{ID: "op-1", ArgumentsHash: []byte{1}, Result: result}) }))
			}
			took[isOn] += time.Since(started)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "on/off")
}
