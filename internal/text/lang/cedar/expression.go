package cedar

import (
	"slices"
	"strconv"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The names that Cedar knows.
var (
	Variables = []string{"principal", "action", "resource", "context"}
	Functions = []string{"decimal", "ip", "datetime", "duration"}
	// Orderings are the methods that compare decimals.
	Orderings = []string{"lessThan", "lessThanOrEqual", "greaterThan", "greaterThanOrEqual"}
	Methods   = slices.Concat([]string{"contains", "containsAll", "containsAny", "isEmpty"}, Orderings, []string{
		"hasTag", "getTag", "isIpv4", "isIpv6", "isLoopback", "isMulticast", "isInRange",
		"offset", "durationSince", "toDate", "toTime", "toDays", "toHours", "toMinutes", "toSeconds", "toMilliseconds",
	})
)

// parameterCounts are those that the grammar checks. Any other method's is checked when it is evaluated.
var parameterCounts = map[string]int{"contains": 1, "containsAll": 1, "containsAny": 1, "hasTag": 1, "getTag": 1, "isEmpty": 0}

var relations = []string{"==", "!=", "<", "<=", ">", ">=", "in"}

// expression is what stands after a bracket or a part of an `if`, so each is one level.
func (p *parser) expression() *Expr {
	defer func() { p.depth-- }()
	p.depth++
	if p.depth > maxDepth {
		p.fail(tooDeep(p.last.Span))
		return p.missing()
	}
	start := p.token.Span
	if !p.take("if") {
		return p.joined(Or, "||", func() *Expr { return p.joined(And, "&&", p.relation) })
	}
	test := p.expression()
	p.expect("then")
	yes := p.expression()
	p.expect("else")
	return p.finish(start, Expr{Form: If, Operands: []*Expr{test, yes, p.expression()}})
}

func (p *parser) joined(form Form, operator string, operand func() *Expr) *Expr {
	first := operand()
	if p.token.Text != operator {
		return first
	}
	operands := []*Expr{first}
	for p.take(operator) {
		operands = append(operands, operand())
	}
	return p.finish(first.Span, Expr{Form: form, Operands: operands})
}

func (p *parser) relation() *Expr {
	left := p.sum()
	switch {
	case p.take("has"):
		return p.finish(left.Span, Expr{Form: Has, Operands: []*Expr{left}, Names: p.hasPath()})
	case p.take("like"):
		return p.finish(left.Span, Expr{Form: Like, Operands: []*Expr{left}, Names: p.stringParts(true)})
	case p.take("is"):
		return p.is(left, p.sum)
	case slices.Contains(relations, p.token.Text):
		return p.binary(left, p.sum)
	}
	return left
}

func (p *parser) binary(left *Expr, right func() *Expr) *Expr {
	operator := p.advance().name()
	return p.finish(left.Span, Expr{Form: Binary, Name: operator, Operands: []*Expr{left, right()}})
}

func (p *parser) hasPath() []Name {
	if p.token.Kind == Quoted {
		return []Name{p.quoted()}
	}
	return p.identifiers(".")
}

func (p *parser) is(subject *Expr, container func() *Expr) *Expr {
	is := Expr{Form: Is, Operands: []*Expr{subject}, Names: p.identifiers("::")}
	if p.take("in") {
		is.Operands = append(is.Operands, container())
	}
	return p.finish(subject.Span, is)
}

func (p *parser) identifiers(separator string) []Name {
	names := []Name{p.identifier()}
	for p.withinChainLimit(len(names)) && p.take(separator) {
		names = append(names, p.identifier())
	}
	return names
}

func (p *parser) identifier() Name {
	if !IsIdentifier(p.token.Text) {
		p.notAnIdentifier()
		return Name{Span: source.At(p.last.Span.End)}
	}
	return p.advance().name()
}

// withinChainLimit reports whether a chain of operators or attributes is short enough, and fails if it is not.
func (p *parser) withinChainLimit(length int) bool {
	if length > maxChain {
		p.fail(diag.Errorf(diag.TooLarge, p.last.Span, "an expression chains more than 1,000 operators or attributes; only `&&` and `||` may"))
	}
	return length <= maxChain
}

func (p *parser) sum() *Expr {
	sum := p.product()
	for length := 0; p.withinChainLimit(length) && (p.token.Text == "+" || p.token.Text == "-"); length++ {
		sum = p.binary(sum, p.product)
	}
	return sum
}

func (p *parser) product() *Expr {
	factor := func() *Expr { return p.unary(0) }
	product := factor()
	for length := 0; p.withinChainLimit(length) && p.token.Text == "*"; length++ {
		product = p.binary(product, factor)
	}
	return product
}

func (p *parser) unary(length int) *Expr {
	if !p.withinChainLimit(length) || p.token.Text != "!" && p.token.Text != "-" {
		return p.member()
	}
	operator := p.advance()
	if operator.Text == "-" && p.token.Kind == Digits {
		return p.long(operator) // the lowest Long is not the negation of any
	}
	return p.finish(operator.Span, Expr{Form: Unary, Name: operator.name(), Operands: []*Expr{p.unary(length + 1)}})
}

// long reads digits, after a sign that may be empty.
func (p *parser) long(sign Token) *Expr {
	digits := p.advance()
	number := Name{Text: sign.Text + digits.Text, Span: sign.Span.To(digits.Span)}
	if _, err := strconv.ParseInt(number.Text, 10, 64); err != nil {
		p.fail(errorf(number.Span, "%s is beyond the 64 bits of a Cedar number", diag.Quote(number.Text)))
	}
	if fraction := tokenAt(p.text, p.token.Span.End); p.token.Text == "." && fraction.Kind == Digits {
		p.fail(errorf(number.Span.To(fraction.Span),
			"a Cedar number has no fraction; compare with a decimal, as in `resource.args.rate.lessThan(decimal(\"0.5\"))`"))
	}
	return p.counted(&Expr{Form: Long, Span: number.Span, Name: number})
}

func (p *parser) member() *Expr {
	e := p.primary()
	for length := 0; p.withinChainLimit(length); length++ {
		next := Expr{Form: Access, Operands: []*Expr{e}}
		opener := p.token
		switch {
		case p.take("["):
			next.Name = p.quoted()
			p.close(opener, "]")
		case p.take("."):
			next.Name = p.identifier()
			if p.token.Text == "(" {
				next.Form, next.Operands = Method, append(next.Operands, p.parameters(next.Name, "method", Methods)...)
			}
		default:
			return e
		}
		e = p.finish(e.Span, next)
	}
	return e
}

func (p *parser) parameters(called Name, noun string, known []string) []*Expr {
	if !slices.Contains(known, called.Text) {
		p.unknown(called, noun, known)
	}
	p.advance()
	parameters := p.list(")", p.expression)
	if count, checked := parameterCounts[called.Text]; checked && count != len(parameters) {
		p.fail(errorf(called.Span, "`%s` takes %s in its parentheses", called.Text, [...]string{"nothing", "one value"}[count]))
	}
	return parameters
}

func (p *parser) primary() *Expr {
	first := p.token
	switch {
	case first.Kind == Digits:
		return p.long(Token{Span: source.At(first.Span.Start)})
	case first.Kind == Quoted:
		return p.finish(first.Span, Expr{Form: String, Name: p.quoted()})
	case p.take("true"), p.take("false"):
		return p.finish(first.Span, Expr{Form: Bool, Name: first.name()})
	case p.take("("):
		inner := p.expression()
		p.close(first, ")")
		return p.finish(first.Span, *inner)
	case p.take("["):
		return p.finish(first.Span, Expr{Form: Set, Operands: p.list("]", p.expression)})
	case p.take("{"):
		return p.finish(first.Span, p.record())
	case IsIdentifier(first.Text):
		return p.named(p.advance().name())
	}
	p.unexpected("a value")
	return p.missing()
}

func (p *parser) named(name Name) *Expr {
	switch {
	case p.token.Text == "::":
		return p.entityOf(name)
	case p.token.Text == "(":
		return p.finish(name.Span, Expr{Form: Function, Name: name, Operands: p.parameters(name, "function", Functions)})
	case !slices.Contains(Variables, name.Text):
		p.unknown(name, "variable", Variables)
	}
	return p.counted(&Expr{Form: Variable, Span: name.Span, Name: name})
}

func (p *parser) record() Expr {
	record, seen := Expr{Form: Record}, map[string]source.Span{}
	record.Operands = p.list("}", func() *Expr {
		readKey := p.identifier
		if p.token.Kind == Quoted {
			readKey = p.quoted
		}
		key := readKey()
		p.once(seen, key, "member")
		record.Names = append(record.Names, key)
		p.expect(":")
		return p.expression()
	})
	return record
}
