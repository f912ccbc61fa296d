package plugin

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// NotInterchangeable must be said wherever a signature is made or fails.
const NotInterchangeable = "these signatures are not known to be interchangeable with Tovio's, whose signed bytes are not public"

const identityPrefix = "did:key:"

// Signer is a publisher's key.
type Signer struct {
	PublicHex string
	Sign      func(message []byte) []byte
}

// signedBytes cover the manifest without its signature, and the artifact.
func (m *Manifest) signedBytes(artifactSum string) []byte {
	document := m.Root.Value().(jsonval.Object)
	if signed, _ := jsonval.Lookup(document, []string{"integrity", "signed"}); signed != nil {
		delete(signed.(jsonval.Object), "signature")
	}
	return fmt.Appendf(nil, "cloakpipe/plugin-signature/v1\n%s\n%s", jsonval.Canonical(document), artifactSum)
}

// Sign returns the manifest with the artifact's digest. With a signer it adds a signature and the signer's identity; without one
// it removes any signature. Everything else stays as written. It returns nil if an error remains after signing.
func (m *Manifest) Sign(artifactSum string, signer *Signer) *Manifest {
	if m.Root.Kind != syntax.Map || slices.ContainsFunc(m.Report.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.Syntax || d.Code == diag.DuplicateKey }) {
		return nil
	}
	if pair, is := misplacedIntegrity(m.Root); is && m.Spec.Integrity == nil {
		m = m.without(pair)
	}
	if integrity := m.Spec.Integrity; integrity != nil && integrity.Node.Kind == syntax.String {
		m = m.without(integrity.Entry)
	}
	if !m.Spec.Integrity.Get().Signed.HasValue() {
		file := m.Report.File
		end := source.Span{Start: len(strings.TrimRight(file.Text, "\r\n")), End: len(file.Text)}
		m = m.edited(diag.Edit{Span: end, Text: strings.ReplaceAll("\n\n[integrity.signed]\n", "\n", file.Newline())})
	}
	if !m.Spec.Integrity.Get().Signed.HasValue() {
		return nil
	}
	m = m.with(m.Spec.Integrity.Value.Signed.Node, "sha256", artifactSum)
	if signer != nil {
		m = m.with(m.Root, "publisher_identity", identityPrefix+signer.PublicHex)
		m = m.with(m.Spec.Integrity.Value.Signed.Node, "signature", "ed25519:"+hex.EncodeToString(signer.Sign(m.signedBytes(artifactSum))))
	} else if old := m.Spec.signed().Signature; old != nil {
		m = m.without(old.Entry)
	}
	if diag.Count(diag.Error, m.Report) > 0 {
		return nil
	}
	return m
}

func (m *Manifest) edited(edits ...diag.Edit) *Manifest {
	file := m.Report.File
	return Compile(file.Edited(diag.Fix{Edits: edits}.Apply(file.Text)))
}

func (m *Manifest) without(pair syntax.Pair) *Manifest {
	removal, _ := pair.RemoveTOML(m.Report.File, false)
	return m.edited(removal)
}

func (m *Manifest) with(table *syntax.Node, key, value string) *Manifest {
	if old, has := table.Entry(key); has {
		return m.edited(old.Replaced(`"` + value + `"`))
	}
	return m.edited(table.AppendTOML(m.Report.File, key+` = "`+value+`"`))
}
