package ledger

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Break is the first place where a chain is not whole.
type Break struct {
	Seq int64
	Why string
}

func (b *Break) Error() string {
	return fmt.Sprintf("the ledger is broken at seq %d: %s", b.Seq, b.Why)
}

// Follow checks that line is the next entry and that a trusted key signed it, and moves the head. Its error is a *Break.
func (h *Head) Follow(line string, trusted []keys.Public) error {
	broken := func(why string) error { return &Break{Seq: h.Count, Why: why} }
	value, _ := jsonval.Parse(line)
	entry, isObject := value.(jsonval.Object)
	seq, hasSeq := entry["seq"].(jsonval.Number)
	if !isObject || !hasSeq || jsonval.Overflows(entry) {
		return broken("the line there is not an entry in strict JSON")
	}
	claimed, _ := entry["entry_hash"].(string)
	signer, _ := entry["signer"].(string)
	digits, _ := entry["sig"].(string)
	signature, err := hex.DecodeString(digits)
	delete(entry, "entry_hash")
	delete(entry, "sig")
	sum := hash(jsonval.Canonical(entry))
	key := slices.IndexFunc(trusted, func(key keys.Public) bool { return key.ID == signer })
	switch {
	case seq.Float() != float64(h.Count):
		return broken(fmt.Sprintf("that entry is missing, or out of order; seq %s stands in its place", seq))
	case claimed != hex.EncodeToString(sum):
		return broken("the entry was changed: its entry_hash is not the hash of its members")
	case entry["kind"] != Kind:
		return broken("the entry's kind is not " + Kind)
	case entry["prev_hash"] != h.Hash:
		return broken("its prev_hash is not the hash of the entry before it")
	case key < 0:
		return broken("its signer " + diag.Quote(signer) + " is not among the trusted keys")
	case err != nil || !trusted[key].Signed(sum, signature):
		return broken("its signature is not its signer's")
	}
	*h = Head{Count: h.Count + 1, Hash: claimed}
	return nil
}
