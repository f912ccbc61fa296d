package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// kinds is a set of Cedar's types. The empty set is for a value of which nothing is known, such as a task's, and fits anywhere.
type kinds uint16

const (
	kindBool kinds = 1 << iota
	kindLong
	kindDecimal
	kindString
	kindSet
	kindRecord
	kindEntity
	kindIP
	kindDatetime
	kindDuration

	kindJSON = kindBool | kindLong | kindDecimal | kindString | kindSet | kindRecord
)

var kindNames = []string{"a boolean", "a whole number", "a decimal", "a string", "a set", "a record", "an entity", "an IP address", "a datetime", "a duration"}

func (k kinds) String() string {
	var names []string
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return diag.List(names, "or")
}

// operand is what is known of an expression's value.
type operand struct {
	kinds kinds
	// path leads to it from a variable, if one does.
	path []string
	// rule is an argument's.
	rule *rule.Rule
	// entity is its type and id, if they are known.
	entity string
	// parts are a literal's items or members. record is the literal, if it has members.
	parts  []operand
	record *cedar.Expr
	// either holds the branches of an `if`. The value is one of them.
	either []operand
}

func entityOperand(typ, id string) operand {
	return operand{kinds: kindEntity, entity: typ + "::" + id}
}

func (s subject) variable(name string) operand {
	value := operand{kinds: kindEntity}
	switch name {
	case "principal":
		value = entityOperand(policy.ReleaseType, s.manifest.Release)
	case "action":
		value = entityOperand(policy.ActionType, s.tool.Name)
	case "context":
		value.kinds = kindRecord
	}
	value.path = []string{name}
	return value
}

// presence says whether an attribute is there.
type presence int

const (
	never presence = iota
	sometimes
	always
	// unknown is for an attribute that the manifest does not declare.
	unknown
)

// member is an attribute of one operand that is no `if`.
func (s subject) member(owner operand, name string) (operand, presence) {
	member := operand{kinds: kindLong}
	if owner.path != nil {
		member.path = append(slices.Clip(owner.path), name)
	}
	path := strings.Join(member.path, ".")
	switch {
	case s.distrustsTask && slices.Equal(owner.path, policy.TaskPath):
		return argumentOf(solve.Anything, member.path)
	case owner.kinds == 0, slices.Equal(owner.path, policy.TaskPath):
		return operand{}, unknown
	case owner.rule != nil:
		member, presence := argumentOf(owner.rule, member.path)
		if s.distrustsTask && member.rule != nil && slices.ContainsFunc(member.rule.Alternatives(), isOnlyBound) {
			member.kinds = kindJSON
		}
		return member, presence
	case slices.Equal(owner.path, policy.CountersPath):
		if counter, is := policy.ParseCounter(name); is && s.manifest.Tool(counter.Tool) != nil {
			return member, always
		}
	case slices.Equal(member.path, policy.ArgumentsPath):
		return operand{kinds: kindRecord, path: member.path, rule: s.tool.Args}, always
	case !strings.Contains(name, ".") && slices.ContainsFunc(policy.Builtins, func(b policy.Builtin) bool { return b.Path == path }):
		if slices.Equal(member.path, policy.MarksPath) {
			member.kinds = kindSet
		} else if len(member.path) == 2 {
			member.kinds = kindRecord
		}
		return member, always
	}
	for i := 0; owner.record != nil && i < len(owner.record.Names); i++ {
		if owner.record.Names[i].Text == name {
			return owner.parts[i], always
		}
	}
	return operand{}, never
}

// isOnlyBound reports whether the task context decides the type of a rule's values.
func isOnlyBound(r *rule.Rule) bool { return r.Type == rule.Any && r.IsBound() }

func argumentOf(owner *rule.Rule, path []string) (operand, presence) {
	r := owner.ForMember(path[len(path)-1])
	switch {
	case (r == nil || r == rule.Anything) && owner.UncertainType, r != nil && r.Uncertain:
		return operand{}, unknown
	case r == nil:
		return operand{}, never
	}
	value := operand{kinds: kindsOf(r), path: path, rule: r}
	// Cedar has no null, so such a member is left out.
	takesNull := func(r *rule.Rule) bool { return !r.IsBound() && r.KeywordsTake(nil) }
	if !r.Required || r.IsNullable() || slices.ContainsFunc(r.Alternatives(), takesNull) {
		return value, sometimes
	}
	return value, always
}

var kindsOfType = map[rule.Type]kinds{
	rule.String: kindString, rule.Integer: kindLong, rule.Number: kindLong | kindDecimal, rule.Boolean: kindBool, rule.Array: kindSet, rule.Object: kindRecord,
}

func kindsOf(r *rule.Rule) (all kinds) {
	if r == rule.Anything {
		return kindJSON
	}
	if r.AnyOf != nil {
		for _, alternative := range r.AnyOf {
			all |= kindsOf(alternative)
		}
		return all
	}
	listed := r.Values()
	for _, value := range listed {
		number, isNumber := value.(jsonval.Number)
		switch {
		case !r.KeywordsTake(value):
		case isNumber && number.IsWhole():
			all |= kindLong
		case isNumber:
			all |= kindDecimal
		default:
			all |= kindsOfType[rule.TypeOf(value)]
		}
	}
	switch {
	case listed != nil:
		return all
	case r.Type == rule.Any && r.OrPattern != nil:
		return kindString // or a task's value
	}
	return kindsOfType[r.Type]
}

// signature is what an operator, a function or a method takes, and then what it gives.
type signature []kinds

const kindAny = kinds(1<<16 - 1)

var signatures = map[string]signature{
	"+": {kindLong, kindLong, kindLong}, "-": {kindLong, kindLong, kindLong}, "*": {kindLong, kindLong, kindLong},
	"contains": {kindSet, kindAny, kindBool}, "containsAll": {kindSet, kindSet, kindBool}, "containsAny": {kindSet, kindSet, kindBool},
	"isEmpty": {kindSet, kindBool}, "hasTag": {kindEntity, kindString, kindBool}, "getTag": {kindEntity, kindString, 0},
	"decimal": {kindString, kindDecimal}, "ip": {kindString, kindIP}, "datetime": {kindString, kindDatetime}, "duration": {kindString, kindDuration},
	"isIpv4": {kindIP, kindBool}, "isIpv6": {kindIP, kindBool}, "isLoopback": {kindIP, kindBool}, "isMulticast": {kindIP, kindBool},
	"isInRange": {kindIP, kindIP, kindBool}, "offset": {kindDatetime, kindDuration, kindDatetime}, "durationSince": {kindDatetime, kindDatetime, kindDuration},
	"toDate": {kindDatetime, kindDatetime}, "toTime": {kindDatetime, kindDuration}, "toDays": {kindDuration, kindLong}, "toHours": {kindDuration, kindLong},
	"toMinutes": {kindDuration, kindLong}, "toSeconds": {kindDuration, kindLong}, "toMilliseconds": {kindDuration, kindLong},
	"lessThan": {kindDecimal, kindDecimal, kindBool}, "lessThanOrEqual": {kindDecimal, kindDecimal, kindBool},
	"greaterThan": {kindDecimal, kindDecimal, kindBool}, "greaterThanOrEqual": {kindDecimal, kindDecimal, kindBool},
}
