package suite

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Way is one of the two ways in which a test can decide something that Coverage counts. One of its pointers is set.
type Way struct {
	Rule      *rule.Rule
	Condition *manifest.Approval
	// Entry is an item of `after`, `when_marked` or `limits`.
	Entry  *syntax.Node
	Policy *policy.Policy
	// Holds: a rule or an entry lets the call by, or a condition or a policy is true.
	Holds bool
}

// WaysOf lists all that the tests of a tool could cover, in the order in which a call meets it. set may be nil.
func WaysOf(m *manifest.Manifest, set *policy.Set, tool *manifest.Tool) (all []Way) {
	both := func(w Way) {
		all = append(all, w)
		w.Holds = true
		all = append(all, w)
	}
	eachRule(tool.Args, "", map[*rule.Rule]bool{}, func(r *rule.Rule, _ string) { both(Way{Rule: r}) })
	if tool.Approval != nil && tool.Approval.When != nil {
		both(Way{Condition: tool.Approval})
	}
	for _, entry := range historyEntries(tool) {
		both(Way{Entry: entry.node})
	}
	for i := 0; set != nil && i < len(set.Policies); i++ {
		switch p := set.Policies[i]; {
		case !p.IsForRelease(m.Release) || !p.IsFor(tool.Name):
		case len(p.Clauses) == 0:
			all = append(all, Way{Policy: p, Holds: true})
		default:
			both(Way{Policy: p})
		}
	}
	return all
}

// Decided gives the ways that a result covers. It asks only some of the policies.
func Decided(m *manifest.Manifest, policies []*policy.Policy, r Result) map[Way]bool {
	r = r.inFull()
	seen, tool := ways{}, m.Tool(r.Call.Tool)
	if tool != nil && !r.HasStopped && seen.follow(tool, r.Past.Call(r.Call.Tool, r.Call.Arguments)) {
		seen.followHistory(tool, r)
		for _, p := range policies {
			seen.ask(m, p, []Result{r})
		}
	}
	decided := make(map[Way]bool, len(seen))
	for each, isSeen := range seen {
		w := Way{Holds: each.holds}
		switch subject := each.subject.(type) {
		case *rule.Rule:
			w.Rule = subject
		case historyEntry:
			w.Entry = subject.node
		case *policy.Policy:
			w.Policy = subject
		default:
			w.Condition = tool.Approval
		}
		if isSeen {
			decided[w] = true
		}
	}
	return decided
}
