package condition

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
)

const maxDepth = 64

// parser continues after a mistake whose meaning is clear, such as `and` for `&&`, and stops at any other.
type parser struct {
	text        string
	tokens      []Token
	at          int
	comparisons []*Comparison
	errors      lang.Errors
	stopped     bool
}

// Parse gives what it can read of a condition, and the first error.
func Parse(text string) (*Condition, *diag.Diagnostic) {
	p := &parser{text: text, tokens: Tokens(text)}
	if deep := tooDeep(p.tokens); deep != nil {
		return &Condition{}, deep
	}
	root := p.or()
	if !p.stopped && p.next().Kind != End {
		p.stop(p.notAJoin())
	}
	if p.errors != nil {
		root = nil
	}
	return &Condition{Root: root, Comparisons: p.comparisons}, p.errors.First()
}

func tooDeep(tokens []Token) *diag.Diagnostic {
	depth := 0
	for _, token := range tokens {
		if token.Text == ")" {
			depth = max(depth-1, 0)
		} else if token.Text == "(" {
			depth++
			if depth > maxDepth {
				return new(diag.Errorf(diag.TooLarge, token.Span, "parentheses are nested more than %d levels deep", maxDepth))
			}
		}
	}
	return nil
}

func (p *parser) next() Token { return p.tokens[p.at] }

func (p *parser) stop(why diag.Diagnostic) { p.errors, p.stopped = append(p.errors, why), true }

// reportMisspelling reports that the next token should be meant, with a safe fix.
func (p *parser) reportMisspelling(meant, format string, args ...any) {
	span := p.next().Span
	p.errors = append(p.errors, errorf(span, format, args...).WithSafeFix("change to "+diag.Printable(meant), diag.Edit{Span: span, Text: meant}))
}

var otherSpellings = map[string]string{
	"and": "&&", "&": "&&", "or": "||", "|": "||",
	"=": "==", "===": "==", "eq": "==", "!==": "!=", "<>": "!=", "ne": "!=", "≠": "!=",
	"=>": ">=", "≥": ">=", "ge": ">=", "gte": ">=", "gt": ">", "=<": "<=", "≤": "<=", "le": "<=", "lte": "<=", "lt": "<",
}

// take consumes an operator, even in a wrong spelling.
func (p *parser) take(operator string) bool {
	written := p.next().Text
	if p.stopped || written != operator && otherSpellings[strings.ToLower(written)] != operator {
		return false
	}
	if written != operator {
		p.reportMisspelling(operator, "a condition has no `%s`; write `%s`", written, operator)
	}
	p.at++
	return true
}

func (p *parser) or() Or {
	or := Or{p.and()}
	for p.take("||") {
		or = append(or, p.and())
	}
	return or
}

func (p *parser) and() And {
	and := And{p.atom()}
	for p.take("&&") {
		and = append(and, p.atom())
	}
	return and
}

func (p *parser) atom() Atom {
	opener := p.next()
	if !p.take("(") {
		return Atom{Comparison: p.comparison()}
	}
	group := p.or()
	switch {
	case p.stopped || p.take(")"):
	case p.next().Kind == End:
		p.stop(errorf(opener.Span, "this `(` is never closed with `)`"))
	default:
		p.stop(p.notAJoin())
	}
	return Atom{Group: group}
}

// CanStartPath reports whether a condition can name a top-level argument.
func CanStartPath(name string) bool {
	return lang.IsName(name) && !strings.ContainsAny(name[:1], "-0123456789")
}

func (p *parser) comparison() *Comparison {
	first := p.next()
	path := lang.PathAt(p.text, first.Span)
	if _, why := path.SyntaxError(); why != "" || !CanStartPath(path.Names[0]) {
		p.stop(p.notAPath())
		return nil
	}
	p.at++
	operator := slices.IndexFunc(Operators, func(operator Operator) bool { return p.take(string(operator)) })
	if operator < 0 {
		p.stop(p.notAnOperator())
		return nil
	}
	comparison := &Comparison{Span: first.Span.To(p.next().Span), Path: path, Operator: Operators[operator]}
	comparison.Literal = p.literal(comparison.Operator)
	if comparison.Literal == nil {
		p.stop(p.notALiteral())
		return nil
	}
	p.at++
	p.comparisons = append(p.comparisons, comparison)
	return comparison
}

func (p *parser) literal(operator Operator) jsonval.Value {
	token := p.next()
	lower := strings.ToLower(token.Text)
	switch {
	case token.Kind == Quoted && token.isClosed():
		return token.Text[1 : len(token.Text)-1]
	case token.Kind != Word || lower == "null":
	case numberForm().MatchString(token.Text):
		return jsonval.ParseNumber(token.Text)
	case lower == "true" || lower == "false":
		if lower != token.Text {
			p.reportMisspelling(lower, "write `%s` in lower case, or put it in quotes if it is text", lower)
		}
		return lower == "true"
	case !operator.Orders() && !looksNumeric(token.Text):
		p.errors = append(p.errors, unquoted(token))
		return token.Text
	}
	return nil
}

// unquoted is for a bare word as a literal. If a value was meant by that name, the comparison would never hold in quotes,
// and no call would need approval. So the fix is never safe, and a path into the task or the arguments has none.
func unquoted(word Token) diag.Diagnostic {
	if (lang.Path{Names: strings.Split(word.Text, ".")}).HasOriginPrefix() {
		return errorf(word.Span, "a condition compares an argument with a literal, and cannot read %s; a policy can compare two values", diag.Quote(word.Text))
	}
	quoted := "'" + word.Text + "'"
	return errorf(word.Span, "%s needs quotes: an argument is compared with a literal, never with another argument", diag.Quote(word.Text)).
		WithFix("compare with the text "+diag.Printable(quoted)+", and not with a value of that name", diag.Edit{Span: word.Span, Text: quoted})
}

func looksNumeric(word string) bool { return strings.ContainsAny(word[:1], "0123456789-.") }
