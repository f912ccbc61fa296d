package decision

import "github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"

// ExactFingerprint is what a receipt is signed for. It is the call's fingerprint, unless a number has digits that canonical JSON drops:
// a server may read those, so they are hashed too, and an approval of one value never allows another. It is "" for a number out of range.
func ExactFingerprint(release, tool string, arguments jsonval.Value) string {
	if !losesDigits(arguments) {
		return fingerprint(release, tool, arguments)
	}
	document := jsonval.Object{"release": release, "tool": tool, "arguments": arguments}
	return jsonval.Digest(append([]byte("cloakpipe.co/exact-tool-call/v1\n"), jsonval.Exact(document)...))
}

// ExactArguments tells a retry from another call in the same way. canonical is the arguments' canonical JSON, which serves for most.
func ExactArguments(arguments jsonval.Value, canonical string) string {
	if !losesDigits(arguments) {
		return canonical
	}
	return string(jsonval.Exact(arguments))
}

func losesDigits(arguments jsonval.Value) bool {
	return !jsonval.Overflows(arguments) && jsonval.HasNumber(arguments, jsonval.Number.IsRounded)
}

// MayNeedApprovalFor is MayNeedApproval for one call, whose arguments may rule the manifest's condition out.
func (d *Decider) MayNeedApprovalFor(call *Checked) bool {
	return call.approvalGrounds != nil || call.Tool.HistoryMayAskApproval() || d.authorizer != nil && d.authorizer.MayAskApproval(call.Tool.Name)
}
