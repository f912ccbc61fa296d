package ledger

import (
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

// CheckpointKind is the version of a checkpoint's format.
const CheckpointKind = "cloakpipe.checkpoint/v1"

// checkpoint stands in for the entries up to its seq, once they are archived. It is hashed and signed as an entry is,
// but it is no link of the chain: the next entry follows ArchivedHash. Its members are in the order of their names.
type checkpoint struct {
	ArchivedHash string `json:"archived_hash"`
	Kind         string `json:"kind"`
	Seq          int64  `json:"seq"`
	Signer       string `json:"signer"`
	Time         string `json:"ts"`
}

const checkpointStart = `{"archived_hash":"`

// Checkpoint signs that the chain may be followed from this head on, and gives the JSON.
func (h Head) Checkpoint(key *keys.Private, now time.Time) ([]byte, error) {
	made, err := unsigned(checkpoint{ArchivedHash: h.Hash, Kind: CheckpointKind, Seq: h.Count - 1, Signer: key.ID, Time: Timestamp(now)})
	if err != nil {
		return nil, err
	}
	return made.Sign(key), nil
}

// IsCheckpoint reports whether a line, as this package wrote it, is one.
func IsCheckpoint(line string) bool { return strings.HasPrefix(line, checkpointStart) }

// HashAfter is the hash that the entry after a line must follow. It takes the line as this package wrote it, and checks nothing.
func HashAfter(line string) string {
	const member = `,"entry_hash":"`
	rest, isCheckpoint := strings.CutPrefix(line, checkpointStart)
	if at := strings.LastIndex(line, member); !isCheckpoint && at >= 0 {
		rest = line[at+len(member):]
	}
	digits, _, _ := strings.Cut(rest, `"`)
	return digits
}
