package ledger

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func TestAnyEntryVerifiesAndNoChangedOneDoes(t *testing.T) {
	key := keys.Generate()
	trusted := []keys.Public{keys.Generate().Public, key.Public}
	proptest.Check(t, func(t *rapid.T) {
		written, read := Start, Start
		line, err := written.Extend(Entry{Tool: Optional(rapid.String().Draw(t, "tool")), TaskID: "<\u2028\x7f>"}, key)
		if err != nil || read.Follow(string(line), trusted) != nil || read != written {
			t.Fatalf("%s: %v", line, err)
		}
		// A hex digit or an escape may be in either case.
		at, flipped := rapid.IntRange(0, len(line)-1).Draw(t, "at"), rapid.SampledFrom([]byte{1, 2, 4, 8, 16, 64, 128}).Draw(t, "bit")
		line[at] ^= flipped
		if new(Start).Follow(string(line), trusted) == nil {
			t.Fatalf("%s verifies", line)
		}
	})
}

func TestABreakIsNamed(t *testing.T) {
	key, stranger := keys.Generate(), keys.Generate()
	line := func(head Head, key *keys.Private) string {
		text, _ := head.Extend(Entry{}, key)
		return string(text)
	}
	posing := *stranger
	posing.ID = key.ID
	for want, text := range map[string]string{
		"not an entry": `{"seq":1e999}`, "seq 3 stands in its place": line(Head{Count: 3}, key), "prev_hash": line(Head{Hash: "1"}, key),
		"not among the trusted": line(Start, stranger), "its signature": line(Start, &posing), "was changed": strings.Replace(line(Start, key), "{", `{"a":1,`, 1),
	} {
		if err := new(Start).Follow(text, []keys.Public{key.Public}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
