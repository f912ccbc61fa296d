package ledger

import (
	"encoding/hex"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Break is the first place where a chain is not whole.
type Break struct {
	Seq int64
	Why string
	// Part is the index of the part that it is in, if several were verified together.
	Part int
	// IsOtherSigner says that all which is wrong there is a signer who is not trusted, as after a change of key.
	IsOtherSigner bool
}

func (b *Break) Error() string {
	return fmt.Sprintf("the ledger is broken at seq %d: %s", b.Seq, b.Why)
}

// link is what a line says of its place in the chain. Making one is the slow part of verifying, and needs no other line.
type link struct {
	seq                  jsonval.Number
	hasSeq, isCheckpoint bool
	isBinary             bool
	// hash is the one that the next entry follows.
	hash, previous string
	// changed and unsigned say what is wrong with its content and its signature.
	changed, unsigned string
	isOtherSigner     bool
}

func linkOf(line string, trusted []keys.Public) (l link) {
	value, _ := jsonval.Parse(line)
	entry, isObject := value.(jsonval.Object)
	if !isObject || jsonval.Overflows(entry) {
		return link{isBinary: !utf8.ValidString(line)}
	}
	l.seq, l.hasSeq = entry["seq"].(jsonval.Number)
	l.hash, _ = entry["entry_hash"].(string)
	l.previous, _ = entry["prev_hash"].(string)
	signer, _ := entry["signer"].(string)
	digits, _ := entry["sig"].(string)
	delete(entry, "entry_hash")
	delete(entry, "sig")
	sum := hash(jsonval.Canonical(entry))
	switch {
	case l.hash != hex.EncodeToString(sum):
		l.changed = "the entry was changed: its entry_hash is not the hash of its members"
	case entry["kind"] != Kind && entry["kind"] != CheckpointKind:
		l.changed = "the entry's kind is not " + Kind
	}
	if entry["kind"] == CheckpointKind {
		l.isCheckpoint = true
		l.hash, _ = entry["archived_hash"].(string)
	}
	signature, err := hex.DecodeString(digits)
	switch key := slices.IndexFunc(trusted, func(key keys.Public) bool { return key.ID == signer }); {
	case key < 0:
		l.unsigned, l.isOtherSigner = "its signer "+diag.Quote(signer)+" is not among the trusted keys", true
	case err != nil || !trusted[key].Signed(sum, signature):
		l.unsigned = "its signature is not its signer's"
	}
	return l
}

// whyNotNext is "" if the entry may follow the head.
func (l link) whyNotNext(h Head) string {
	switch {
	case l.isBinary:
		return "the line there is not UTF-8 text; if it is from a compressed file, unpack that first"
	case !l.hasSeq:
		return "the line there is not an entry in strict JSON"
	case l.seq.Float() != float64(h.Count):
		return fmt.Sprintf("that entry is missing, or out of order; seq %s stands in its place", l.seq)
	case l.changed != "":
		return l.changed
	case l.previous != h.Hash:
		return "its prev_hash is not the hash of the entry before it"
	}
	return l.unsigned
}

// Span is a stretch of a chain. It starts at Start, or at a checkpoint.
type Span struct{ From, To Head }

// Count is the number of its entries.
func (s Span) Count() int64 { return s.To.Count - s.From.Count }

// follow moves the span's end over a link. A checkpoint after the first line is where two parts were joined, and must repeat the head.
func (s *Span) follow(l link, isFirst bool) error {
	if !l.isCheckpoint || !l.hasSeq {
		if why := l.whyNotNext(s.To); why != "" {
			return &Break{Seq: s.To.Count, Why: why, IsOtherSigner: l.isOtherSigner && why == l.unsigned}
		}
		s.To = Head{Count: s.To.Count + 1, Hash: l.hash}
		return nil
	}
	archived := Head{Count: int64(l.seq.Float()) + 1, Hash: l.hash}
	switch {
	case l.changed != "":
		return &Break{Seq: s.To.Count, Why: "the checkpoint there was changed"}
	case l.unsigned != "":
		return &Break{Seq: s.To.Count, Why: "a checkpoint stands there, and " + l.unsigned, IsOtherSigner: l.isOtherSigner}
	case isFirst:
		*s = Span{From: archived, To: archived}
	case archived != s.To:
		return &Break{Seq: s.To.Count, Why: fmt.Sprintf("the checkpoint there, for the entries up to seq %s, is not for those before it", l.seq)}
	}
	return nil
}
