package store

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

func TestEntriesAroundARotationInOneBatchKeepTheirSigners(t *testing.T) {
	old, next := keys.Generate(), keys.Generate()
	s := open(t, filepath.Join(t.TempDir(), "gate.db"), old)
	entries := func(tx *Tx) {
		for range 20 {
			tx.Append(ledger.Entry{})
		}
	}
	for _, w := range inOneBatch(s, Wants{}, entries, func(*Tx) { s.key = next }, entries) {
		must(t, w.Wait())
	}
	both, err := ledger.Verify([]ledger.Lines{s.EachEntry}, []keys.Public{old.Public, next.Public}, "")
	must(t, err)
	_, err = ledger.Verify([]ledger.Lines{s.EachEntry}, []keys.Public{old.Public}, "")
	if broken, is := errors.AsType[*ledger.Break](err); both.Count() != 40 || !is || broken.Seq != 20 || !broken.IsOtherSigner {
		t.Errorf("%d entries, and with the old key alone: %v", both.Count(), err)
	}
}
