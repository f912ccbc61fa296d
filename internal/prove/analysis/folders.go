package analysis

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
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
