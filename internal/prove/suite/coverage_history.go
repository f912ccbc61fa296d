package suite

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// historyEntry is an item of a tool's `after`, `when_marked` or `limits`.
type historyEntry struct {
	tool *manifest.Tool
	node *syntax.Node
	kind string
}

// historyEntries are in the order in which they are applied.
func historyEntries(tool *manifest.Tool) (entries []historyEntry) {
	for _, name := range tool.After {
		entries = append(entries, historyEntry{tool, name, "prerequisite"})
	}
	for _, flow := range tool.WhenMarked {
		entries = append(entries, historyEntry{tool, flow.Node, "flow"})
	}
	for _, limit := range tool.Limits {
		entries = append(entries, historyEntry{tool, limit.Node, "limit"})
	}
	return entries
}

// followHistory notes the entries that have decided a test. Only a call that is not denied is known to have got past the others.
func (w ways) followHistory(tool *manifest.Tool, r Result) {
	isStopped := slices.Contains([]rule.Reason{decision.PrerequisiteMissing, decision.FlowBlocked, decision.LimitExceeded, decision.ApprovalRequired}, r.Verdict.Reason)
	for _, entry := range historyEntries(tool) {
		isGround := func(ground decision.Ground) bool {
			return ground.File == entry.node.File() && ground.Span == entry.node.Span()
		}
		switch {
		case isStopped && slices.ContainsFunc(r.Verdict.Grounds, isGround):
			w[way{entry, false}] = true
		case r.Verdict.Outcome != decision.Deny && !r.Verdict.IsReplay:
			w[way{entry, true}] = true
		}
	}
}
