package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// cedarTypes is a set of Cedar's types.
type cedarTypes uint16

const (
	cedarBool cedarTypes = 1 << iota
	cedarLong
	cedarDecimal
	cedarString
	cedarSet
	cedarRecord
	cedarEntity
	cedarAddress
	cedarDatetime
	cedarDuration

	anyJSON  = cedarBool | cedarLong | cedarDecimal | cedarString | cedarSet | cedarRecord
	anyCedar = cedarDuration<<1 - 1
)

// A number that may have a fraction counts as a decimal, since `<` and `+` fail on one.
var typesOfRules = map[rule.Type]cedarTypes{
	rule.Any: anyJSON, rule.Boolean: cedarBool, rule.Integer: cedarLong, rule.Number: cedarDecimal,
	rule.String: cedarString, rule.Array: cedarSet, rule.Object: cedarRecord,
}

var entityOfVariable = map[string]string{"principal": policy.ReleaseType, "action": policy.ActionType, "resource": policy.CallType}

// operand is what is known of an expression's value.
type operand struct {
	types cedarTypes
	// entity is the type of an entity, such as Action.
	entity string
	// values are worth comparing it with, and items are worth looking for in it.
	values, items []knownValue
}

type knownValue struct {
	value  jsonval.Value
	detail string
}

func (o operand) canBe(types cedarTypes) bool { return o.types&types != 0 }

func typesOfValue(value jsonval.Value) cedarTypes {
	if number, is := value.(jsonval.Number); is && number.IsWhole() {
		return cedarLong
	}
	return typesOfRules[rule.TypeOf(value)]
}

func knownValues(values jsonval.Array, detail string) (known []knownValue) {
	for _, value := range values {
		known = append(known, knownValue{value, detail})
	}
	return known
}

// operandOf parses an expression by itself, so an error elsewhere in its policy does not hide its type.
func (c cedarPlace) operandOf(tokens []cedar.Token) operand {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(token.Text + " ")
	}
	parsed, errors := cedar.Parse("permit (principal, action, resource) when { " + text.String() + "};")
	if len(errors) > 0 {
		return operand{types: anyCedar}
	}
	return c.typeOf(parsed[0].Clauses[0].Body)
}

func (c cedarPlace) typeOf(e *cedar.Expr) operand {
	switch e.Form {
	case cedar.Variable, cedar.Access:
		return c.typeAt(e.Path())
	case cedar.Long:
		return operand{types: cedarLong}
	case cedar.String:
		return operand{types: cedarString}
	case cedar.Entity:
		return operand{types: cedarEntity, entity: string(policy.TypeOf(e))}
	case cedar.Set:
		return operand{types: cedarSet}
	case cedar.Record:
		return operand{types: cedarRecord}
	case cedar.If:
		return operand{types: c.typeOf(e.Operands[1]).types | c.typeOf(e.Operands[2]).types}
	case cedar.Function, cedar.Method:
		return operand{types: callNamed(e.Name.Text).gives}
	case cedar.Unary, cedar.Binary:
		if slices.Contains(arithmetic, e.Name.Text) {
			return operand{types: cedarLong}
		}
	default:
	}
	return operand{types: cedarBool}
}

var weekdays = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

func (c cedarPlace) typeAt(path []cedar.Name) (found operand) {
	r := reference{Reference: cedar.Reference{Names: path}}
	if rest, is := r.under(policy.ArgumentsPath); is && len(rest) > 0 {
		return c.typeOfArgument(rest)
	}
	if rest, is := r.under(policy.TaskPath); is && len(rest) > 0 {
		return c.typeInTask(rest)
	}
	switch {
	case len(path) == 1 && entityOfVariable[path[0].Text] != "":
		return operand{types: cedarEntity, entity: entityOfVariable[path[0].Text]}
	case len(path) == 2 && cedar.HasPrefix(path, policy.MarksPath...):
		return operand{types: cedarSet}
	case len(path) == 1, len(path) == 2:
		return operand{types: cedarRecord}
	case len(path) == 3 && cedar.HasPrefix(path, "context", "time", "weekday"):
		for i, day := range weekdays {
			found.values = append(found.values, knownValue{jsonval.FromFloat(float64(i + 1)), day})
		}
	case len(path) != 3:
		return operand{types: anyJSON}
	}
	found.types = cedarLong // a counter, or a part of the time
	return found
}

// typeOfArgument joins the rules of all the tools for which the policy gets as far as the cursor.
func (c cedarPlace) typeOfArgument(path []string) (found operand) {
	for _, release := range c.file.releases {
		for _, tool := range release.Manifest.Tools {
			r := tool.Args.At(path)
			if r == nil || !c.policy.Reaches(c.offset, release.Manifest.Release, tool.Name) {
				continue
			}
			sample := func() jsonval.Object { return c.file.workspace.TaskSample(release.Manifest.Report.File.Path) }
			for _, alternative := range r.Alternatives() {
				found.types |= typesOfRule(alternative)
				if len(found.values)+len(found.items) < maxKnownValues {
					found.values = append(found.values, valuesFor(alternative, sample)...)
					found.items = append(found.items, valuesFor(alternative.Items, sample)...)
				}
			}
		}
	}
	if found.types == 0 {
		found.types = anyJSON
	}
	return found
}

const maxKnownValues = 10000

func typesOfRule(r *rule.Rule) (types cedarTypes) {
	for _, value := range r.Values() {
		types |= typesOfValue(value)
	}
	switch {
	case types == 0:
		return typesOfRules[r.Type]
	case types&cedarDecimal != 0:
		return types &^ cedarLong
	}
	return types
}

// valuesFor are those that a rule lists, or else those that it takes from a task context. The rule may be nil.
func valuesFor(r *rule.Rule, task func() jsonval.Object) (known []knownValue) {
	if r == nil {
		return nil
	}
	for _, alternative := range r.Alternatives() {
		listed := alternative.Values()
		if listed == nil && alternative.Type == rule.Boolean {
			listed = jsonval.Array{true, false}
		}
		known = append(known, knownValues(listed, "")...)
		for i := 0; listed == nil && i < len(alternative.Context); i++ {
			value, _ := jsonval.Lookup(task(), alternative.Context[i])
			items, isArray := value.(jsonval.Array)
			if !isArray && value != nil {
				items = jsonval.Array{value}
			}
			known = append(known, knownValues(items, "task."+strings.Join(alternative.Context[i], "."))...)
		}
	}
	return known
}

const inTheSample = "in the sample task context"

func (c cedarPlace) typeInTask(path []string) (found operand) {
	for _, release := range c.file.releases {
		if value, _ := jsonval.Lookup(c.file.workspace.TaskSample(release.Manifest.Report.File.Path), path); value != nil {
			items, _ := value.(jsonval.Array)
			found.types |= typesOfValue(value)
			found.values = append(found.values, knownValue{value, inTheSample})
			found.items = append(found.items, knownValues(items, inTheSample)...)
		}
	}
	if found.types == 0 {
		found.types = anyJSON
	}
	return found
}
