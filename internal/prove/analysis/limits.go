package analysis

import (
	"math/big"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// checkLimits gives limit-never, for a limit that another always gets ahead of.
func checkLimits(in *inspection) {
	for _, limit := range in.tool.Limits {
		at := slices.IndexFunc(in.tool.Limits, func(other manifest.Limit) bool { return precludes(other, limit) })
		if at < 0 || !in.budget.Spend(len(in.tool.Limits)) {
			continue
		}
		d := diag.Warnf(diag.LimitNever, limit.Node.Span(), "the limit of %s is never reached, since more than %s is refused", limit, in.tool.Limits[at])
		if limit.Then != manifest.Deny {
			d.Message += ", so it asks nobody"
		}
		if limit.Window > 0 && limit.Window < time.Hour {
			d = advised(d, "`m` is minutes, and a month is `30d`")
		}
		in.report(limit.Node, d)
	}
}

// precludes reports whether a limit refuses every call that would pass a higher one on the same total, over the same or a shorter time.
func precludes(lower, higher manifest.Limit) bool {
	isSameTotal := lower.Sum.String() == higher.Sum.String() && (lower.By == nil || lower.By.String() == higher.By.String())
	coversItsTime := lower.Window == higher.Window || higher.Window > 0 && lower.Window > higher.Window
	order := lower.Max.Cmp(higher.Max)
	return lower.Then == manifest.Deny && isSameTotal && coversItsTime && (order < 0 || order == 0 && higher.Then != manifest.Deny)
}

var namesProse = lazy.Regexp(`^(?:body|text|message|content|comment|reason|note|memo|description|subject|title|summary)$`)

// checkLimitGroups gives limit-dodged, where each limit has a total for each value of something that the agent can make up at no cost.
func checkLimitGroups(in *inspection) {
	isDodged := func(limit manifest.Limit) bool {
		// One call for each text keeps out duplicates, which is all that such a limit is for.
		if limit.By == nil || limit.By.FromTask || limit.Sum == nil && limit.Max.Cmp(big.NewRat(1, 1)) <= 0 {
			return false
		}
		r, name := in.tool.Args.At(limit.By.Names), limit.By.Names[len(limit.By.Names)-1]
		isMadeUp := namesProse().MatchString(name) || namesAnAmount().MatchString(name) || limit.By.String() == limit.Sum.String()
		return isMadeUp && r != nil && !r.Uncertain && r.AnyOf == nil && r.Values() == nil && !r.IsBound()
	}
	if len(in.tool.Limits) == 0 || slices.ContainsFunc(in.tool.Limits, func(limit manifest.Limit) bool { return !isDodged(limit) }) {
		return
	}
	by := in.tool.Limits[0].By
	in.report(by.Node, diag.Warnf(diag.LimitDodged, by.Node.TextSpan(),
		"each value of %s has a total of its own, so the agent gets past the limit by changing it", diag.Quote(by.String())))
}

// No task is meant to move money in so many calls.
var implausibleCount = big.NewRat(100, 1)

// checkLimitUnit gives limit-counts-calls.
func checkLimitUnit(in *inspection) {
	tool := in.tool
	if tool.Effect == manifest.Read || slices.ContainsFunc(tool.Limits, func(limit manifest.Limit) bool { return limit.Sum != nil }) {
		return
	}
	at := slices.IndexFunc(tool.Limits, func(limit manifest.Limit) bool { return limit.Window == 0 && limit.Max.Cmp(implausibleCount) >= 0 })
	for i := 0; at >= 0 && i < len(tool.Args.Members); i++ {
		if name := tool.Args.Members[i].Key.Text; namesAnAmount().MatchString(name) && canSum(tool.Args, []string{name}) {
			n := tool.Limits[at].Node
			d := diag.Warnf(diag.LimitCountsCalls, n.Span(), "without `sum`, this limit counts calls, and does not add up %s", diag.Quote(name))
			d.Severity = diag.Info
			in.report(n, d)
			return
		}
	}
}
