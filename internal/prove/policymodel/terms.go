package policymodel

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// term is an operand that is understood: the value at a place, or else a literal.
type term struct {
	place *place
	// literal is JSON, an entity, a decimal or an array of these. It is nil for an expression that is always an error.
	literal jsonval.Value
}

type entity struct{ typ, id string }

// decimal is what `decimal` gives. Unlike a number in JSON, it is a decimal even if it is whole.
type decimal struct{ jsonval.Number }

var timeMembers = map[string]func(time.Time) int64{
	"unix":     time.Time.Unix,
	"hour_utc": func(at time.Time) int64 { return int64(at.Hour()) },
	"weekday":  func(at time.Time) int64 { return int64(at.Weekday()+6)%7 + 1 },
}

func numberOf(whole int64) jsonval.Number {
	if float := float64(whole); math.Abs(float) < 1<<53 {
		return jsonval.FromFloat(float)
	}
	return jsonval.ParseNumber(strconv.FormatInt(whole, 10))
}

// term gives nil for an expression that is not understood.
func (t *translator) term(e *cedar.Expr) *term {
	name := e.Name.Text
	switch {
	case e.Form == cedar.String:
		return &term{literal: name}
	case e.Form == cedar.Bool:
		return &term{literal: name == "true"}
	case e.Form == cedar.Long:
		return &term{literal: jsonval.ParseNumber(name)}
	case e.Form == cedar.Entity:
		return &term{literal: entity{string(policy.TypeOf(e)), name}}
	case e.Form == cedar.Variable && name == "principal":
		return &term{literal: entity{policy.ReleaseType, t.manifest.Release}}
	case e.Form == cedar.Variable && name == "action":
		return &term{literal: entity{policy.ActionType, t.tool}}
	case e.Form == cedar.Function && name == "decimal" && len(e.Operands) == 1:
		return decimalTerm(e.Operands[0])
	case e.Form == cedar.Set:
		return t.setTerm(e.Operands)
	case e.Form == cedar.Access:
		return t.termAt(namesOf(e))
	}
	return nil
}

func decimalTerm(text *cedar.Expr) *term {
	if text.Form != cedar.String || !policy.CanParse("decimal", text.Name.Text) {
		return nil
	}
	if number := jsonval.ParseNumber(text.Name.Text); !number.IsRounded() {
		return &term{literal: decimal{number}}
	}
	return nil
}

func (t *translator) setTerm(items []*cedar.Expr) *term {
	values := make(jsonval.Array, len(items))
	for i, item := range items {
		known := t.term(item)
		if known == nil || known.place != nil {
			return nil
		}
		if known.literal == nil {
			return known
		}
		values[i] = known.literal
	}
	return &term{literal: values}
}

// namesOf are a path's variable and attributes, or nil.
func namesOf(e *cedar.Expr) (names []string) {
	for _, name := range e.Path() {
		names = append(names, name.Text)
	}
	return names
}

// termAt is the term for a variable and one or more attributes.
func (t *translator) termAt(names []string) *term {
	if len(names) < 2 || names[0] != "resource" && names[0] != "context" {
		return nil
	}
	root, rest := names[0]+"."+names[1], names[2:]
	switch {
	case root == "resource.args":
		return &term{place: &place{source: inArguments, path: rest}}
	case root == "context.task" && t.fixedTask != nil:
		value, _ := jsonval.Lookup(t.fixedTask, rest)
		return &term{literal: value}
	case root == "context.task":
		return &term{place: &place{source: inTask, path: rest}}
	case root == "context.marks" && len(rest) == 0:
		return &term{place: &place{source: inMarks}}
	case (root == "context.counters" || root == "context.time") && len(rest) == 0:
		return nil
	case root == "context.time" && len(rest) == 1 && timeMembers[rest[0]] != nil:
		return &term{place: &place{source: inTime, path: rest}}
	case root == "context.counters" && len(rest) == 1:
		if counter, is := policy.ParseCounter(rest[0]); is && t.manifest.Tool(counter.Tool) != nil {
			return &term{place: &place{source: inCounters, counter: counter}}
		}
	}
	return &term{}
}

// Beyond this size, a float64 is too coarse for the engine to find the decimals on both sides of one.
const largestFraction = 1e11

// isScalar reports whether the engine can tell apart the values that equal a literal, and those above and below it.
func isScalar(literal jsonval.Value) bool {
	switch literal := plain(literal).(type) {
	case jsonval.Array, jsonval.Object:
		return false
	case jsonval.Number:
		return literal.IsWhole() || math.Abs(literal.Float()) < largestFraction
	}
	return true
}

// isFlat reports whether a literal is a scalar, or a set of them.
func isFlat(literal jsonval.Value) bool {
	return !slices.ContainsFunc(itemsOf(literal), func(item jsonval.Value) bool { return !isScalar(item) })
}

// itemsOf are a set's items, or else the value itself.
func itemsOf(value jsonval.Value) jsonval.Array {
	if items, isSet := value.(jsonval.Array); isSet {
		return items
	}
	return jsonval.Array{value}
}

func plain(value jsonval.Value) jsonval.Value {
	if d, isDecimal := value.(decimal); isDecimal {
		return d.Number
	}
	return value
}

// jsonIn is those of a flat literal's scalars that a call can hold.
func jsonIn(literal jsonval.Value) (values []jsonval.Value) {
	for _, item := range itemsOf(literal) {
		if _, isEntity := item.(entity); !isEntity && item != nil {
			values = append(values, plain(item))
		}
	}
	return values
}
