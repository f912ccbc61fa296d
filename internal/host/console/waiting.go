package console

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// earlierCalls is how many of its task's calls a card lists.
const earlierCalls = 4

type waitingCard struct {
	operator.WaitingCall
	Details details
	// Warning says why the arguments are not all shown, or why the call cannot be approved.
	Warning        notice
	IsIrreversible bool
	Reasons        []approval.Ground
	// Rules is the tool's part of the manifest. It is empty unless the console has that manifest.
	Rules template.HTML
	// Earlier are the last few of the EarlierCount calls that its task made before.
	Earlier      []activityRow
	EarlierCount int
	Archived     string

	CanDecide, CanApprove, IsBlind bool
	MaxReasonLength                int
}

func (c *Console) waitingCards(inView []string, limit int) (cardChanges, error) {
	waiting, err := c.Desk.WaitingBeyond(inView, limit)
	if err != nil {
		return cardChanges{}, err
	}
	changes := cardChanges{Ended: map[string]notice{}, Others: waiting.Others}
	for id, made := range waiting.Ended {
		changes.Ended[id] = c.describeDecision(made)
	}
	moments := make([]store.TaskMoment, len(waiting.Added))
	for i, call := range waiting.Added {
		moments[i] = store.TaskMoment{TaskID: call.TaskID, At: call.AskedAt}
	}
	pasts, err := c.Desk.Store.Pasts(moments, earlierCalls)
	if err != nil {
		return cardChanges{}, err
	}
	archived, err := c.archiveNote()
	if err != nil {
		return cardChanges{}, err
	}
	cards := make([]waitingCard, len(waiting.Added))
	for i, call := range waiting.Added {
		cards[i] = c.waitingCard(call, pasts[i])
		cards[i].Archived = archived
	}
	changes.Added, err = c.renderCards("waitingCards", cards)
	return changes, err
}

func (c *Console) waitingCard(call operator.WaitingCall, past store.Past) waitingCard {
	card := waitingCard{
		WaitingCall: call, Warning: accessWarnings[call.Access], Earlier: c.rows(past.Last), EarlierCount: past.Calls,
		CanDecide: c.Desk.Key != nil, IsBlind: call.Access != operator.Verified, MaxReasonLength: operator.MaxReasonLength,
		CanApprove: call.Access != operator.Mismatch && call.Access != operator.OtherKey && call.TaskID != "",
	}
	if call.TaskID == "" && card.CanDecide && call.Access != operator.Mismatch {
		card.Warning = notice{Tone: caution, Text: "This call cannot be approved, because an approval is for one task, and it belongs to none."}
	}
	tool := c.toolOf(call.Call)
	if tool != nil {
		card.IsIrreversible, card.Rules = tool.Effect == manifest.Irreversible, writtenRules(tool)
	}
	if card.IsBlind {
		card.Details = layOut(call.Shown, nil)
	} else {
		card.Details = layOut(call.Arguments, tool)
	}
	if card.IsBlind && card.CanDecide && len(card.Details.Fields) > 0 {
		card.Warning.Text += " The details below could not be checked against the call."
	}
	for _, ground := range call.Grounds {
		ground.Why = plainGround(ground.Why)
		card.Reasons = append(card.Reasons, ground)
	}
	return card
}

var accessWarnings = map[operator.Access]notice{
	operator.NoKey:    {neutral, "The full details are encrypted. Only an approver's key opens them."},
	operator.OtherKey: {caution, "The gate does not trust your key, so you can neither read the full details nor approve this call."},
	operator.TooLarge: {caution, "The full details are too large to show (over 1 MiB). If you approve, you approve what you have not read."},
	operator.NotKept:  {caution, "The gate did not keep the full details. It may be of an earlier release, or have no approver's key, in which case no approval counts."},
	operator.Mismatch: {bad, "The stored details are not those of this call, so it cannot be approved. Tell whoever runs the gate that its database was changed or damaged."},
}

// toolOf is nil unless the console has the very manifest under which the call was made.
func (c *Console) toolOf(call approval.Call) *manifest.Tool {
	for _, m := range c.Manifests {
		if m.Digest() == call.Release {
			return m.Tool(call.Tool)
		}
	}
	return nil
}

func writtenRules(tool *manifest.Tool) template.HTML {
	if tool.Written == nil {
		return ""
	}
	file, span := tool.Written.File(), tool.Written.Span()
	text := file.Text[file.Line(file.LineOf(span.Start)).Start:span.End]
	indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
	text = strings.NewReplacer("\r\n"+indent, "\n", "\n"+indent, "\n").Replace(text)
	return new(revealer).text(strings.TrimSpace(text))
}

func (c *Console) describeDecision(made *approval.Decision) notice {
	if made == nil {
		return notice{Tone: neutral, Text: "This call no longer waits."}
	}
	verb := "denied"
	if made.IsApproval {
		verb = "approved"
	}
	text := "Someone else " + verb + " this at " + clock(made.At)
	switch {
	case c.isOwnKey(made.By):
		text = "This was already " + verb + " with your key at " + clock(made.At)
	case made.By != "":
		text += ", with key " + shortKey(made.By)
	}
	if made.Reason != "" {
		return notice{Tone: caution, Text: text + ": “" + diag.Printable(strings.Join(strings.Fields(made.Reason), " ")) + "”"}
	}
	return notice{Tone: caution, Text: text + "."}
}

func (c *Console) isOwnKey(id string) bool { return c.Desk.Key != nil && c.Desk.Key.ID == id }

func (c *Console) approve(r *http.Request) (any, error) {
	return c.decide(r, c.waitingCards, notice{Tone: good, Text: "You approved this. The agent may go ahead."}, c.Desk.Approve)
}

func (c *Console) deny(r *http.Request) (any, error) {
	return c.decide(r, c.waitingCards, notice{Tone: bad, Text: "You denied this. It will not run."}, func(id string) error {
		return c.Desk.Deny(id, r.PostFormValue("reason"))
	})
}
