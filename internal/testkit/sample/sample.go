// Package sample generates manifests and policies of any size for benchmarks, and tools locks for tests.
package sample

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
)

// ToolLines is how many lines each tool has. The first tool starts on line FirstToolLine, from 0.
const (
	ToolLines     = 12
	FirstToolLine = 4
)

// Manifest has the given number of tools, each with its own patterns and bounds. extra is added to each upper bound.
// If isAnchored is set, the tools share a rule through a YAML anchor.
func Manifest(tools, extra int, isAnchored bool) string {
	var text strings.Builder
	text.WriteString("release: sample\nversion: \"1\"\npolicy: policy.cedar\ntools:\n")
	for n := range tools {
		note := "{ type: string, max_len: 200 }"
		if isAnchored && n == 0 {
			note = "&note " + note
		} else if isAnchored {
			note = "*note"
		}
		fmt.Fprintf(&text, `  order_%d:
    args:
      order: { type: string, pattern: '^O%[1]d-[0-9]{6}$', one_of_context: [order.id], required: true }
      email: { type: string, one_of_context: [order.email], or_pattern: '^[a-z]+@shop%[1]d\.example$', required: true }
      cents: { type: integer, min: 1, max: %d, required: true }
      note: %s
    effect: write
    idempotency_key: "{order}/{sha256(email)}"
    approval:
      when: cents > %d
      ttl: 10m

`, n, n+1000+extra, note, n+1)
	}
	return text.String()
}

// Policy goes with a Manifest of the same number of tools.
func Policy(tools int) string {
	var text strings.Builder
	text.WriteString("permit (principal, action, resource);\n")
	for n := 0; n < tools; n += 10 {
		fmt.Fprintf(&text, "forbid (principal, action == Action::\"order_%d\", resource) when { resource.args.cents == %d };\n", n, n+7)
	}
	return text.String()
}

// Lock is the text of a lock that pins a result of tools/list, which must be a good one.
func Lock(result string) string {
	listing, lock := new(toolset.Listing), new(toolset.Lock)
	unread := listing.Add(result)
	lock.Pin(toolset.DefaultServer, listing.Tools)
	text, err := lock.Text()
	err = errors.Join(unread, err)
	if err != nil {
		panic(err)
	}
	return string(text)
}
