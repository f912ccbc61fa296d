package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func TestPackingLosesNothing(t *testing.T) {
	if int(firstPhrase)+len(phrases) > ' ' {
		t.Fatal("a phrase has a code that JSON can hold")
	}
	piece := rapid.OneOf(rapid.SampledFrom(phrases), rapid.StringMatching(`[^\x00-\x1f]{0,5}`), rapid.StringMatching(`[0-9a-f]{14,19}`),
		rapid.StringMatching(`0{500,530}`), rapid.Just(":0001020304050607:"))
	proptest.Check(t, func(t *rapid.T) {
		var text []byte
		for i := range rapid.SampledFrom([]int{0, 0, 0, maxRuns - 1}).Draw(t, "runs") {
			text = fmt.Appendf(text, "%016x,", i)
		}
		for _, each := range rapid.SliceOf(piece).Draw(t, "pieces") {
			text = append(text, each...)
		}
		packed := pack(text)
		if unpack(packed) != string(text) {
			t.Fatalf("%q became %q", text, unpack(packed))
		}
		if len(packed) > 0 && unpack(packed[:len(packed)-1]) == string(text) {
			t.Fatal("a lost byte does not show")
		}
	})
}

func TestASideEffectTakesUnder700BytesForEachEntry(t *testing.T) {
	const calls = 2000
	location := filepath.Join(t.TempDir(), "gate.db")
	s := open(t, location, keys.Generate())
	digest := func(of any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, of))) }
	must(t, s.Do(all, func(tx *Tx) {
		for i := range calls {
			call := ledger.Entry{
				Event: ledger.Call, Decision: "allow", Reason: "ok", Mode: "enforce", Forwarded: true, Tool: "issue_refund", TaskID: "t-1042",
				Release: "sha256:" + digest("m"), PolicyVersion: "sha256:" + digest("m"), PolicyDigest: ledger.Optional("sha256:" + digest("p")),
				ReleaseName: "support-agent", ArgsFingerprint: ledger.Optional("hmac-sha256:" + digest(i)), OperationID: ledger.Optional("op-" + digest(-i)[:32]),
			}
			op := Operation{ID: string(call.OperationID), Tool: "issue_refund", Attempt: digest(i)[:26], ArgumentsHash: make([]byte, 32), Call: Call{Entry: call}}
			tx.Append(call)
			tx.Begin(op)
			op.State, op.Result = Done, []byte(`{"content":[{"type":"text","text":"refunded"}]}`)
			tx.Conclude(op, ledger.Outcome)
		}
	}))
	must(t, s.Close())
	file, err := os.Stat(location)
	must(t, err)
	if each := file.Size() / (2 * calls); each > 700 {
		t.Errorf("%d bytes", each)
	} else {
		t.Log(each)
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(strings.Join(phrases, "0123456789abcdef0")))
	f.Fuzz(func(t *testing.T, data []byte) {
		unpack(data)
		if !slices.ContainsFunc(data, func(c byte) bool { return c < ' ' }) && unpack(pack(data)) != string(data) {
			t.Fatalf("it became %q", unpack(pack(data)))
		}
	})
}
