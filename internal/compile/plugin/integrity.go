package plugin

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const localDev = "local_dev"

var signatureForm = lazy.Regexp(`^ed25519:[0-9a-fA-F]{128}$`)

func (s *DocumentSpec) signed() SignedSpec { return s.Integrity.Get().Signed.Get() }

func (c compiler) checkIntegrity() {
	integrity, signed := c.spec.Integrity, c.spec.signed()
	if integrity == nil {
		c.checkPosition()
	} else if n := integrity.Node; n.Kind == syntax.String && n.Text != localDev {
		c.Report(diag.Errorf(diag.PluginIntegrity, n.Span(), `"integrity" is "local_dev", or else a table [integrity.signed]; it cannot be %s`, diag.Quote(n.Text)).
			WithFix(`change to "local_dev", so that the artifact is not checked`, n.ReplaceText(localDev)...))
	}
	if sum := signed.SHA256; sum.HasValue() && !sumForm().MatchString(sum.Value) {
		c.Report(diag.Errorf(diag.PluginIntegrity, sum.Node.Span(), "a SHA-256 is 64 hex digits, which %s is not; `cloakpipe plugin sign` writes it", diag.Quote(sum.Value)))
	}
	signature := signed.Signature
	if signature.HasValue() && !signatureForm().MatchString(signature.Value) {
		c.Report(diag.Warnf(diag.PluginSignature, signature.Node.Span(), "a signature is `ed25519:` and 128 hex digits, so this one cannot verify"))
	}
	if signature != nil && c.spec.PublisherIdentity == nil && !c.document.Root.Uncertain {
		c.Report(diag.Errorf(diag.PluginIdentity, signature.Entry.Key.Span(), `a signature needs "publisher_identity" at the top of the file, to say whose key made it`))
	}
}

// misplacedIntegrity is the line that was meant for the top, but stands under a header.
func misplacedIntegrity(root *syntax.Node) (syntax.Pair, bool) {
	for _, table := range root.Entries() {
		if table.Value.Kind != syntax.Map || table.Value.Style != syntax.Block {
			continue
		}
		if pair, has := table.Value.Entry("integrity"); has && pair.Value.Kind == syntax.String {
			return pair, true
		}
		if pair, has := misplacedIntegrity(table.Value); has {
			return pair, true
		}
	}
	return syntax.Pair{}, false
}

func (c compiler) checkPosition() {
	pair, is := misplacedIntegrity(c.document.Root)
	if !is {
		return
	}
	c.removeDiagnostics(func(d diag.Diagnostic) bool {
		return d.Span == pair.Key.Span() && d.Code == diag.UnknownKey || d.Code == diag.MissingKey && strings.Contains(d.Message, `key "integrity"`)
	})
	wrong := diag.Errorf(diag.PluginIntegrityPosition, pair.Key.Span(),
		`"integrity" stands below a table's header, so it belongs to that table and the manifest lacks it; it must stand above the first header`)
	removal, line := pair.RemoveTOML(c.File, true)
	if insertion := c.document.Root.AppendTOML(c.File, line); insertion.Span.End <= removal.Span.Start {
		wrong = wrong.WithSafeFix("move it above the first header", insertion, removal)
	}
	c.Report(wrong)
}
