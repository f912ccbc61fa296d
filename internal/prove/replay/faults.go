package replay

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Step leads from a rule to one inside it, by the keys that a manifest has for that: `items`, `additional_properties`, or `args` or `properties` and a name.
type Step []string

const itemsKey = "items"

// From is the rule that the step leads to, or nil.
func (s Step) From(r *rule.Rule) *rule.Rule {
	switch {
	case len(s) == 2:
		return r.Member(s[1])
	case s[0] == itemsKey:
		return r.Items
	}
	return r.Others
}

// FaultKind is the way in which a call breaks a rule.
type FaultKind uint8

// The kinds of fault.
const (
	// Invalid is a value that the rule's own keywords refuse.
	Invalid FaultKind = iota
	// Missing is a required member that was left out. The rule is that member's.
	Missing
	// Undeclared is a member that is not listed. The rule is that of the object.
	Undeclared
)

// fault is one way in which a call breaks a rule. A verdict names only the first.
type fault struct {
	kind  FaultKind
	steps []Step
	// name is that of an Undeclared member.
	name  string
	value jsonval.Value
}

// findFaults visits each fault of a value. steps lead to r.
func findFaults(r *rule.Rule, steps []Step, value jsonval.Value, env rule.Environment, visit func(fault)) {
	violation := r.CheckIn(value, env)
	if violation == nil {
		return
	}
	if violation.Rule == r && violation.Reason != rule.UndeclaredArgument {
		visit(fault{kind: Invalid, steps: steps, value: value})
	}
	down := func(step ...string) []Step { return append(slices.Clip(steps), step) }
	if items, isArray := value.(jsonval.Array); isArray && r.Items != nil {
		toItem := down(itemsKey)
		for _, item := range items {
			findFaults(r.Items, toItem, item, env, visit)
		}
	}
	object, isObject := value.(jsonval.Object)
	if !isObject || r.Type != rule.Object {
		return
	}
	membersKey := manifest.MembersKey(steps == nil)
	for _, member := range r.Members {
		if sent, isSent := object[member.Key.Text]; isSent {
			findFaults(member, down(membersKey, member.Key.Text), sent, env, visit)
		} else if member.Required {
			visit(fault{kind: Missing, steps: down(membersKey, member.Key.Text)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		switch {
		case r.Member(name) != nil:
		case !r.TakesUnlisted(name):
			visit(fault{kind: Undeclared, steps: steps, name: name, value: object[name]})
		case r.Others != nil:
			findFaults(r.Others, down(rule.OthersStep), object[name], env, visit)
		}
	}
}
