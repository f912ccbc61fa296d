package approval

import (
	"errors"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// MaxArgumentBytes is the most JSON that is kept of a waiting call's arguments.
const MaxArgumentBytes = 1 << 20

// Request is what a gate keeps of a call for the person who decides it. It is stored as JSON.
type Request struct {
	// Entry is the call's entry in the ledger, without its decision.
	Entry   ledger.Entry `json:"entry"`
	Grounds []Ground     `json:"grounds,omitempty"`
	// Keys are the ids of the keys that the gate trusts, to which the arguments are encrypted unless IsTooLarge.
	Keys       []string `json:"keys,omitempty"`
	IsTooLarge bool     `json:"tooLarge,omitzero"`
}

// Ground is one reason why a call needs approval. It holds no argument's value.
type Ground struct {
	Why string `json:"why"`
	// File and Line, which counts from 1, say where that is written, and Source is the start of that line. They may be zero.
	File   string `json:"file,omitzero"`
	Line   int    `json:"line,omitzero"`
	Source string `json:"source,omitzero"`
}

// Decision is a person's word on a call. It is stored as JSON.
type Decision struct {
	IsApproval bool      `json:"approved"`
	At         time.Time `json:"at"`
	// By is a key's id. It is empty for a denial that was made without a key.
	By string `json:"by,omitzero"`
	// Reason is a denial's hint for the agent.
	Reason string `json:"reason,omitzero"`
}

// ErrMismatch says that stored arguments are not those of the call that a receipt would allow.
var ErrMismatch = errors.New("the stored arguments are not those of this call")

// Decrypt gives the call's arguments only if they have its fingerprint. Its error is keys.ErrNotRecipient or ErrMismatch.
func (c Call) Decrypt(encrypted []byte, key *keys.Private) (jsonval.Object, error) {
	text, err := key.Decrypt(encrypted)
	if errors.Is(err, keys.ErrNotRecipient) {
		return nil, err
	}
	value, _ := jsonval.Parse(string(text))
	arguments, isObject := value.(jsonval.Object)
	if err != nil || !isObject || decision.ExactFingerprint(c.Release, c.Tool, arguments) != c.Fingerprint {
		return nil, ErrMismatch
	}
	return arguments, nil
}
