package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// PolicyUser is a manifest that names a policy file.
type PolicyUser struct {
	*manifest.Manifest
	// Policy has the policies of all its files, and is nil if one cannot be read.
	Policy *policy.Set
	// Task is the sample task context beside it, or nil.
	Task jsonval.Object
}

// knowsAllPolicies is false where an error may hide one.
func (u PolicyUser) knowsAllPolicies() bool {
	return u.Policy != nil && !u.Policy.HasErrors() && u.HasAllFiles()
}

// PolicyAnalyzer looks at one policy file as its manifests are edited, and asks the engine again only about the tools that have changed.
// The zero value is ready.
type PolicyAnalyzer struct {
	// memories are by the path of a manifest.
	memories map[string]*memory
	// latest is the last review, which most edits leave true.
	latest *review
}

// memory holds the engine's answers for one manifest, while all that they depend on besides a tool stays the same.
type memory struct {
	files   []*policy.Set
	release string
	// counted says, of each tool whose counter a policy names, whether it is declared.
	counted map[string]bool
	answers map[*manifest.Tool]map[question]any
}

// question names a check, and the parts of a policy that it is about.
type question struct {
	check  string
	policy *cedar.Policy
	parts  [2]*cedar.Expr
	// variant tells apart a check's questions about the same parts.
	variant int
}

func (a *PolicyAnalyzer) memoryFor(user PolicyUser, set *policy.Set) *memory {
	path, files := user.Report.File.Path, append([]*policy.Set{set}, user.Policy.Files()...)
	known := a.memories[path]
	if known == nil || !known.isFor(user, files) {
		known = newMemory(user, files)
		if a.memories == nil {
			a.memories = map[string]*memory{}
		}
		a.memories[path] = known
	}
	// Each edit leaves one old version of a tool behind.
	if len(known.answers) > len(user.Tools)+len(user.Tools)/8 {
		for tool := range known.answers {
			if user.Tool(tool.Name) != tool {
				delete(known.answers, tool)
			}
		}
	}
	return known
}

func newMemory(user PolicyUser, files []*policy.Set) *memory {
	m := &memory{files: files, release: user.Release, counted: map[string]bool{}, answers: map[*manifest.Tool]map[question]any{}}
	for _, file := range files {
		for _, p := range file.Policies {
			for e := range p.All() {
				m.noteCounters(user, append([]cedar.Name{e.Name}, e.Names...))
			}
		}
	}
	return m
}

func (m *memory) noteCounters(user PolicyUser, names []cedar.Name) {
	for _, name := range names {
		if counter, is := policy.ParseCounter(name.Text); is {
			m.counted[counter.Tool] = user.Tool(counter.Tool) != nil
		}
	}
}

func (m *memory) isFor(user PolicyUser, files []*policy.Set) bool {
	for tool, wasDeclared := range m.counted {
		if wasDeclared != (user.Tool(tool) != nil) {
			return false
		}
	}
	return m.release == user.Release && slices.Equal(m.files, files)
}

// Each question takes so much of a review's budget, remembered or not, so that no warning depends on what is remembered.
const questionCost = 10

// costed is an answer with what its models took of modelBudget, which a review also pays each time.
type costed[T any] struct {
	answer T
	steps  int
}

// ask gives the answer to a question about a tool, and works it out if it is new. It gives the zero value, which must draw no warning,
// if one of the review's budgets is spent or the tool has an error.
func ask[T any](r *review, s subject, q question, work func(subject) T) (answer T) {
	if r.models.IsSpent() || !r.budget.Spend(questionCost) {
		return answer
	}
	known := remember(r, s, q, func() (known costed[T]) {
		if hasError(s.tool.Args) {
			return known
		}
		s.steps = &known.steps
		known.answer = work(s)
		return known
	})
	r.models.Spend(known.steps)
	return known.answer
}

func remember[T any](r *review, s subject, q question, work func() T) T {
	answers := r.memories[s.manifest].answers
	if known, isKnown := answers[s.tool][q]; isKnown {
		return known.(T)
	}
	if answers[s.tool] == nil {
		answers[s.tool] = map[question]any{}
	}
	answer := work()
	answers[s.tool][q] = answer
	return answer
}
