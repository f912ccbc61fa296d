package rule

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// checkBound applies `one_of_context`, `or_pattern` and `one_of_result`, of which any one will do.
func (r *Rule) checkBound(value jsonval.Value, env *Environment) *Violation {
	if !r.IsBound() {
		return nil
	}
	var absent []string
	for _, path := range r.Context {
		held, present := jsonval.Lookup(env.Task, path)
		items, isArray := held.(jsonval.Array)
		isArray = isArray && !r.IsBoundWhole
		switch {
		case !present:
			absent = path
		case isArray && jsonval.Contains(items, value), !isArray && jsonval.Equal(held, value):
			return nil
		}
	}
	switch {
	case r.passesOrPattern(value), r.wasReturned(value, env.Results):
		return nil
	case absent != nil:
		return r.violation(TaskContextMissing, "the task context has no "+strings.Join(absent, "."))
	case r.Sources != nil && env.Results == nil:
		return r.violation(TaskContextMissing, "`one_of_result` needs a taskId in the task context")
	}
	return r.mismatch()
}

func (r *Rule) mismatch() *Violation {
	const inContext, inResults = "the task context holds for it", "a listed tool has returned in this task"
	var brief, full []string
	if r.Context != nil {
		brief, full = []string{inContext}, []string{inContext + ", at " + strings.Join(r.ContextPaths(), " or ")}
	}
	if r.Sources != nil {
		brief = append(brief, inResults)
	}
	for _, source := range r.Sources {
		full = append(full, diag.Printable(source.Tool)+" has returned in this task, at "+diag.Printable(source.Path))
	}
	const start = "it is none of the values that "
	mismatch := r.violation(ScopeMismatch, start+strings.Join(brief, ", or that "))
	mismatch.Detail = func() string { return start + strings.Join(full, ", or that ") }
	return mismatch
}

func (r *Rule) passesOrPattern(value jsonval.Value) bool {
	text, isString := value.(string)
	return isString && r.OrPattern != nil && r.OrPattern.FoundIn(text)
}

// ContextPaths are those of Context, each joined by dots.
func (r *Rule) ContextPaths() []string {
	paths := make([]string, len(r.Context))
	for i, path := range r.Context {
		paths[i] = strings.Join(path, ".")
	}
	return paths
}

// NeedsContextFor reports whether value passes only if the task context or an earlier result holds it.
func (r *Rule) NeedsContextFor(value jsonval.Value) bool {
	return r.IsBound() && (value != nil || !r.Nullable) && !r.passesOrPattern(value)
}
