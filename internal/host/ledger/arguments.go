package ledger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// maxRecordedBytes keeps an agent from filling the ledger, even with calls that are refused.
const maxRecordedBytes = 4096

// Recorded is an entry's member for the arguments that a tool's `record` names. It is nil if there are none.
func Recorded(arguments jsonval.Object) jsontext.Value {
	if len(arguments) == 0 {
		return nil
	}
	recorded := jsonval.Object{}
	for name, value := range arguments {
		recorded[name] = recordable(value)
	}
	return jsonval.Canonical(recorded)
}

func recordable(value jsonval.Value) jsonval.Value {
	if jsonval.Overflows(value) {
		return "(not recorded: a number is out of range)"
	}
	text := jsonval.Exact(value)
	switch {
	case len(text) > maxRecordedBytes:
		return fmt.Sprintf("(not recorded: %d bytes)", len(text))
	case jsonval.HasNumber(value, jsonval.Number.IsRounded):
		return string(text) // an entry is canonical JSON, which would round it
	}
	return value
}

// FingerprintKey hides fingerprints, since a reader of the ledger could otherwise guess arguments and check the guess.
type FingerprintKey []byte

// FingerprintKeyOf is that of the ledger which a key signs.
func FingerprintKeyOf(signer *keys.Private) FingerprintKey {
	return signer.Derive("cloakpipe.args-fingerprint.v1")
}

// Hide gives an entry's args_fingerprint.
func (k FingerprintKey) Hide(fingerprint string) Optional {
	if fingerprint == "" {
		return ""
	}
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(fingerprint))
	return Optional("hmac-sha256:" + hex.EncodeToString(mac.Sum(nil)))
}
