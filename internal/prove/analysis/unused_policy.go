package analysis

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// ActionsIn are the tools that a policy file names, even if it has errors.
func ActionsIn(file *source.File) (names []string) {
	for _, reference := range cedar.References(file.Text, source.Span{End: len(file.Text)}) {
		if (reference.Type == "Action" || reference.Type == "Tool") && len(reference.Names) > 0 {
			names = append(names, reference.Names[0].Text)
		}
	}
	return names
}

// UnusedPolicy is policy-unused, for a file beside a manifest that has no `policy`, and a tool that it names.
func UnusedPolicy(m *manifest.Manifest, fileName, tool string) diag.Diagnostic {
	release, _ := m.Root.Entry("release")
	d := diag.Warnf(diag.PolicyUnused, release.Key.Span(), "%s speaks of %s, but this manifest has no `policy`, so none of it is enforced", diag.Quote(fileName), diag.Quote(tool))
	entry := syntax.Sample("policy: " + syntax.Layout{}.Spell(fileName))
	return d.WithFix("name it as the policy", m.Root.Append(m.Report.File, entry))
}
