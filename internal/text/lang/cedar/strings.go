package cedar

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var (
	escapeForm    = lazy.Regexp(`^\\(?:x([0-9a-fA-F]{2})|u\{([0-9a-fA-F][0-9a-fA-F_]*)\}|.)?`)
	simpleEscapes = map[string]rune{`\n`: '\n', `\r`: '\r', `\t`: '\t', `\0`: 0, `\\`: '\\', `\'`: '\'', `\"`: '"'}
)

// Escape spells text for the inside of a string.
func Escape(text string) string {
	var spelt strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			spelt.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			spelt.WriteRune(r)
		default:
			fmt.Fprintf(&spelt, `\u{%x}`, r)
		}
	}
	return spelt.String()
}

// quoted reads a string.
func (p *parser) quoted() Name { return p.stringParts(false)[0] }

// stringParts reads a string, which after `like` its wildcards cut into parts. It gives what it can of a broken one.
func (p *parser) stringParts(isPattern bool) (parts []Name) {
	token := p.token
	if token.Kind != Quoted {
		p.unexpected("text in double quotes")
		return []Name{{Span: source.At(p.last.Span.End)}}
	}
	p.advance()
	var value strings.Builder
	start := token.Span.Start + 1
	cut := func(end int) {
		parts = append(parts, Name{Text: value.String(), Span: source.Span{Start: start, End: end}, Quoted: true})
		value.Reset()
		start = end + 1
	}
	for at := start; at < token.Span.End; at++ {
		b := p.text[at]
		switch {
		case b == '"':
			cut(at)
			return parts
		case b == '*' && isPattern:
			cut(at)
		case b == '\\':
			r, length := p.escape(source.Span{Start: at, End: token.Span.End}, isPattern)
			value.WriteRune(r)
			at += length - 1
		default:
			value.WriteByte(b)
		}
	}
	cut(token.Span.End)
	p.fail(errorf(token.Span, "this string has no closing quote on its line"))
	return parts
}

func (p *parser) escape(rest source.Span, isPattern bool) (r rune, length int) {
	match := escapeForm().FindStringSubmatch(rest.In(p.text))
	written, digits := match[0], strings.ReplaceAll(match[1]+match[2], "_", "")
	if simple, known := simpleEscapes[written]; known {
		return simple, len(written)
	}
	if written == `\*` && isPattern {
		return '*', len(written)
	}
	code, err := strconv.ParseInt(digits, 16, 32)
	if err != nil || len(digits) > 6 || !utf8.ValidRune(rune(code)) || match[1] != "" && code > unicode.MaxASCII {
		p.fail(errorf(source.Span{End: len(written)}.Shift(rest.Start),
			"Cedar has no escape %s here; for a backslash write two, and for any character `\\u{e9}`", diag.Quote(written)))
		return utf8.RuneError, len(written)
	}
	return rune(code), len(written)
}
