// Package cedar parses Cedar policies into a tree with a span on every name and expression, which cedar-go's own tree lacks.
// It gives a tree for a half-typed policy too. It only parses: cedar-go evaluates.
package cedar

import (
	"iter"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Policy is one policy, as far as it could be read.
type Policy struct {
	Span        source.Span
	Annotations []Annotation
	// Effect is permit or forbid.
	Effect Name
	// Each part of the scope is a Variable alone, or a Binary or an Is on it. It is nil if an error came first.
	Principal, Action, Resource *Expr
	Clauses                     []Clause
	// Broken means that it has a syntax error.
	Broken bool
}

// Annotation is @key("value").
type Annotation struct{ Key, Value Name }

// Clause is a `when` or an `unless`.
type Clause struct {
	Span   source.Span
	Unless bool
	Body   *Expr
}

// Name is an identifier or the inside of a string.
type Name struct {
	Text string
	// Span leaves out the quotes.
	Span   source.Span
	Quoted bool
}

// Form is what an expression is.
type Form uint8

// The forms, with the members of Expr that each uses.
const (
	// Missing stands where an error kept an expression from being read.
	Missing  Form = iota
	Bool          // Name
	Long          // Name, with any minus sign
	String        // Name
	Variable      // Name
	Entity        // Names: the type. Name: the id
	Set           // Operands
	Record        // Names and Operands, in step
	If            // three Operands
	And           // two or more Operands
	Or            // two or more Operands
	Unary         // Name: the operator. One operand
	Binary        // Name: the operator. Two Operands
	Has           // one operand. Names: the path
	Like          // one operand. Names: the text before, between and after the wildcards
	Is            // Names: the type. One operand, and a second after `in`
	Access        // one operand. Name: the attribute
	Function      // Name. Operands
	Method        // Name. Operands, the first of which it is called on
)

// Expr is an expression. Its Span takes in any parentheses around it.
type Expr struct {
	Form     Form
	Span     source.Span
	Name     Name
	Names    []Name
	Operands []*Expr
}

// Annotation is the value of an annotation, if the policy has it.
func (p *Policy) Annotation(key string) (Name, bool) {
	i := slices.IndexFunc(p.Annotations, func(a Annotation) bool { return a.Key.Text == key })
	if i < 0 {
		return Name{}, false
	}
	return p.Annotations[i].Value, true
}

// Parts are the scope's expressions and then the clauses' bodies.
func (p *Policy) Parts() []*Expr {
	parts := slices.DeleteFunc([]*Expr{p.Principal, p.Action, p.Resource}, func(e *Expr) bool { return e == nil })
	for _, clause := range p.Clauses {
		parts = append(parts, clause.Body)
	}
	return parts
}

// All yields every expression of the policy, each before those inside it.
func (p *Policy) All() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { walk(p.Parts(), yield) }
}

func walk(all []*Expr, yield func(*Expr) bool) bool {
	for _, e := range all {
		if !yield(e) || !walk(e.Operands, yield) {
			return false
		}
	}
	return true
}

// Path reads an expression such as resource.args["a"].b, or one that ends in `has`, as its variable and attributes.
// For any other it gives nil.
func (e *Expr) Path() []Name {
	switch {
	case e.Form == Variable:
		return []Name{e.Name}
	case e.Form != Access && e.Form != Has || e.Operands[0].Form == Has:
		return nil
	}
	path := e.Operands[0].Path()
	switch {
	case path == nil:
		return nil
	case e.Form == Has:
		return append(path, e.Names...)
	}
	return append(path, e.Name)
}

// HasPrefix reports whether path starts with names.
func HasPrefix(path []Name, names ...string) bool {
	return len(path) >= len(names) && slices.EqualFunc(path[:len(names)], names, func(a Name, b string) bool { return a.Text == b })
}
