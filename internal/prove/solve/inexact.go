package solve

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// IsInexact reports whether one of the rules, or a rule inside one, has an inexact constraint. A rule may be nil.
func IsInexact(rules ...*rule.Rule) bool {
	return slices.ContainsFunc(rules, func(r *rule.Rule) bool {
		return r != nil && (slices.ContainsFunc(r.Constraints, isInexact) || IsInexact(r.Inner()...))
	})
}

func isInexact(constraint rule.Constraint) bool { return constraint.Model(nil).IsInexact }

// WithoutInexact is a copy of a rule with only its exact constraints. It takes all that the rule does.
func WithoutInexact(r *rule.Rule) *rule.Rule {
	exact := *r
	exact.Constraints = slices.DeleteFunc(slices.Clone(r.Constraints), isInexact)
	return &exact
}

// withEachVerdict gives each sample once for each way in which the inexact constraints of the open rules might judge it.
func (s *search) withEachVerdict(p *Place, samples []Sample, open sides) (all []Sample) {
	ways := []sides{{}}
	for i := range p.Rules {
		if !open.has(i) || !s.budget.Spend(len(ways)*len(p.Rules)*sampleCost) {
			continue
		}
		for _, failing := range ways {
			ways = append(ways, failing.with(i))
		}
	}
	for _, failing := range ways {
		for _, sample := range samples {
			if !p.canFailAlone(failing, sample.passes.minus(failing)) {
				continue
			}
			for i := range p.Rules {
				if failing.has(i) && sample.passes.has(i) {
					sample.fail(i, p)
				}
			}
			if !sample.passes.isEmpty() {
				all = append(all, sample)
			}
		}
	}
	return all
}

// canFailAlone reports whether a value might fail the inexact constraints of some rules while it passes those of others.
func (p *Place) canFailAlone(failing, passing sides) bool {
	for i, fails := range p.Rules {
		for j, passes := range p.Rules {
			if failing.has(i) && passing.has(j) && ImpliesInexact(passes, fails) {
				return false
			}
		}
	}
	return true
}

// ImpliesInexact reports whether each inexact constraint of b follows from one of a's.
func ImpliesInexact(a, b *rule.Rule) bool {
	for _, wanted := range b.Constraints {
		implies := func(given rule.Constraint) bool { return rule.Implies(given, wanted) }
		if isInexact(wanted) && !slices.ContainsFunc(a.Constraints, implies) {
			return false
		}
	}
	return true
}

// Tasks are the task contexts in which to look for a witness. There is at least one, and the nth has each constraint's nth example.
func Tasks(rules ...*rule.Rule) []jsonval.Object {
	examples, count := taskExamples(rules...), 1
	for _, example := range examples {
		count = max(count, len(example.Values))
	}
	tasks := make([]jsonval.Object, count)
	for i := range tasks {
		tasks[i] = jsonval.Object{}
		for _, example := range examples {
			tasks[i] = jsonval.With(tasks[i], example.Path, example.Values[i%len(example.Values)])
		}
	}
	return tasks
}

func taskExamples(rules ...*rule.Rule) (examples []rule.TaskExample) {
	for _, r := range rules {
		if r != nil {
			examples = slices.Concat(examples, r.Model(nil).TaskExamples, taskExamples(r.Inner()...))
		}
	}
	return examples
}
