package analysis

import (
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const (
	day = 24 * time.Hour
	// longestUsualTTL leaves an approver time to come back from a holiday.
	longestUsualTTL = 14 * day
)

// checkTTL gives ttl-long.
func checkTTL(in *inspection) {
	approval := in.tool.Approval
	if approval == nil || approval.TTL <= longestUsualTTL {
		return
	}
	n := approval.Value.Lookup("ttl")
	d := diag.Warnf(diag.TTLLong, n.TextSpan(), "an approval can be used for %d days after it is given; minutes are written `m`", approval.TTL/day)
	d.Severity = diag.Info
	in.report(n, d)
}

// checkLimits gives limit-never, for a limit that another always gets ahead of.
func checkLimits(in *inspection) {
	for _, limit := range in.tool.Limits {
		at := slices.IndexFunc(in.tool.Limits, func(other manifest.Limit) bool { return precludes(other, limit) })
		if at < 0 || !in.budget.Spend(len(in.tool.Limits)) {
			continue
		}
		d := diag.Warnf(diag.LimitNever, limit.Node.Span(), "the limit of %s is never reached, since more than %s is refused", limit, in.tool.Limits[at])
		if limit.Window < time.Hour {
			d = advised(d, "`m` is minutes, and a month is `30d`")
		}
		in.report(limit.Node, d)
	}
}

// precludes reports whether a limit refuses every call that would pass a higher one on the same total, over the same or a shorter time.
func precludes(lower, higher manifest.Limit) bool {
	isSameTotal := lower.Sum.String() == higher.Sum.String() && (lower.By == nil || lower.By.String() == higher.By.String())
	coversItsTime := lower.Window == higher.Window || higher.Window > 0 && lower.Window > higher.Window
	return lower.Then == manifest.Deny && isSameTotal && coversItsTime && lower.Max.Cmp(higher.Max) < 0
}
