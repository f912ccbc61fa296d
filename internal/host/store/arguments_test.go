package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

// Rows move between pages as their neighbours come and go, and SQLite leaves copies of them that secure_delete does not reach.
func TestDroppedArgumentsLeaveNoCopyInTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gate.db")
	s := open(t, path, nil)
	random, waiting := rand.New(rand.NewPCG(3, 1)), map[string]bool{}
	must(t, s.Do(Operations, func(tx *Tx) {
		var names []string
		for n := range 3000 {
			a := Approval{Call: approval.Call{Fingerprint: fmt.Sprint(n)}, Waits: true}
			if len(names) > 0 && random.IntN(100) < 20+n/60 {
				i := random.IntN(len(names))
				a.Fingerprint, a.Waits, names[i] = names[i], false, names[len(names)-1]
				names = names[:len(names)-1]
			} else {
				a.Encrypted = bytes.Repeat([]byte("<secret "+a.Fingerprint+">"), 15+random.IntN(25))
				names = append(names, a.Fingerprint)
			}
			waiting[a.Fingerprint] = a.Waits
			tx.PutApproval(a)
		}
	}))
	s.ClearLog()
	content, err := exec.Command("cat", path, path+"-wal").Output()
	must(t, err)
	found := regexp.MustCompile(`<secret (\d+)>`).FindAllSubmatch(content, -1)
	if found == nil {
		t.Fatal("the arguments of the calls that wait are missing")
	}
	for _, match := range found {
		if !waiting[string(match[1])] {
			t.Fatalf("%s is left", match[0])
		}
	}
}
