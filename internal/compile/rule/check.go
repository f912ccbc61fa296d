package rule

import (
	"strings"
	"unicode/utf8"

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

// Violation is the first way in which a value breaks a rule. It holds nothing that the caller sent.
type Violation struct {
	Reason Reason
	// Path is a JSON pointer made of the manifest's names.
	Path string
	Rule *Rule
	// Why says what the rule wants, for people.
	Why string
}

// Check gives the first violation, in an order that does not depend on how value is written, or nil.
func (r *Rule) Check(value jsonval.Value, task jsonval.Object) *Violation {
	if value == nil && r.Nullable {
		return nil
	}
	if r.hasOverflow(value) {
		return r.violation(ArgumentInvalid, "it holds a number beyond the range of a float64")
	}
	if broken := r.checkContext(value, task); broken != nil {
		return broken
	}
	if why := r.checkKeywords(value); why != "" {
		return r.violation(ArgumentInvalid, why)
	}
	if object, isObject := value.(jsonval.Object); isObject && r.Type == Object {
		return r.checkMembers(object, task)
	}
	if items, isArray := value.(jsonval.Array); isArray && r.Items != nil {
		for _, item := range items {
			if broken := r.Items.Check(item, task); broken != nil {
				return broken.under("items")
			}
		}
	}
	return nil
}

func (r *Rule) violation(reason Reason, why string) *Violation {
	return &Violation{Reason: reason, Rule: r, Why: why}
}

func (v *Violation) under(name string) *Violation {
	v.Path = Pointer(name) + v.Path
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
			if r.Open && r.Member(name) == nil && jsonval.Overflows(member) {
				return true
			}
		}
		return false
	}
	_, isArray := value.(jsonval.Array)
	return (!isArray || r.Items == nil) && jsonval.Overflows(value)
}

func (r *Rule) checkContext(value jsonval.Value, task jsonval.Object) *Violation {
	if r.Context == nil {
		return nil
	}
	var absent []string
	for _, path := range r.Context {
		held, present := jsonval.Lookup(task, path)
		items, isArray := held.(jsonval.Array)
		isArray = isArray && !r.IsBoundWhole
		switch {
		case !present:
			absent = path
		case isArray && jsonval.Contains(items, value), !isArray && jsonval.Equal(held, value):
			return nil
		}
	}
	if text, isString := value.(string); isString && r.OrPattern != nil && r.OrPattern.FoundIn(text) {
		return nil
	}
	if absent != nil {
		return r.violation(TaskContextMissing, "the task context has no "+strings.Join(absent, "."))
	}
	return r.violation(ScopeMismatch, "it is none of the values that the task context holds for it")
}

func (r *Rule) checkKeywords(value jsonval.Value) (why string) {
	text, _ := value.(string)
	number, _ := value.(jsonval.Number)
	switch {
	case !r.Type.takes(value):
		return "it is not of type " + string(r.Type)
	case r.Const != nil && !jsonval.Equal(*r.Const, value):
		return "it is not the value of const"
	case r.Enum != nil && !jsonval.Contains(r.Enum, value):
		return "it is not in enum"
	case r.MinLen != nil && length(value) < *r.MinLen:
		return "it is shorter than min_len"
	case r.MaxLen != nil && length(value) > *r.MaxLen:
		return "it is longer than max_len"
	case r.Min != nil && r.Min.Exceeds(number):
		return "it is below min"
	case r.Max != nil && number.Exceeds(*r.Max):
		return "it is above max"
	case r.Pattern != nil && !r.Pattern.Matches(text):
		return "it does not match pattern, which must match all of it"
	}
	return ""
}

func length(value jsonval.Value) int {
	text, _ := value.(string)
	items, _ := value.(jsonval.Array)
	members, _ := value.(jsonval.Object)
	return utf8.RuneCountInString(text) + len(items) + len(members)
}

func (r *Rule) checkMembers(object, task jsonval.Object) *Violation {
	if broken := r.checkUnlisted(object); broken != nil {
		return broken
	}
	for _, member := range r.Members {
		if _, present := object[member.Key.Text]; !present && member.Required {
			return member.violation(ArgumentMissing, "it is required").under(member.Key.Text)
		}
	}
	for _, member := range r.Members {
		if value, present := object[member.Key.Text]; present {
			if broken := member.Check(value, task); broken != nil {
				return broken.under(member.Key.Text)
			}
		}
	}
	return nil
}

func (r *Rule) checkUnlisted(object jsonval.Object) *Violation {
	var listed map[string]bool
	for name := range object {
		if r.Member(name) != nil {
			continue
		}
		if !r.Open {
			return r.violation(UndeclaredArgument, "it has a member that is not declared")
		}
		if listed == nil {
			listed = r.foldedMembers()
		}
		if len(listed) > 0 && listed[Fold(name)] {
			return r.violation(UndeclaredArgument, "it has a member that a server could take for a declared one")
		}
	}
	return nil
}

// KeywordsTake reports whether value passes, if the task context and the rules inside r have nothing against it.
func (r *Rule) KeywordsTake(value jsonval.Value) bool {
	return value == nil && r.Nullable || !r.hasOverflow(value) && r.checkKeywords(value) == ""
}

// NeedsContextFor reports whether value passes only in a task context that holds it.
func (r *Rule) NeedsContextFor(value jsonval.Value) bool {
	text, isString := value.(string)
	return r.Context != nil && (value != nil || !r.Nullable) && !(isString && r.OrPattern != nil && r.OrPattern.FoundIn(text))
}
