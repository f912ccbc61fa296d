package policy

import (
	"regexp"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// Counter counts the calls to a tool that were forwarded lately.
type Counter struct {
	Tool   string
	Window time.Duration
}

var windows = []struct {
	suffix string
	length time.Duration
	// misspelt matches a tool's name and any way to write this window after it.
	misspelt func() *regexp.Regexp
}{
	{"_1h", time.Hour, endingIn(`[_-](?:h|hr|hour|hourly|1)`, `1_?(?:h|hr|hour)|60_?(?:m|mins?|minutes)|3600_?s`)},
	{"_24h", 24 * time.Hour, endingIn(`[_-](?:d|day|daily|24)`, `24_?(?:h|hrs?|hours?)|1_?(?:d|day)|1440_?(?:m|mins?|minutes)|86400_?s`)},
}

// endingIn matches a tool's name followed by a window. A number needs no separator before it if it follows a letter,
// so that 21h is not read as 2 and 1h.
func endingIn(words, numbers string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)^(.*?)(?:[_-](?:per|last))?(?:` + words + `|[_-](?:` + numbers + `))$|^(.*\pL)(?:` + numbers + `)$`)
}

// ParseCounter reads a name such as issue_refund_1h.
func ParseCounter(name string) (Counter, bool) {
	for _, window := range windows {
		if tool, found := strings.CutSuffix(name, window.suffix); found {
			return Counter{Tool: tool, Window: window.length}, true
		}
	}
	return Counter{}, false
}

// String is the counter's name in context.counters.
func (c Counter) String() string {
	for _, window := range windows {
		if window.length == c.Window {
			return c.Tool + window.suffix
		}
	}
	return c.Tool
}

// CounterNames are a tool's members of context.counters.
func CounterNames(tool string) []string {
	names := make([]string, len(windows))
	for i, window := range windows {
		names[i] = tool + window.suffix
	}
	return names
}

// CountersLike suggests counters for a misspelt name. It suggests only counters with the window that the name ends in.
func CountersLike(name string, tools []string) (counters []string) {
	for _, window := range windows {
		match := window.misspelt().FindStringSubmatch(name)
		if match == nil {
			continue
		}
		for _, tool := range spell.Nearest(match[1]+match[2], tools) {
			counters = append(counters, tool+window.suffix)
		}
	}
	return counters
}

// NoSuchCounter is the message for an unknown counter.
func NoSuchCounter(name string) string {
	return "there is no counter " + diag.Quote(name) + ": a counter is a declared tool's name with `_1h` or `_24h`"
}
