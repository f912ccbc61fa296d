package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Reason is why a call is refused, as CloakPipe spells it.
type Reason string

// The reasons that rules give.
const (
	UndeclaredArgument Reason = "undeclared_argument"
	ArgumentMissing    Reason = "argument_missing"
	ArgumentInvalid    Reason = "argument_invalid"
	ScopeMismatch      Reason = "scope_mismatch"
	TaskContextMissing Reason = "task_context_missing"
)

// Violation is the first way in which a value breaks a rule. Only its Detail may hold something that the caller sent.
type Violation struct {
	Reason Reason
	// Path is a JSON pointer made of the manifest's names.
	Path string
	Rule *Rule
	// Hint is that of Rule or, failing that, of the nearest rule around it that has one.
	Hint string
	// Why says what the rule wants, for people.
	Why string
	// Causes are set for a union, and are the violations of those alternatives that are for the value's type.
	Causes []*Violation
	// Detail, if set, gives Why with the names that an author needs. It is never for the agent, the ledger or the gate's log,
	// and is a function so that printing a Violation does not show it.
	Detail func() string
}

// ForAuthor is the fullest account of the violation.
func (v *Violation) ForAuthor() string {
	if v.Detail == nil {
		return v.Why
	}
	return v.Detail()
}

// Check is CheckIn where there is only a task context.
func (r *Rule) Check(value jsonval.Value, task jsonval.Object) *Violation {
	return r.CheckIn(value, Environment{Task: task})
}

// CheckIn gives the first violation, in an order that does not depend on how value is written, or nil.
func (r *Rule) CheckIn(value jsonval.Value, env Environment) *Violation {
	return r.check(value, &env, nil)
}

func (r *Rule) check(value jsonval.Value, env *Environment, tried unionResults) *Violation {
	if value == nil && r.IsNullable() {
		return nil
	}
	if r.AnyOf != nil {
		return r.checkAlternatives(value, env, tried)
	}
	if r.hasOverflow(value) {
		return r.violation(ArgumentInvalid, "it holds a number beyond the range of a float64")
	}
	if violation := r.checkBound(value, env); violation != nil {
		return violation
	}
	if failure := r.checkKeywords(value, env); failure.Reason != "" {
		return r.violation(failure.Reason, failure.Why)
	}
	if object, isObject := value.(jsonval.Object); isObject && r.Type == Object {
		return r.checkMembers(object, env, tried)
	}
	if items, isArray := value.(jsonval.Array); isArray && r.Items != nil {
		for _, item := range items {
			if violation := r.Items.check(item, env, tried); violation != nil {
				return r.around(violation, "items")
			}
		}
	}
	return nil
}

func (r *Rule) violation(reason Reason, why string) *Violation {
	return &Violation{Reason: reason, Rule: r, Hint: r.Hint, Why: why}
}

// around turns the violation of a rule inside r into r's own. name is that rule's step in the path.
func (r *Rule) around(v *Violation, name string) *Violation {
	v.Path = Pointer(name) + v.Path
	v.Hint = cmp.Or(v.Hint, r.Hint)
	return v
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer is the JSON pointer for a path.
func Pointer(names ...string) string {
	var pointer strings.Builder
	for _, name := range names {
		pointer.WriteString("/" + pointerEscapes.Replace(name))
	}
	return pointer.String()
}

// hasOverflow looks at the parts of value that no rule below r will.
func (r *Rule) hasOverflow(value jsonval.Value) bool {
	if object, isObject := value.(jsonval.Object); isObject && r.Type == Object {
		for name, member := range object {
			if r.Open && r.Others == nil && r.Member(name) == nil && jsonval.Overflows(member) {
				return true
			}
		}
		return false
	}
	_, isArray := value.(jsonval.Array)
	return (!isArray || r.Items == nil) && jsonval.Overflows(value)
}

func (r *Rule) checkKeywords(value jsonval.Value, env *Environment) Failure {
	if !r.Type.takes(value) {
		return Invalid("it is not of type " + string(r.Type))
	}
	for _, constraint := range r.Constraints {
		if failure := constraint.Check(value, *env); failure.Reason != "" {
			return failure
		}
	}
	return Failure{}
}

func (r *Rule) checkMembers(object jsonval.Object, env *Environment, tried unionResults) *Violation {
	if violation := r.checkUnlisted(object); violation != nil {
		return violation
	}
	for _, member := range r.Members {
		if _, present := object[member.Key.Text]; !present && member.Required {
			return r.around(member.violation(ArgumentMissing, "it is required"), member.Key.Text)
		}
	}
	for _, member := range r.Members {
		if value, present := object[member.Key.Text]; present {
			if violation := member.check(value, env, tried); violation != nil {
				return r.around(violation, member.Key.Text)
			}
		}
	}
	return r.checkOthers(object, env, tried)
}

// OthersStep stands in a refusal's path for a member that is not listed, since its name is the caller's.
const OthersStep = "additional_properties"

// checkOthers checks the unlisted members in the order of their names.
func (r *Rule) checkOthers(object jsonval.Object, env *Environment, tried unionResults) *Violation {
	if r.Others == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if r.Member(name) != nil {
			continue
		}
		if violation := r.Others.check(object[name], env, tried); violation != nil {
			return r.around(violation, OthersStep)
		}
	}
	return nil
}

// checkUnlisted blames the first member by name, so that the same call always gets the same message.
func (r *Rule) checkUnlisted(object jsonval.Object) *Violation {
	var declared map[string]string
	var refused []string
	for name := range object {
		if r.Member(name) != nil {
			continue
		}
		if r.Open && !r.TakesLookalikes && declared == nil {
			declared = r.membersByFold()
		}
		if !r.Open || len(declared) > 0 && hasKey(declared, Fold(name)) {
			refused = append(refused, name)
		}
	}
	if refused == nil {
		return nil
	}
	name := slices.Min(refused)
	if r.Open {
		return r.undeclared("it has a member that a server could take for a declared one", func() string {
			return "it has " + (&Lookalike{Name: name, TakenFor: declared[Fold(name)]}).String()
		})
	}
	return r.undeclared("it has a member that is not declared", func() string {
		return "it has the member " + diag.Quote(name) + ", which is not declared"
	})
}

func hasKey(names map[string]string, key string) bool {
	_, has := names[key]
	return has
}

func (r *Rule) undeclared(why string, detail func() string) *Violation {
	return &Violation{Reason: UndeclaredArgument, Rule: r, Hint: r.Hint, Why: why, Detail: detail}
}

// KeywordsTake reports whether value passes, if the task context and the rules inside r have nothing against it.
func (r *Rule) KeywordsTake(value jsonval.Value) bool {
	reason := r.keywordsRefuse(value, nil)
	return reason == "" || reason == TaskContextMissing
}

// KeywordsTakeIn reports whether value passes in a task context, if `one_of_context`, `one_of_result` and the rules inside r have nothing against it.
func (r *Rule) KeywordsTakeIn(value jsonval.Value, task jsonval.Object) bool {
	return r.keywordsRefuse(value, task) == ""
}

func (r *Rule) keywordsRefuse(value jsonval.Value, task jsonval.Object) Reason {
	switch {
	case value == nil && r.Nullable:
		return ""
	case r.AnyOf != nil:
		return r.alternativesRefuse(value, task)
	case r.hasOverflow(value):
		return ArgumentInvalid
	}
	return r.checkKeywords(value, &Environment{Task: task}).Reason
}

func (r *Rule) alternativesRefuse(value jsonval.Value, task jsonval.Object) Reason {
	refused := ArgumentInvalid
	for _, alternative := range r.AnyOf {
		switch reason := alternative.keywordsRefuse(value, task); reason {
		case "":
			return ""
		case TaskContextMissing:
			refused = reason
		default:
		}
	}
	return refused
}
