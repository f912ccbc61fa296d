package ledger

import (
	"cmp"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
)

// ErrUnreadable is the error for a line that is no entry.
var ErrUnreadable = errors.New("an entry cannot be read; `cloakpipe ledger verify` says which")

// Parse reads an entry, and checks neither its hash nor its signature.
func Parse(line string) (entry Entry, err error) {
	if json.Unmarshal([]byte(line), &entry) != nil {
		return entry, ErrUnreadable
	}
	return entry, nil
}

// Agent is the release's name or, in an entry from before names were recorded, its digest.
func (e *Entry) Agent() string { return cmp.Or(e.ReleaseName, e.Release) }

// At is the entry's time.
func (e *Entry) At() time.Time {
	at, _ := time.Parse(time.RFC3339Nano, e.Time) // one that cannot be read is before all others
	return at
}

// IsCall reports whether the entry stands for a request of an agent's.
func (e *Entry) IsCall() bool { return e.Event == Call || e.Event == Replay }

// Filter picks entries. A member that is zero lets all through.
type Filter struct {
	// Release is compared with an entry's Agent.
	Release, Task, Tool, Reason string
	// Since is the first moment that passes, and Until the first that does not.
	Since, Until time.Time
}

// Matches reports whether an entry passes.
func (f Filter) Matches(e *Entry) bool {
	is := func(wanted, found string) bool { return wanted == "" || wanted == found }
	return is(f.Release, e.Agent()) && is(f.Task, string(e.TaskID)) && is(f.Tool, string(e.Tool)) && is(f.Reason, e.Reason) &&
		!e.At().Before(f.Since) && (f.Until.IsZero() || e.At().Before(f.Until))
}
