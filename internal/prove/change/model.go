package change

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// model is what a tool's policies can tell apart, as probes.
type model struct {
	// arguments are probes into a call, and context into Cedar's `context`.
	arguments, context []solve.Probe
	readsArguments     bool
	// ties are the task's values that a policy compares with an argument.
	ties []tie
	// isExact: the policies test nothing but arguments, counters and the time, each against a literal.
	isExact bool
}

type tie struct {
	task, argument []string
	isList         bool
}

func (c *comparison) model() *model {
	m := &model{isExact: true}
	for _, each := range slices.Concat(c.policies.inScope[0], c.policies.inScope[1]) {
		if each.Policy == nil {
			continue
		}
		for _, read := range each.ArgumentReads() {
			if read.IsWhole {
				m.readsArguments = true
				m.arguments = append(m.arguments, solve.Probe{Path: read.Path, Read: isHeld})
			}
		}
		m.isExact = m.isExact && each.Resource.Form != cedar.Binary
		for _, clause := range each.Clauses {
			m.addTest(clause.Body)
		}
	}
	// Where the policies differ, a call may move only at some count, or only for a number that Cedar cannot hold.
	if !c.policies.isSame() {
		readsCounters := slices.ContainsFunc(m.context, func(p solve.Probe) bool { return p.Path[0] == "counters" })
		m.isExact = m.isExact && !readsCounters && !slices.ContainsFunc(c.policies.lost, c.refusedByReading)
	}
	return m
}

// valuePath is the path of an expression that reads the call or the context, or nil.
func valuePath(e *cedar.Expr) (names []string) {
	path := e.Path()
	if !cedar.HasPrefix(path, "context") && !cedar.HasPrefix(path, policy.ArgumentsPath...) {
		return nil
	}
	for _, name := range path {
		names = append(names, name.Text)
	}
	return names
}

func literalOf(e *cedar.Expr) jsonval.Value {
	switch {
	case e.Form == cedar.String:
		return e.Name.Text
	case e.Form == cedar.Bool:
		return e.Name.Text == "true"
	case e.Form == cedar.Long:
		return jsonval.ParseNumber(e.Name.Text)
	case e.Form == cedar.Function && e.Name.Text == "decimal" && len(e.Operands) == 1 && e.Operands[0].Form == cedar.String && policy.CanParse("decimal", e.Operands[0].Name.Text):
		return jsonval.ParseNumber(e.Operands[0].Name.Text)
	}
	return nil
}

func (m *model) addTest(e *cedar.Expr) {
	isComparison := len(e.Operands) == 2 && (e.Form == cedar.Binary && strings.ContainsAny(e.Name.Text, "=<>") || slices.Contains(cedar.Orderings, e.Name.Text))
	switch {
	case e.Form == cedar.And, e.Form == cedar.Or, e.Form == cedar.If, e.Form == cedar.Unary && e.Name.Text == "!":
		for _, part := range e.Operands {
			m.addTest(part)
		}
	case valuePath(e) != nil:
		m.probe(valuePath(e), comparedWith(true))
	case e.Form == cedar.Like && valuePath(e.Operands[0]) != nil:
		m.probe(valuePath(e.Operands[0]), matchedBy(e.Names))
	case isComparison && m.compares(e.Operands[0], e.Operands[1]), isComparison && m.compares(e.Operands[1], e.Operands[0]):
	case e.Name.Text == "contains" && e.Form == cedar.Method && e.Operands[0].Form == cedar.Set && m.compares(e.Operands[1], e.Operands[0].Operands...):
	default:
		m.guess(e)
	}
}

// compares adds the probes for a path against literals, if that is what these are.
func (m *model) compares(subject *cedar.Expr, literals ...*cedar.Expr) bool {
	if subject.Form != cedar.Access || valuePath(subject) == nil || slices.ContainsFunc(literals, func(e *cedar.Expr) bool { return literalOf(e) == nil }) {
		return false
	}
	for _, literal := range literals {
		m.probe(valuePath(subject), comparedWith(literalOf(literal)))
	}
	return true
}

// guess is for a test that no probe captures. Its literals are tried on its paths, which often finds a witness and never proves a thing.
func (m *model) guess(test *cedar.Expr) {
	var paths [][]string
	var literals []jsonval.Value
	var visit func(e *cedar.Expr)
	visit = func(e *cedar.Expr) {
		m.isExact = m.isExact && (e.Form != cedar.Variable || e.Name.Text != "resource")
		if path := valuePath(e); path != nil {
			paths, m.isExact = append(paths, path), false
		} else if literal := literalOf(e); literal != nil {
			literals = append(literals, literal, jsonval.Array{literal})
		} else {
			for _, operand := range e.Operands {
				visit(operand)
			}
		}
	}
	visit(test)
	for _, path := range paths {
		m.probe(path, comparedWith(true))
		for _, literal := range literals {
			m.probe(path, comparedWith(literal))
		}
		for _, other := range paths {
			if len(path) > 2 && path[1] == "task" && other[0] == "resource" {
				m.ties = append(m.ties, tie{task: path[2:], argument: other[2:], isList: test.Name.Text == "contains"})
			}
		}
	}
}

// probe adds one at a path, and one at each record on the way: to Cedar a missing record is an error.
func (m *model) probe(path []string, last solve.Probe) {
	into, names := &m.context, path[1:]
	if path[0] == "resource" {
		into, names = &m.arguments, path[2:]
	} else if len(names) != 2 || names[0] == "task" || names[1] == "unix" {
		m.isExact = false
	}
	for i := range names {
		each := solve.Probe{Read: func(value jsonval.Value, _ bool) byte { return kindOf(value) }}
		if i == len(names)-1 {
			each = last
		}
		each.Path = names[:i+1]
		*into = append(*into, each)
	}
}

func isHeld(value jsonval.Value, _ bool) byte { return solve.Flag(policy.CanRepresent(value)) }

func kindOf(value jsonval.Value) byte {
	number, isNumber := value.(jsonval.Number)
	types := []rule.Type{rule.Null, rule.Boolean, rule.String, rule.Array, rule.Object, rule.Number}
	return byte(slices.Index(types, rule.TypeOf(value))) + solve.Flag(isNumber && number.IsWhole())
}

func comparedWith(literal jsonval.Value) solve.Probe {
	return solve.Probe{Literals: []jsonval.Value{literal}, Read: func(value jsonval.Value, _ bool) byte {
		number, isNumber := value.(jsonval.Number)
		bound, isBound := literal.(jsonval.Number)
		return 4*kindOf(value) + 2*solve.Flag(isNumber && isBound && number.Compare(bound) > 0) + solve.Flag(jsonval.Equal(value, literal))
	}}
}

func matchedBy(parts []cedar.Name) solve.Probe {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = regexp.QuoteMeta(part.Text)
	}
	text := `^(?s:` + strings.Join(quoted, ".*") + `)$`
	matcher, err := regexp.Compile(text)
	return solve.Probe{Patterns: []automata.Pattern{automata.Whole(text)}, Read: func(value jsonval.Value, _ bool) byte {
		text, _ := value.(string)
		return 2*kindOf(value) + solve.Flag(err == nil && matcher.MatchString(text))
	}}
}
