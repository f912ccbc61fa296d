// Package condition parses and evaluates `approval.when`, the condition under which a call needs approval, such as `cents > 100`.
package condition

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Condition says which calls need approval.
type Condition struct {
	// Root is nil after a syntax error.
	Root Or
	// Comparisons are all that could be read, from left to right.
	Comparisons []*Comparison
}

// Or holds if one of its parts does.
type Or []And

// And holds if all of its parts do.
type And []Atom

// Atom is a comparison, or else a condition in parentheses.
type Atom struct {
	Comparison *Comparison
	Group      Or
}

// Comparison compares an argument with a literal.
type Comparison struct {
	Span     source.Span
	Path     lang.Path
	Operator Operator
	// Literal is a string, a bool or a jsonval.Number.
	Literal jsonval.Value
}

// Operator is how a comparison compares.
type Operator string

// The operators.
const (
	Equal    Operator = "=="
	NotEqual Operator = "!="
	Above    Operator = ">"
	AtLeast  Operator = ">="
	Below    Operator = "<"
	AtMost   Operator = "<="
)

// Operators lists them all.
var Operators = []Operator{Equal, NotEqual, Above, AtLeast, Below, AtMost}

// Orders reports whether the operator is for numbers only.
func (o Operator) Orders() bool { return o != Equal && o != NotEqual }

// Holds fails closed: it is true if any comparison meets a missing value or one of another type, whatever the others say.
// It is also true if it holds in either reading of the numbers.
func (c *Condition) Holds(arguments jsonval.Object) bool {
	undecided := func(comparison *Comparison) bool {
		_, decided := comparison.Test(arguments)
		return !decided
	}
	holds := func(reading jsonval.Reading) bool { return c.Root.holds(arguments, reading) }
	return slices.ContainsFunc(c.Comparisons, undecided) || slices.ContainsFunc(jsonval.Readings[:], holds)
}

func (or Or) holds(arguments jsonval.Object, reading jsonval.Reading) bool {
	fails := func(atom Atom) bool {
		if atom.Comparison == nil {
			return !atom.Group.holds(arguments, reading)
		}
		value, _ := jsonval.Lookup(arguments, atom.Comparison.Path.Names)
		holds, _ := atom.Comparison.TestValue(value, reading)
		return !holds
	}
	return slices.ContainsFunc(or, func(and And) bool { return !slices.ContainsFunc(and, fails) })
}

// Test compares, if the argument is there and of the literal's type. It holds if it does in either reading.
func (c *Comparison) Test(arguments jsonval.Object) (holds, decided bool) {
	value, _ := jsonval.Lookup(arguments, c.Path.Names)
	for _, reading := range jsonval.Readings {
		holds, decided = c.TestValue(value, reading)
		if holds {
			break
		}
	}
	return holds, decided
}

// TestValue is Test in one reading, for the argument itself, which is nil if it is missing.
func (c *Comparison) TestValue(value jsonval.Value, reading jsonval.Reading) (holds, decided bool) {
	order := 0
	switch literal := c.Literal.(type) {
	case jsonval.Number:
		var number jsonval.Number
		number, decided = value.(jsonval.Number)
		order = reading(number, literal)
	case string:
		var text string
		text, decided = value.(string)
		order = strings.Compare(text, literal)
	case bool:
		_, decided = value.(bool)
		if value != c.Literal {
			order = 1
		}
	}
	switch c.Operator {
	case Equal, NotEqual:
		holds = (order == 0) == (c.Operator == Equal)
	case Above, AtMost:
		holds = (order > 0) == (c.Operator == Above)
	case Below, AtLeast:
		holds = (order < 0) == (c.Operator == Below)
	}
	return holds && decided, decided
}
