package syntax

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// explain says why no token could be read after the one that ends at offset.
func (r *jsonReader) explain(offset int, err error) *failure {
	text := r.chunk.text
	container, count := r.decoder.StackIndex(r.decoder.StackDepth())
	separator := ""
	if container == '{' && count%2 == 1 {
		separator = ":"
	} else if count > 0 {
		separator = ","
	}
	before := skipSpace(text, offset)
	at, separated := before, strings.HasPrefix(text[before:], separator)
	if separated {
		at = skipSpace(text, before+len(separator))
	}
	if at == len(text) {
		open := r.open[len(r.open)-1]
		return unclosedBracket(text, open.span.Start)
	}
	word := jsonWord(text, at)
	closes := text[at] == '}' || text[at] == ']'
	switch {
	case strings.HasPrefix(text[at:], "//") || strings.HasPrefix(text[at:], "/*") || text[at] == '#':
		return failf(restOfLine(text, at), "JSON has no comments; remove this one, or write the file in YAML")
	case strings.HasPrefix(text[at:], codeFence):
		return codeFenceError(text, at)
	case closes && separated && separator == ",":
		return needlessComma(oneByte(before))
	case !separated && separator == ":":
		return failf(word, "a `:` is missing between the key and its value")
	case closes && separator != ":" && len(r.open) > 0:
		return mismatchedBracket(text, r.open[len(r.open)-1].span.Start, at)
	case !separated:
		return failf(word, "a comma or a closing bracket is missing before %s", diag.Quote(word.In(text)))
	case text[at] == '"':
		return badJSONString(text, at, err)
	case container == '{' && count%2 == 0:
		return failf(word, "a key must stand here, in straight double quotes, not %s", diag.Quote(word.In(text)))
	}
	return failf(word, "a value must stand here, not %s: JSON takes text in straight double quotes, a decimal number, true, false and null",
		diag.Quote(word.In(text)))
}

func needlessComma(comma source.Span) *failure {
	return failf(comma, "JSON allows no comma after the last item").withFix("remove the comma", diag.Edit{Span: comma})
}

// jsonWord is what reads as one word at offset.
func jsonWord(text string, offset int) source.Span {
	_, size := utf8.DecodeRuneInString(text[offset:])
	length := strings.IndexAny(text[offset:]+" ", whiteSpace+flowIndicators+":")
	return source.Span{Start: offset, End: offset + max(length, size)}
}

func badJSONString(text string, quote int, err error) *failure {
	at := len(text)
	if broke := (*jsontext.SyntacticError)(nil); errors.As(err, &broke) {
		at = min(int(broke.ByteOffset), at)
	}
	switch {
	case at >= len(text)-1 || text[at] == '\n' || text[at] == '\r':
		return failf(restOfLine(text, quote), "this string has no closing quote on its line")
	case text[at] != '\\':
		return failf(source.Span{Start: at, End: at + 1}, `a JSON string cannot hold a tab or another control character; write an escape such as \t`)
	}
	_, size := utf8.DecodeRuneInString(text[at+1:])
	escape := source.Span{Start: at, End: at + 1 + size}
	if text[at+1] == 'u' {
		return failf(escape, `\u needs 4 hex digits that name a character; for a backslash inside quotes write \\u`)
	}
	failed := failf(escape, `%s is no escape that JSON allows; for a backslash inside quotes write \%[1]s`, diag.Printable(escape.In(text)))
	isThird := text[at-1] == '\\' // after a doubled backslash, this one may be a typo
	failed.Diagnostic = failed.WithFix("double the backslash", diag.Edit{Span: source.At(at), Text: `\`}).SafeIf(!isThird)
	return failed
}
