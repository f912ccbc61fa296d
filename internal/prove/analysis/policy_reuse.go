package analysis

import (
	"reflect"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// reading is what a review has read of the tools, besides their names.
type reading struct {
	// subjects are the tools whose rules it has looked into.
	subjects map[*manifest.Tool]bool
	// arguments are the names that would bring another tool among those.
	arguments    []string
	hasReadMarks bool
}

// subject is the only way from a review to a tool's rules, so that an edit of those renews the review.
func (r *review) subject(m *manifest.Manifest, tool *manifest.Tool) subject {
	r.subjects[tool] = true
	return subject{manifest: m, tool: tool}
}

// isPlain reports whether a policy that speaks of some arguments cannot tell a tool from one that has none.
func isPlain(tool *manifest.Tool, arguments []string) bool {
	return !tool.Args.UncertainType && !slices.ContainsFunc(arguments, func(name string) bool { return tool.Args.Member(name) != nil })
}

// holdsFor reports whether a review of later versions of the manifests would find the same.
func (r *review) holdsFor(set *policy.Set, users []PolicyUser) bool {
	return r != nil && r.file == set.Report.File && slices.EqualFunc(r.users, users, func(earlier, user PolicyUser) bool {
		replaced, ok := user.Replacements(earlier.Tools)
		return ok && !slices.ContainsFunc(replaced, r.isTouchedBy) &&
			earlier.Release == user.Release && earlier.Uncertain == user.Uncertain && earlier.knowsAllPolicies() == user.knowsAllPolicies() &&
			slices.Equal(earlier.Policy.Files(), user.Policy.Files()) && reflect.DeepEqual(earlier.Task, user.Task)
	})
}

func (r reading) isTouchedBy(tool manifest.Replacement) bool {
	hasSameMarks := tool.Old.MayHideMarks == tool.New.MayHideMarks && slices.Equal(manifest.Texts(tool.Old.Marks), manifest.Texts(tool.New.Marks))
	return r.subjects[tool.Old] || !isPlain(tool.New, r.arguments) || r.hasReadMarks && !hasSameMarks
}
