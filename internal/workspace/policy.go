package workspace

import (
	"errors"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
)

var errSelf = errors.New("it is this manifest itself")

// unreadablePolicy names the path as it is written, so that the message is the same from any folder.
func unreadablePolicy(m *manifest.Manifest, err error) diag.Diagnostic {
	written := m.Policy.Text
	d := diag.Errorf(diag.PolicyUnreadable, m.Policy.TextSpan(), "the policy %s cannot be read: %s", diag.Quote(written), WhyUnreadable(err))
	if strings.Contains(written, `\`) {
		d.Message += "; write the path with `/`, which works on every system"
	}
	return d
}

// SavedPolicyDigest is the policy's, but that of its file where a buffer has the file's text: editors leave out a byte-order mark.
func (r *Release) SavedPolicyDigest() string {
	if _, err := statRegular(r.PolicyPath); err == nil {
		if saved, err := ReadFile(r.PolicyPath); err == nil && saved.Text == r.Policy.Report.File.Text {
			return jsonval.Digest([]byte(saved.Saved))
		}
	}
	return r.Policy.Digest()
}
