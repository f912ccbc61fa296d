package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The lexer and the parser say where YAML breaks. This file says why, from the tokens around that place.

// preferEarlierCause looks for an earlier mistake that the parser noticed only later, and reports that instead.
func preferEarlierCause(text string, tokens []token, failed *failure) *failure {
	if failed.Code != diag.Syntax {
		return failed
	}
	for _, t := range tokens {
		if isQuoted(t) && strings.Contains(t.span.In(text), "\n") && !canFollowQuote(text, t.span.End) {
			return unclosedQuote(text, t.span.Start)
		}
	}
	for _, t := range tokens {
		if t.startsLine && t.span.Start <= failed.Span.End && strings.HasPrefix(text[t.span.Start:], "\u00a0") {
			return noBreakSpace(t.span.Start)
		}
	}
	if marker := conflictMarker().FindStringIndex(text); marker != nil {
		return failf(restOfLine(text, marker[0]), "this line marks a merge conflict that is not resolved")
	}
	return failed
}

var conflictMarker = lazy.Regexp(`(?m)^(<{7}|={7}|>{7})(\s|$)`)

func isQuoted(t token) bool { return t.style == SingleQuoted || t.style == DoubleQuoted }

func canFollowQuote(text string, offset int) bool {
	rest := strings.TrimLeft(text[offset:], " \t\r")
	return rest == "" || strings.IndexByte("\n#,]}", rest[0]) >= 0
}

func unclosedQuote(text string, quote int) *failure {
	return failf(restOfLine(text, quote), "this string has no closing quote (%c)", text[quote])
}

// keyInsideString finds a multi-line string that contains a key of an outer mapping. YAML 1.2 forbids that, but many parsers
// allow it, and two stray quotes could then turn a tool's approval rule into plain text.
func keyInsideString(text string, quoted source.Span, parent int) *failure {
	for at := nextLine(text[:quoted.End], quoted.Start); at < quoted.End; at = nextLine(text, at) {
		if indent := indentOf(text[at:]); indent <= parent && keyStart().MatchString(restOfLine(text, at+indent).In(text)) {
			return unclosedQuote(text, quoted.Start)
		}
	}
	return nil
}

func noBreakSpace(offset int) *failure {
	return failf(source.Span{Start: offset, End: offset + len("\u00a0")},
		"this is a no-break space (U+00A0), as text pasted from a web page has; YAML needs an ordinary space")
}

func tabIndent(text string, t token) *failure {
	lineStart := t.span.Start - t.column
	tab := strings.IndexByte(text[lineStart:t.span.Start], '\t')
	if tab < 0 {
		return nil
	}
	return failf(source.Span{Start: lineStart + tab, End: t.span.Start}, "a tab cannot indent YAML; use spaces")
}

func missingComma(span source.Span) *failure {
	return failf(span, "a comma is missing before this key; if the `:` is part of the text, put the text in quotes")
}

func complexKey(question token) *failure {
	return failf(question.span, "a key must be a single name; if this `?` is text, put the text in quotes")
}

func missingKey(colon source.Span) *failure { return failf(colon, "this `:` has no key before it") }

func strayComma(span source.Span) *failure { return failf(span, "this comma has no item before it") }

func missingColon(text string, offset int) *failure {
	line := restOfLine(text, offset)
	if at := strings.Index(line.In(text), ":\u00a0"); at >= 0 {
		return noBreakSpace(offset + at + 1)
	}
	if found := keyWithoutSpace().FindString(line.In(text)); found != "" {
		return failf(line, "a space must follow the colon after a key").
			withFix("add the space", diag.Edit{Span: source.At(offset + len(found)), Text: " "})
	}
	return failf(line, "%s is no `key: value`; a key needs a colon after it, and a comment starts with `#`", diag.Quote(line.In(text)))
}

var keyWithoutSpace = lazy.Regexp(`^[\w.-]+:`)

func needsQuotes(text string, offset int) *failure {
	if strings.HasPrefix(text[offset:], codeFence) {
		return codeFenceError(text, offset)
	}
	return failf(oneByte(offset), "YAML gives `%c` a meaning at the start of a value; put the text in quotes", text[offset])
}

func explainInvalid(text string, t token) *failure {
	start := min(t.span.Start, len(text)-1)
	switch text[start] {
	case '"', '\'':
		failed := unclosedQuote(text, start)
		failed.unfinished, failed.awaited = true, text[start:start+1]
		return failed
	case '|', '>', '!':
		return needsQuotes(text, start)
	}
	line := lineAt(text, max(t.span.End-1, 0))
	return failf(restOfLine(text, skipSpace(text, line.Start)), "this line is indented less than the text of the block that it is in")
}

// explainLongKey is for a scalar that runs over several lines and then meets a colon.
func explainLongKey(text string, key, colon token) *failure {
	switch {
	case isQuoted(key):
		return unclosedQuote(text, key.span.Start)
	case key.startsLine:
		return missingColon(text, key.span.Start)
	}
	return failf(source.Span{Start: skipSpace(text, colon.span.Start-colon.column), End: colon.span.Start},
		"this key is indented under a key that already has a value; line it up with that key, or remove the value")
}

// checkPlain refuses what the lexer lets through as a plain scalar or an alias.
func checkPlain(text string, span source.Span, inFlow bool) *failure {
	written := span.In(text)
	if written == "" {
		return nil
	}
	if written[0] == '#' {
		return failf(oneByte(span.Start), "a comment needs a space before its `#`; if this is text, put it in quotes")
	}
	if strings.IndexByte("@`%,]}", written[0]) >= 0 || written == "*" || startsWithWord(written, "?") ||
		written[0] == '*' && strings.ContainsAny(written, whiteSpace) {
		return needsQuotes(text, span.Start)
	}
	for i := range len(written) {
		at := span.Start + i
		c := written[i]
		switch {
		case c == ':' && (spaceAt(text, at+1) || inFlow && endsKey(text, at)):
			return secondColon(oneByte(at), inFlow)
		case c == '#' && i > 0 && isSpace(written[i-1]), inFlow && strings.IndexByte(flowIndicators, c) >= 0:
			return failf(oneByte(at), "text without quotes cannot hold this `%c`; put the text in quotes", c)
		}
	}
	return nil
}

func secondColon(span source.Span, inFlow bool) *failure {
	if inFlow {
		return missingComma(span)
	}
	return failf(span, "a line can hold only one `key: value`; if this `:` is part of the text, put the text in quotes")
}

// explainUnexpected describes the error at the token where the parser gave up.
func explainUnexpected(text string, emitted []parserToken, at int) *failure {
	t, before, after := emitted[at], parserToken{}, parserToken{}
	if at > 0 {
		before = emitted[at-1]
	}
	if at+1 < len(emitted) {
		after = emitted[at+1]
	}
	switch {
	case t.kind == emptyToken && len(t.own) > 0:
		return failf(t.own[0].span, "an anchor or a tag must stand just before its value")
	case t.kind == emptyToken && after.kind == colonToken:
		return missingKey(after.span)
	case t.kind == colonToken:
		return explainColon(text, emitted, at)
	case t.kind == commaToken:
		return strayComma(t.span)
	case !t.inFlow && strings.HasPrefix(t.span.In(text), "}"):
		return failf(oneByte(t.span.Start), "this `}` closes nothing")
	case t.startsLine && !t.inFlow:
		return explainLine(text, t, after)
	case t.kind == dashToken:
		return failf(t.span, "a list's `-` must start a line, below its key; if the `-` is text, put it in quotes")
	case before.kind == colonToken && after.kind == colonToken:
		return secondColon(after.span, t.inFlow)
	}
	return explainAfterValue(text, emitted, at)
}

func explainColon(text string, emitted []parserToken, at int) *failure {
	t := emitted[at]
	switch {
	case at > 0 && emitted[at-1].kind == closeToken && !t.startsLine:
		return bracketedText(text, emitted, at)
	case at > 0 && emitted[at-1].kind == colonToken && !t.startsLine:
		return secondColon(t.span, false)
	}
	return missingKey(t.span)
}

func explainLine(text string, t, after parserToken) *failure {
	switch {
	case t.kind == dashToken:
		return failf(t.span, "this `-` lines up with no list above it, and the items of a list cannot stand among keys")
	case after.kind == colonToken && !after.startsLine:
		return failf(t.span, "this key lines up with no key above it; indent it as far as the keys that it belongs with")
	}
	return missingColon(text, t.span.Start)
}

// explainAfterValue is for more text where a value had ended.
func explainAfterValue(text string, emitted []parserToken, at int) *failure {
	t, before := emitted[at], emitted[max(at-1, 0)]
	if t.inFlow && before.kind != scalarToken && before.kind != closeToken && at+1 < len(emitted) {
		return explainAfterValue(text, emitted, at+1) // the parser pointed at the key, but the mistake follows it
	}
	word := t.span
	if t.kind != scalarToken || strings.Contains(word.In(text), "\n") {
		_, size := utf8.DecodeRuneInString(text[word.Start:])
		word.End = word.Start + size
	}
	touches := before.span.End == t.span.Start
	switch {
	case before.kind == closeToken && (touches || !t.inFlow):
		return bracketedText(text, emitted, at)
	case isQuoted(before.token) && (touches || !t.inFlow):
		return failf(word, "text follows the closing quote; a quote is missing, or one inside the string must be written %s",
			map[Style]string{SingleQuoted: "''", DoubleQuoted: `\"`}[before.style])
	case t.inFlow && t.kind == openToken && before.kind == scalarToken && touches:
		return failf(word, "inside [ ] or { }, text with `%s` in it must be put in quotes", word.In(text))
	case t.inFlow:
		return failf(word, "a comma or a colon is missing before %s", diag.Quote(word.In(text)))
	}
	return failf(word, "%s cannot stand here, after the end of a value", diag.Quote(word.In(text)))
}

// bracketedText is for a pattern such as [a-z]+ or a template such as {a}:{b}, written without quotes.
func bracketedText(text string, emitted []parserToken, after int) *failure {
	first := after - 1
	for depth := 1; depth > 0; {
		first--
		depth += map[tokenKind]int{closeToken: 1, openToken: -1}[emitted[first].kind]
	}
	opener := emitted[first]
	if opener.line != emitted[after].line {
		return failf(restOfLine(text, emitted[after].span.Start), "nothing can follow the closing bracket on its line")
	}
	failed := failf(opener.span.To(emitted[after].span),
		"text goes on after the closing bracket; a pattern or template that starts with `%s` must be put in quotes", opener.span.In(text))
	rest := restOfLine(text, opener.span.Start)
	if written := rest.In(text); !opener.inFlow && !opener.startsLine && !strings.ContainsAny(written, " \t") {
		failed.Span = rest
		return failed.withFix("put it in quotes", diag.Edit{Span: rest, Text: quoteYAML(written)})
	}
	return failed
}
