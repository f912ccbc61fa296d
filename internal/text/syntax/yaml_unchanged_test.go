package syntax

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestALongDocumentIsParsedAfterAnEditAsItIsAfresh(t *testing.T) {
	original := "tools:\n  first: &shared { a: 1 }\n"
	for n := range 80 {
		original += fmt.Sprintf("  tool_%d:\n    args: { n: %[1]d }\n    same: *shared\n", n)
	}
	describe := func(d *Document) string {
		var all strings.Builder
		fmt.Fprintln(&all, d.Diagnostics, d.Root.Size())
		for _, section := range d.Root.Entries() {
			for _, entry := range section.Value.Resolve().Entries() {
				fmt.Fprintln(&all, entry.Key.Text, entry.Duplicate, entry.Value.Span(), entry.Value.Written(), entry.Value.Size())
			}
		}
		return all.String()
	}
	typed := []string{"", "1", " ", "\n", "\"", "{", "\n---\n", "\n  tool_3: {}\n", "\n  <<: *shared\n", "\nrules:\n"}
	random, text := rand.New(rand.NewPCG(1, 2)), original
	var parser Parser
	for range 400 {
		start := random.IntN(len(text) + 1)
		end := min(start+[]int{0, 1, 50, 600}[random.IntN(4)], len(text))
		text = text[:start] + typed[random.IntN(len(typed))] + text[end:]
		if random.IntN(3) == 0 {
			text = original
		}
		file := source.New("m.yaml", text)
		if got, want := describe(parser.Parse(file)), describe(new(Parser).Parse(file)); got != want {
			t.Fatalf("%s\nafter the edit:\n%s\nafresh:\n%s", text, got, want)
		}
	}
}
