package plugin

import (
	"crypto/ed25519"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Status is what verifying a package finds.
type Status string

// The statuses.
const (
	PublisherVerified Status = "publisher-verified"
	Development       Status = "development"
	Refused           Status = "refused"
)

// Verify checks a package. The report has the manifest's diagnostics, and the reason for a refusal.
func (m *Manifest) Verify(artifactSum string, publishers *Publishers, requirePublisher bool) (Status, diag.Report) {
	if diag.Count(diag.Error, m.Report) > 0 {
		return Refused, m.Report
	}
	refuse := func(why diag.Diagnostic) (Status, diag.Report) {
		return Refused, report(m.Report.File, append(slices.Clone(m.Report.Diagnostics), why))
	}
	signed, identity := m.Spec.signed(), m.Spec.PublisherIdentity
	status := publishers.TrustStatus(identity.Get())
	switch {
	case signed.SHA256 != nil && !strings.EqualFold(signed.SHA256.Value, artifactSum):
		return refuse(diag.Errorf(diag.PluginArtifactDigest, signed.SHA256.Node.Span(), "the artifact is not the one that was signed: its SHA-256 is %s", artifactSum))
	case signed.Signature != nil && !m.isSignedBy(identity.Value, signed.Signature.Value, artifactSum):
		return refuse(diag.Errorf(diag.PluginSignature, signed.Signature.Node.Span(),
			"the signature is not its publisher's over this manifest and artifact; %s", NotInterchangeable))
	case status == Revoked:
		return refuse(diag.Errorf(diag.PluginPublisher, identity.Node.Span(), "this publisher has been revoked"))
	case signed.Signature != nil && status == Trusted:
		return PublisherVerified, m.Report
	case !requirePublisher:
		return Development, m.Report
	case signed.Signature != nil:
		return refuse(diag.Errorf(diag.PluginPublisher, identity.Node.Span(), "a verified publisher is required, and this one is not trusted"))
	}
	return refuse(diag.Errorf(diag.PluginPublisher, m.Spec.Integrity.Entry.Key.Span(), "a verified publisher is required, and this package has no signature"))
}

func (m *Manifest) isSignedBy(identity, signature, artifactSum string) bool {
	key, _ := hex.DecodeString(strings.TrimPrefix(identity, identityPrefix)) // the compiler has checked it
	bytes, _ := hex.DecodeString(strings.TrimPrefix(signature, "ed25519:"))
	return signatureForm().MatchString(signature) && ed25519.Verify(key, m.signedBytes(artifactSum), bytes)
}
