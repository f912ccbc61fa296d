package toolset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Drift is a tool that is not as it was pinned.
type Drift struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Change is added, removed or changed.
	Change string `json:"change"`
	// Details say what has changed, if the lock has the definition.
	Details []string `json:"details,omitempty"`
}

// Drifts compares a server's tools with its part of the lock.
func (l *Lock) Drifts(server string, tools Tools) (drifts []Drift) {
	hashes := l.Hashes[server]
	for _, name := range unionOfKeys(hashes, tools) {
		drift := Drift{Server: server, Tool: name, Change: "changed"}
		hash, wasPinned := hashes[name]
		switch {
		case !wasPinned:
			drift.Change = "added"
		case tools[name] == nil:
			drift.Change = "removed"
		case tools[name].Hash() == hash:
			continue
		case l.Definitions[server][name] != nil:
			drift.Details = differences("", l.Definitions[server][name].pinnedPart(), tools[name].pinnedPart())
		}
		drifts = append(drifts, drift)
	}
	return drifts
}

func unionOfKeys[A, B any](a map[string]A, b map[string]B) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// differences gives values whole, since an instruction to the model may hide at the end of a description.
func differences(path string, before, after jsonval.Object) (lines []string) {
	for _, name := range unionOfKeys(before, after) {
		old, had := before[name]
		current, has := after[name]
		switch {
		case !had:
			lines = append(lines, fmt.Sprintf("%s%s is new: %s", path, name, jsonval.Canonical(current)))
		case !has:
			lines = append(lines, path+name+" is gone")
		case objectOf(old) != nil && objectOf(current) != nil:
			lines = append(lines, differences(path+name+".", objectOf(old), objectOf(current))...)
		case !jsonval.Equal(old, current):
			lines = append(lines, fmt.Sprintf("%s%s went from %s to %s", path, name, jsonval.Canonical(old), jsonval.Canonical(current)))
		}
	}
	return lines
}
