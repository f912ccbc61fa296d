package analysis

import (
	"time"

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
