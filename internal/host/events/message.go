package events

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// message is an event in words, for a chat. Only its fields hold text that an agent can choose.
type message struct {
	title, summary, advice string
	// command is for a terminal, or "".
	command          string
	facts, arguments []field
}

var wordings = map[Kind]message{
	ApprovalRequested: {
		title: "A call is waiting for approval", summary: "An agent wants to do this, and needs a person's consent.",
		advice: "Open the CloakPipe console to read the whole call, and to approve or deny it. Or approve it in a terminal:",
	},
	DecisionDeny: {title: "A call was refused", summary: "The gate stopped this call, so nothing was done."},
	ApprovalMismatch: {
		title: "An approval did not count", summary: "The call's approval has expired or does not fit it, so nothing was done. It needs a new approval.",
	},
	ShadowFinding: {title: "A call would have been refused", summary: "The gate is in shadow mode, so it let this call through."},
	SideEffectReplayed: {
		title: "A repeated call was not run again", summary: "The agent made the same call as before, and got the earlier result.",
	},
	SideEffectUnknown: {
		title: "A call may or may not have taken effect", summary: "The gate does not know how this call ended, and will not run it again by itself.",
		advice: "Find out what happened, and record it in the CloakPipe console. Or list such calls in a terminal:", command: "cloakpipe operations list --state unknown",
	},
	ToolDrift: {
		title: "A tool is not as it was pinned", summary: "The server's tool does not match the tools lock, so the gate refuses calls to it.",
		advice: "To see what has changed, run this with the server's command or URL:", command: "cloakpipe tools diff",
	},
}

func messageOf(e *Event) message {
	m := wordings[e.Kind]
	m.addFact("Tool", e.Tool)
	m.addFact("Agent", e.Release)
	if e.Server != toolset.DefaultServer {
		m.addFact("Server", e.Server)
	}
	if e.Approval != nil {
		m.addApproval(e.Approval)
	} else if e.Reason != "ok" {
		m.addFact("Reason", e.Reason)
	}
	m.addFact("Argument", e.Path)
	if e.Approval == nil {
		m.addFact("Operation", e.OperationID)
	}
	if e.LedgerSeq != nil {
		m.addFact("Ledger entry", ledger.Optional(fmt.Sprint(*e.LedgerSeq)))
	}
	if e.isSample {
		m.title, m.summary = "A test of this webhook", "No call is waiting. A request for approval will look like this."
	}
	return m
}

func (m *message) addFact(name string, value ledger.Optional) {
	if value != "" {
		m.facts = append(m.facts, field{name, wordOrQuoted(string(value))})
	}
}

func (m *message) addApproval(a *Approval) {
	m.addFact("Task", a.TaskID)
	if len(a.Approvers) > 0 {
		names := make([]string, len(a.Approvers))
		for i, name := range a.Approvers {
			names[i] = wordOrQuoted(name)
		}
		m.facts = append(m.facts, field{"Approvers", strings.Join(names, ", ")})
	}
	parsed, _ := jsonval.Parse(string(a.Shown)) // the gate has written it
	shown, _ := parsed.(jsonval.Object)
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		m.arguments = append(m.arguments, field{wordOrQuoted(name), asJSON(shown[name])})
	}
	if a.IsTooLarge {
		m.summary += " Its arguments are too large to keep, so nobody can read them all."
	} else if m.arguments == nil {
		m.summary += " The manifest shows none of its arguments here."
	}
	m.command = "cloakpipe approve --fingerprint " + a.Fingerprint + " --task-id " + taskInCommand(string(a.TaskID)) + " --key YOUR_KEY_FILE"
}

var inertID = lazy.Regexp(`^\w[\w-]{0,127}$`)

// taskInCommand leaves it to the reader to fill in an id that a shell or a chat could act on.
func taskInCommand(id string) string {
	if inertID().MatchString(id) {
		return id
	}
	return "THE_TASK_ABOVE"
}

const argumentsHeading = "Arguments (the call may have others)"
