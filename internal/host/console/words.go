package console

import (
	"cmp"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file puts the gate's codes into words for someone who has never seen a manifest.

var reasons = map[string]string{
	"ok":                     "Within the rules",
	"approval_required":      "Needs approval",
	"approval_denied":        "A person denied it",
	"approval_expired":       "Its approval had expired",
	"approval_invalid":       "Its approval was not valid",
	"undeclared_tool":        "The agent may not use this tool",
	"undeclared_argument":    "It has a detail that the rules do not allow",
	"undeclared_resource":    "The agent may not read this resource",
	"undeclared_prompt":      "The agent may not use this prompt",
	"undeclared_method":      "The agent may not make this kind of request",
	"argument_missing":       "A required detail is missing",
	"argument_invalid":       "A detail breaks the rules",
	"scope_mismatch":         "A detail does not belong to this task",
	"task_context_missing":   "The task lacks data that the rules need",
	"policy_denied":          "A policy forbids it",
	"prerequisite_missing":   "An earlier step is missing",
	"flow_blocked":           "Not allowed after what the task has seen",
	"limit_exceeded":         "Over a limit",
	"already_done":           "It was done before",
	"operation_conflict":     "It clashes with an earlier call",
	"operation_unknown":      "Its outcome is unknown",
	"reconcile_before_retry": "An earlier try has no known outcome yet",
	"operations_unavailable": "The gate could not keep track of it",
	"fail_closed":            "The gate could not decide safely",
	"tool_drift":             "The tool has changed since it was reviewed",
	"upstream_unavailable":   "The tool's server could not be reached",
	"request_id_missing":     "The request had no id",
	"request_id_in_use":      "The request's id was in use",
	"unreadable":             "The request could not be read",
	"batch":                  "Several requests were sent as one",
	"not_an_object":          "The message was not a request",
	"noncanonical":           "The request was spelt ambiguously",
}

func plainReason(code string) string { return cmp.Or(reasons[code], diag.Printable(code)) }

func reasonOptions(chosen string) []option {
	var options []option
	for code, label := range reasons {
		options = append(options, option{Value: code, Label: label, IsChosen: code == chosen})
	}
	if chosen != "" && reasons[chosen] == "" {
		options = append(options, option{Value: chosen, Label: plainReason(chosen), IsChosen: true})
	}
	slices.SortFunc(options, func(a, b option) int { return strings.Compare(a.Label, b.Label) })
	return options
}

// plainGrounds reword the start of what the gate tells an author.
var plainGrounds = map[string]string{
	"every call needs approval": "every use of this tool needs a person's approval",
	"the condition holds, or meets a value that is missing or of another type":        "this call meets the condition for approval, or the gate cannot rule that out",
	"the call has a member that a server could take for one that the condition reads": "one of its details has a name that could be mistaken for another",
	"the task is marked ":                     "earlier in this task, the agent handled something that is marked ",
	"the call would pass the limit of ":       "it would go over the limit of ",
	"its receipt was spent by an earlier run": "this same call was approved before, and has already run",
	"its receipt has expired":                 "it was approved before, but the agent did not use the approval in time",
	"its receipt does not count":              "an earlier approval does not count",
}

func plainGround(why string) string {
	for written, plain := range plainGrounds {
		if rest, has := strings.CutPrefix(why, written); has {
			return sentence(plain + diag.Printable(rest))
		}
	}
	return sentence(diag.Printable(why))
}

func whatHappened(e *ledger.Entry) notice {
	isRefused, asks := e.Decision == string(decision.Deny), e.Decision == string(decision.RequireApproval)
	switch {
	case e.Event == ledger.Call && e.Forwarded && isRefused:
		return notice{bad, "Would be refused"}
	case e.Event == ledger.Call && e.Forwarded && asks:
		return notice{caution, "Would need approval"}
	case e.Event == ledger.Call && isRefused:
		return notice{bad, "Refused"}
	case e.Event == ledger.Call && asks:
		return notice{caution, "Needed approval"}
	}
	what := e.Event
	if e.Event == ledger.Outcome || e.Event == ledger.Reconcile {
		what += " " + string(e.Outcome)
	}
	return cmp.Or(events[what], notice{neutral, diag.Printable(what)})
}

var events = map[string]notice{
	ledger.Call:                               {good, "Allowed"},
	ledger.Replay:                             {good, "Repeat, not run again"},
	ledger.Approve:                            {good, "Approved"},
	ledger.Deny:                               {bad, "Denied"},
	ledger.Forget:                             {neutral, "Task's history cleared"},
	ledger.Outcome + " " + ledger.Committed:   {neutral, "Finished"},
	ledger.Outcome + " " + ledger.Failed:      {bad, "Failed"},
	ledger.Outcome + " " + ledger.Unknown:     {caution, "Outcome unknown"},
	ledger.Outcome + " " + ledger.NotSent:     {neutral, "Never sent"},
	ledger.Reconcile + " " + ledger.Committed: {neutral, "Settled: it happened"},
	ledger.Reconcile + " " + ledger.Failed:    {neutral, "Settled: it did not happen"},
}

var (
	identifier   = lazy.Regexp(`^[a-z][a-z0-9]*(?:[_-][a-z0-9]+|[A-Z][a-z0-9]+)*$`)
	wordBoundary = lazy.Regexp(`[_-]|([A-Z])`)
	initialisms  = map[string]bool{"api": true, "cc": true, "bcc": true, "html": true, "iban": true, "id": true, "sku": true, "sql": true, "uri": true, "url": true}
)

// inWords spells order_id or orderId as "Order ID". It gives "" for a name of any other form.
func inWords(name string) string {
	if len(name) > maxNameLength || !identifier().MatchString(name) {
		return ""
	}
	words := strings.Fields(strings.ToLower(wordBoundary().ReplaceAllString(name, " $1")))
	for i, word := range words {
		if initialisms[word] {
			words[i] = strings.ToUpper(word)
		}
	}
	return capitalized(strings.Join(words, " "))
}

// title is a card's heading for a tool.
func title(tool string) template.HTML { return revealName(cmp.Or(inWords(tool), tool)) }

func capitalized(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func sentence(text string) string { return capitalized(strings.TrimSuffix(text, ".")) + "." }

// serverName is "" for a server that nobody has named, since "default" would tell a person nothing.
func serverName(name string) string {
	if name == toolset.DefaultServer {
		return ""
	}
	return name
}

// shortKey is enough of a key's id to tell colleagues apart.
func shortKey(id string) string {
	digits := []rune(id[strings.LastIndexByte(id, ':')+1:])
	return diag.Printable(string(digits[:min(8, len(digits))]))
}

// number groups the digits of a count.
func number(count int) string {
	digits := strconv.Itoa(count)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return number(count) + " " + noun + "s"
}

func plainLength(length time.Duration) string {
	switch {
	case length >= day:
		return counted(int(length/day), "day")
	case length >= time.Hour:
		return counted(int(length/time.Hour), "hour")
	}
	return counted(int(length/time.Minute), "minute")
}

// when never says "today", since a page may stay open overnight.
func when(at time.Time) string {
	if at.Local().Year() != time.Now().Year() {
		return at.Local().Format("2 Jan 2006, 15:04")
	}
	return at.Local().Format("2 Jan, 15:04")
}

func clock(at time.Time) string { return at.Local().Format("15:04") }
