package condition

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func errorf(span source.Span, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.ConditionSyntax, span, format, args...)
}

func (p *parser) previous() Token { return p.tokens[max(p.at-1, 0)] }

// unexpected is for a token that no likelier mistake explains. At the end of the text it marks the token before.
func (p *parser) unexpected(wanted string) diag.Diagnostic {
	token := p.next()
	switch {
	case token.Kind == End:
		return errorf(p.previous().Span, "the condition ends after %s, where %s must follow", diag.Quote(p.previous().Text), wanted)
	case token.Text == "\u00a0":
		return errorf(token.Span, "this is a no-break space (U+00A0), as text pasted from a web page has; write an ordinary space")
	case strings.ContainsAny(token.Text, "‘’“”") && token.Kind == Sign:
		return errorf(token.Span, "`%s` is a typographic quote; text stands in straight quotes, ' or \"", token.Text)
	}
	return errorf(token.Span, "%s must come here, not %s", wanted, diag.Quote(token.Text))
}

func (p *parser) notAPath() diag.Diagnostic {
	token := p.next()
	switch {
	case token.Kind == End && p.at == 0:
		return errorf(source.Span{End: len(p.text)}, "the condition is empty; for approval of every call, leave `when` out")
	case token.Text == "!":
		return noNegation(token)
	case token.Kind == Quoted, numberForm().MatchString(token.Text):
		return errorf(token.Span, "a comparison starts with an argument's name, without quotes, and ends with the literal, as in `amount > 100`")
	case token.Kind == Word:
		if at, why := lang.PathAt(p.text, token.Span).SyntaxError(); why != "" {
			return errorf(at, "%s cannot stand in a condition: %s", diag.Quote(at.In(p.text)), why)
		}
		return errorf(token.Span, "a condition can name only an argument that starts with a letter or `_`")
	}
	return p.unexpected("a comparison such as `amount > 100`")
}

func noNegation(token Token) diag.Diagnostic {
	return errorf(token.Span, "a condition has no `%s`; turn the comparison round, as in `currency != 'EUR'` or `urgent == false`", token.Text)
}

func (p *parser) notAnOperator() diag.Diagnostic {
	path, token := p.previous(), p.next()
	lower := strings.ToLower(token.Text)
	switch {
	case strings.EqualFold(path.Text, "not"):
		return noNegation(path)
	case token.Kind == End, lower == ")", lower == "&&", lower == "||":
		return errorf(path.Span, "%s is compared with nothing; write an operator and a literal, as in `urgent == true`", diag.Quote(path.Text))
	case lower == "in":
		return errorf(token.Span, "a condition has no `in`; join comparisons with `||`")
	case lower == "(":
		return errorf(path.Span.To(token.Span), "a condition has no functions; it compares an argument with a literal")
	}
	return p.unexpected("one of == != > >= < <=")
}

func (p *parser) notALiteral() diag.Diagnostic {
	token := p.next()
	switch {
	case token.Kind == Quoted:
		return errorf(token.Span, "this text has no closing quote; it takes no escapes, so put one kind of quote inside the other")
	case token.Kind != Word:
		return p.unexpected("a number, text in quotes, true or false")
	case strings.EqualFold(token.Text, "null"):
		return errorf(token.Span, "a condition has no `null`: a value that is missing or null always needs approval. If this is text, put it in quotes")
	case looksNumeric(token.Text):
		return errorf(token.Span, "%s is no number as in `100` or `-2.5`; if it is text, put it in quotes", diag.Quote(token.Text))
	default:
		return errorf(token.Span, "%s is no number: an argument is compared with a literal, never with another argument, and text needs quotes", diag.Quote(token.Text))
	}
}

func (p *parser) notAJoin() diag.Diagnostic {
	if token := p.next(); token.Text == ")" {
		return errorf(token.Span, "this `)` closes nothing")
	}
	return p.unexpected("`&&` or `||`")
}
