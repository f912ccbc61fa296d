package decision

import "github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"

// ExactFingerprint is what a receipt is signed for. It is the call's fingerprint, unless a number has digits that canonical JSON drops:
// a server may read those, so they are hashed too, and an approval of one value never allows another. It is "" for a number out of range.
func ExactFingerprint(release, tool string, arguments jsonval.Value) string {
	if jsonval.Overflows(arguments) || !jsonval.HasNumber(arguments, jsonval.Number.IsRounded) {
		return fingerprint(release, tool, arguments)
	}
	document := jsonval.Object{"release": release, "tool": tool, "arguments": arguments}
	return jsonval.Digest(append([]byte("cloakpipe.co/exact-tool-call/v1\n"), jsonval.Exact(document)...))
}

// MayNeedApprovalFor is MayNeedApproval for one call, whose arguments may rule the manifest's condition out.
func (d *Decider) MayNeedApprovalFor(call *Checked) bool {
	return call.approvalGrounds != nil || call.Tool.HistoryMayAskApproval() || d.authorizer != nil && d.authorizer.MayAskApproval(call.Tool.Name)
}
