package analysis

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// checkFolderPlaceholders gives context-unknown-path for the placeholders in a path's `under`.
func checkFolderPlaceholders(in *inspection, a argument) {
	for i, folder := range rule.Get[manifest.Path](a.Rule).Under {
		if folder.TaskPath != nil {
			names := source.Span{Start: len(typed.PlaceholderStart), End: strings.IndexByte(folder.String(), '}')}
			in.checkTaskPath(a.Written.Lookup("under").Items[i].Resolve(), folder.TaskPath, names)
		}
	}
}

// checkExceptions gives except-misleading. Its fix may allow more, since the paths that the entry matches as written may then pass.
func checkExceptions(in *inspection, a argument) {
	path := rule.Get[manifest.Path](a.Rule)
	for i, glob := range path.Except {
		problem := glob.Misleading(path.Under)
		if problem == nil {
			continue
		}
		entry := a.Written.Lookup("except").Items[i].Resolve()
		d := diag.Warnf(diag.ExceptMisleading, entry.TextSpan(), "the entry %s %s", diag.Quote(glob.String()), problem.Why)
		if problem.Fix != "" {
			d = d.WithWideningFix("change to "+diag.Quote(problem.Fix), entry.ReplaceText(problem.Fix)...)
		}
		in.report(entry, d)
	}
}
