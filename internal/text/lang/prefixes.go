package lang

import (
	"slices"
	"strings"
)

// Origin is where the value of a path comes from.
type Origin int

// The origins that a prefix can name.
const (
	NoOrigin Origin = iota
	FromArguments
	FromTask
	// FromPolicy is for counters and the time, which only a policy reads.
	FromPolicy
)

// originPrefixes are what people write before a path, out of habit from Cedar or other tools.
// The first match wins, so a longer prefix comes before a shorter one.
var originPrefixes = []struct {
	names  []string
	origin Origin
}{
	{[]string{"resource", "args"}, FromArguments}, {[]string{"resource", "arguments"}, FromArguments},
	{[]string{"args"}, FromArguments}, {[]string{"arguments"}, FromArguments},
	{[]string{"context", "counters"}, FromPolicy}, {[]string{"context", "time"}, FromPolicy},
	{[]string{"context", "task"}, FromTask}, {[]string{"context"}, FromTask}, {[]string{"ctx"}, FromTask},
	{[]string{"task"}, FromTask}, {[]string{"task_context"}, FromTask}, {[]string{"taskContext"}, FromTask},
}

// Prefix says where the start of a path claims that its value comes from, and how many names that takes.
// One name by itself claims nothing, since an argument may be called `task` or `context`.
func (p Path) Prefix() (origin Origin, length int) {
	for _, prefix := range originPrefixes {
		if len(p.Names) > len(prefix.names) && slices.EqualFunc(p.Names[:len(prefix.names)], prefix.names, strings.EqualFold) {
			return prefix.origin, len(prefix.names)
		}
	}
	return NoOrigin, 0
}

// HasOriginPrefix reports whether a path has a Prefix.
func (p Path) HasOriginPrefix() bool {
	origin, _ := p.Prefix()
	return origin != NoOrigin
}
