package analysis

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Drafter writes the rules for some of a server's arguments, as lines of YAML. It gives none if it cannot write them all.
type Drafter func(d toolset.Definition, names []string) (lines []string)

// effectsOf are those that fit a tool that is not read-only, the likelier first.
func effectsOf(d toolset.Definition) []manifest.Effect {
	if d.Annotations()["destructiveHint"] == false {
		return []manifest.Effect{manifest.Write}
	}
	return []manifest.Effect{manifest.Write, manifest.Irreversible}
}

// withDraftedArguments offers to declare arguments as the server describes them.
func (in *inspection) withDraftedArguments(d diag.Diagnostic, definition toolset.Definition, names []string) diag.Diagnostic {
	if in.draft == nil {
		return d
	}
	lines, mapping := in.draft(definition, names), in.tool.Written.Lookup("args")
	text := strings.Join(lines, "\n")
	if mapping == nil {
		mapping, text = in.tool.Written, "args:\n  "+strings.Join(lines, "\n  ")
	}
	if lines == nil || !in.tool.CanEdit(mapping) {
		return d
	}
	return d.WithWideningFix("declare "+diag.QuotedList(names, "and")+" as in the tools lock", mapping.Append(in.file, syntax.Sample(text)))
}
