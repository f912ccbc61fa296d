package solve

import (
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// resultKeys name a rule's sources, so that the search treats each like a path of the task context. Only these start with a dot.
func resultKeys(r *rule.Rule) []string {
	keys := make([]string, len(r.Sources))
	for i, source := range r.Sources {
		keys[i] = "." + strconv.Quote(source.Tool) + source.Path
	}
	return keys
}

func resultPathOf(key string) (path rule.ResultPath, isResult bool) {
	rest, hasDot := strings.CutPrefix(key, ".")
	quoted, err := strconv.QuotedPrefix(rest)
	if !hasDot || err != nil {
		return path, false
	}
	tool, _ := strconv.Unquote(quoted)
	return rule.ResultPath{Tool: tool, Path: rest[len(quoted):]}, true
}

// Result is a value that a tool must have returned.
type Result struct {
	rule.ResultPath
	Value jsonval.Value
}

// Results are what the sample needs of earlier calls.
func (s Sample) Results() (results []Result) {
	for _, b := range s.bindings {
		if path, isResult := resultPathOf(b.path); isResult && b.isHeld {
			results = append(results, Result{ResultPath: path, Value: b.value})
		}
	}
	return results
}

// Environment is the sample's Task with its Results.
func (s Sample) Environment(given jsonval.Object) rule.Environment {
	returned := rule.ResultSet{}
	for _, result := range s.Results() {
		returned[result.Holding(result.Value)] = true
	}
	return rule.Environment{Task: s.Task(given), Results: returned}
}
