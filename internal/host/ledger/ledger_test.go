package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func linesOf(lines ...string) Lines {
	return func(visit func(string) error) error {
		return EachLine(strings.NewReader(strings.Join(lines, "\n")), visit)
	}
}

func walk(key keys.Public, lines ...string) (Span, error) {
	return Walk(linesOf(lines...), []keys.Public{keys.Generate().Public, key}, func(Head) {})
}

func TestAnyEntryVerifiesAndNoChangedOneDoes(t *testing.T) {
	key := keys.Generate()
	proptest.Check(t, func(t *rapid.T) {
		written := Start
		line, err := extend(&written, Entry{Tool: Optional(rapid.String().Draw(t, "tool")), TaskID: "<\u2028\x7f>"}, key)
		read, broken := walk(key.Public, string(line))
		if err != nil || broken != nil || read.To != written || HashAfter(string(line)) != written.Hash {
			t.Fatalf("%s: %v", line, err)
		}
		// A hex digit or an escape may be in either case.
		at, flipped := rapid.IntRange(0, len(line)-1).Draw(t, "at"), rapid.SampledFrom([]byte{1, 2, 4, 8, 16, 64, 128}).Draw(t, "bit")
		line[at] ^= flipped
		if _, err := walk(key.Public, string(line)); err == nil {
			t.Fatalf("%s verifies", line)
		}
	})
}

func TestABreakIsNamed(t *testing.T) {
	key, stranger := keys.Generate(), keys.Generate()
	line := func(head Head, key *keys.Private) string {
		text, _ := extend(&head, Entry{}, key)
		return string(text)
	}
	posing := *stranger
	posing.ID = key.ID
	for want, text := range map[string]string{
		"not an entry": `{"seq":1e999}`, "seq 3 stands in its place": line(Head{Count: 3}, key), "prev_hash": line(Head{Hash: "1"}, key),
		"not among the trusted": line(Start, stranger), "its signature": line(Start, &posing), "was changed": strings.Replace(line(Start, key), "{", `{"a":1,`, 1),
	} {
		if _, err := walk(key.Public, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestPartsVerifyAloneAndTogether(t *testing.T) {
	key := keys.Generate()
	chain := func(tool Optional) (entries, checkpoints []string, heads []Head) {
		head := Start
		for range 6 {
			entry, _ := extend(&head, Entry{Tool: tool}, key)
			checkpoint, _ := head.Checkpoint(key, time.Now())
			entries, checkpoints, heads = append(entries, string(entry)), append(checkpoints, string(checkpoint)), append(heads, head)
		}
		return entries, checkpoints, heads
	}
	e, c, heads := chain("a")
	otherEntries, otherCheckpoints, _ := chain("b")
	forged, _ := heads[1].Checkpoint(keys.Generate(), time.Now())
	first, second, rest := linesOf(e[0], e[1]), linesOf(c[1], e[2], e[3]), linesOf(c[3], e[4], e[5])
	for name, each := range map[string]struct {
		parts      []Lines
		kept, want string
	}{
		"a middle part":        {parts: []Lines{second}, want: "2 to 4"},
		"only a checkpoint":    {parts: []Lines{linesOf(c[5])}, want: "6 to 6"},
		"all parts":            {parts: []Lines{first, second, rest}, kept: heads[0].Hash, want: "0 to 6"},
		"joined in one file":   {parts: []Lines{linesOf(e[0], e[1], c[1], e[2])}, want: "0 to 3"},
		"an overlap":           {parts: []Lines{linesOf(e[:3]...), second}, want: "0 to 4"},
		"no checkpoint":        {parts: []Lines{linesOf(e[2:]...)}, want: "seq 0: that entry is missing"},
		"a later start":        {parts: []Lines{linesOf(c[1], e[3])}, want: "seq 2: that entry is missing"},
		"a moved checkpoint":   {parts: []Lines{linesOf(strings.Replace(c[1], `"seq":1`, `"seq":2`, 1), e[3])}, want: "checkpoint there was changed"},
		"a stranger's":         {parts: []Lines{linesOf(string(forged), e[2])}, want: "not among the trusted"},
		"a gap in one file":    {parts: []Lines{linesOf(e[0], e[1], c[3], e[4])}, want: "seq 2: the checkpoint there"},
		"a missing part":       {parts: []Lines{first, rest}, want: "seq 2: this part starts at seq 4"},
		"a bad first line":     {parts: []Lines{first, linesOf("junk")}, want: "seq 2: the line there"},
		"the wrong order":      {parts: []Lines{second, first}, want: "out of order"},
		"another ledger's end": {parts: []Lines{first, linesOf(otherCheckpoints[1], otherEntries[2])}, want: "of another ledger"},
		"an archived head":     {parts: []Lines{rest}, kept: heads[0].Hash, want: "may be in an archive"},
	} {
		span, err := Verify(each.parts, []keys.Public{key.Public}, each.kept)
		got := fmt.Sprintf("%d to %d", span.From.Count, span.To.Count)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, each.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func extend(head *Head, entry Entry, key *keys.Private) ([]byte, error) {
	linked, err := head.Link(entry, key.Public)
	if err != nil {
		return nil, err
	}
	return linked.Sign(key), nil
}
