package analysis

import (
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func inspectNamed(named *manifest.NamedRule, around Surroundings) []finding {
	if named.IsUse {
		return nil
	}
	in := &inspection{Surroundings: around, file: named.Rule.Key.File(), budget: automata.NewBudget(toolBudget)}
	a := argument{Rule: named.Rule, name: named.Name}
	in.checkRule(a)
	in.inside(a)
	return in.found
}

// occurrence is all that the warnings about a rule depend on.
type occurrence struct {
	written                            *syntax.Node
	name                               string
	isConfined, isRequired, isNullable bool
}

func (in *inspection) isFirstVisit(a argument) bool {
	at := occurrence{written: a.Written, name: a.name, isConfined: a.isConfined, isRequired: a.Required, isNullable: a.Nullable}
	if in.visited[at] {
		return false
	}
	if in.visited == nil {
		in.visited = map[occurrence]bool{}
	}
	in.visited[at] = a.Written != nil
	return true
}

// aboutDefinition keeps the findings that belong on a rule's name. The others depend on where the rule is used, and are found there.
func aboutDefinition(all []finding) []finding {
	return slices.DeleteFunc(slices.Clone(all), func(found finding) bool { return found.about == nil })
}

func usedRules(m *manifest.Manifest) map[*manifest.NamedRule]bool {
	isUsed := map[*manifest.NamedRule]bool{}
	for _, use := range m.Uses {
		isUsed[use.Target] = true
	}
	return isUsed
}

// unusedRules gives unused-rule. A rules file has none, since its rules are there for others. An error may hide a use.
func unusedRules(m *manifest.Manifest, isUsed map[*manifest.NamedRule]bool) (found []diag.Diagnostic) {
	if len(m.Rules) == 0 || m.IsRulesFile() || diag.Count(diag.Error, m.Report) > 0 {
		return nil
	}
	aliased := sync.OnceValue(func() map[*syntax.Node]bool { return aliasTargets(m.Root) })
	for _, named := range m.Rules {
		if !isUsed[named] && !aliased()[named.Rule.Written] {
			found = append(found, diag.Warnf(diag.UnusedRule, named.Rule.Key.Span(), "nothing in the manifest uses the rule %s, so it restricts no call", diag.Quote(named.Name)))
		}
	}
	return found
}

func aliasTargets(root *syntax.Node) map[*syntax.Node]bool {
	targets := map[*syntax.Node]bool{}
	for _, alias := range root.Aliases() {
		targets[alias.Resolve()] = true
	}
	return targets
}
