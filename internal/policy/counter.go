package policy

import (
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
)

// Counter counts the calls to a tool that were forwarded lately.
type Counter struct {
	Tool   string
	Window time.Duration
}

var windows = []struct {
	suffix string
	length time.Duration
}{{"_1h", time.Hour}, {"_24h", 24 * time.Hour}}

// ParseCounter reads a name such as issue_refund_1h.
func ParseCounter(name string) (Counter, bool) {
	for _, window := range windows {
		if tool, found := strings.CutSuffix(name, window.suffix); found {
			return Counter{Tool: tool, Window: window.length}, true
		}
	}
	return Counter{}, false
}

// CounterNames are a tool's members of context.counters.
func CounterNames(tool string) []string {
	names := make([]string, len(windows))
	for i, window := range windows {
		names[i] = tool + window.suffix
	}
	return names
}

// NoSuchCounter is the message for a name that is none.
func NoSuchCounter(name string) string {
	return "there is no counter " + diag.Quote(name) + ": a counter is a declared tool's name with `_1h` or `_24h`"
}
