package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// TaskPathMeant is the path in a sample task context that an undeclared reference stands for, or nil.
func TaskPathMeant(tool *manifest.Tool, r manifest.Reference, task jsonval.Object) []string {
	path := r.Dotted()
	last, depth := tool.Args.Follow(r.Path.Names)
	if task == nil || path.HasOriginPrefix() && depth == 0 {
		return nil
	}
	if _, present := jsonval.Lookup(task, path.Names); present {
		return path.Names
	}
	// A near miss of an argument is more likely than one of the task's paths.
	if spell.Nearest(r.Path.Names[depth], last.MemberNames()) != nil {
		return nil
	}
	// A single short name resembles too many others to be worth a guess.
	if near := nearestPath(task, path.Names); near != "" && (len(path.Names) > 1 || len(near) >= len("taskId")) {
		return strings.Split(near, ".")
	}
	if _, present := task[path.Names[0]]; present && depth == 0 {
		return path.Names
	}
	// The prefix itself may be misspelt, as in tsak.ticket.id.
	if _, present := jsonval.Lookup(task, path.Names[1:]); present && len(path.Names) > 1 && spell.IsTypo(path.Names[0], "task") {
		return path.Names[1:]
	}
	return nil
}

// ExplainTaskPaths rewords each undeclared-argument that is about a path of the sample task context, which the compiler does not see.
func ExplainTaskPaths(m *manifest.Manifest, errors []diag.Diagnostic, task jsonval.Object) []diag.Diagnostic {
	errors = slices.Clone(errors)
	if !diag.Has(errors, diag.UndeclaredArgument) {
		return errors
	}
	reworded := map[source.Span]diag.Diagnostic{}
	for _, tool := range m.OwnTools() {
		for _, r := range tool.Undeclared {
			if names := TaskPathMeant(tool, r, task); names != nil {
				reworded[r.Span()] = r.IntoTask(tool, names)
			}
		}
	}
	for i, d := range errors {
		if better, has := reworded[d.Span]; has && d.Code == diag.UndeclaredArgument {
			errors[i] = better
		}
	}
	return errors
}
