package pattern

import (
	"regexp/syntax"
	"sort"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func errorf(span source.Span, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.PatternSyntax, span, format, args...)
}

func explain(text string, failed syntax.Error) diag.Diagnostic {
	span, part := locate(text, failed), diag.Quote(failed.Expr)
	switch failed.Code {
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen:
		return unbalanced(text)
	case syntax.ErrMissingBracket:
		return errorf(source.Span{Start: len(text) - len(failed.Expr), End: len(text)}, "this `[` is never closed with `]`; for the character itself, write `\\[`")
	case syntax.ErrTrailingBackslash:
		return errorf(source.Span{Start: len(text) - 1, End: len(text)}, "the pattern ends in a backslash; for the character itself, write two")
	case syntax.ErrInvalidCharRange, syntax.ErrInvalidCharClass:
		return badClass(span, failed.Expr)
	case syntax.ErrInvalidEscape:
		return badEscape(text, span)
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture:
		return badGroup(text, span)
	case syntax.ErrInvalidRepeatSize:
		return badCount(span, failed.Expr)
	case syntax.ErrMissingRepeatArgument:
		return nothingToRepeat(span, failed.Expr)
	case syntax.ErrInvalidRepeatOp:
		if strings.HasSuffix(failed.Expr, "+") {
			return errorf(span, "%s is a possessive repeat, which RE2 lacks; leave out the last `+`", part)
		}
		return errorf(span, "%s repeats a repeat; write one, as in `.*`, or put the first in parentheses", part)
	default:
		return errorf(source.Span{End: len(text)}, "the pattern is too complex to compile: it nests too deeply or repeats too much")
	}
}

// locate finds which occurrence of the offending text caused the error: the first at which a prefix of the pattern fails in the same way.
func locate(text string, failed syntax.Error) source.Span {
	var starts []int
	for start := range len(text) {
		if strings.HasPrefix(text[start:], failed.Expr) {
			starts = append(starts, start)
		}
	}
	if len(starts) == 0 {
		return source.Span{End: len(text)}
	}
	first := sort.Search(len(starts)-1, func(i int) bool {
		again := errorIn(upToToken(text, starts[i]+len(failed.Expr)))
		return again != nil && *again == failed
	})
	return source.Span{End: len(failed.Expr)}.Shift(starts[first])
}

// upToToken cuts text at or after end, but not inside a token, which would make an error of its own.
func upToToken(text string, end int) string {
	for token := range Tokens(text) {
		if token.Span.End >= end {
			return text[:token.Span.End]
		}
	}
	return text
}

func unbalanced(text string) diag.Diagnostic {
	open := []source.Span{{End: len(text)}}
	for token := range Tokens(text) {
		switch {
		case token.Kind == Open:
			open = append(open, token.Span)
		case token.Kind == Close && len(open) == 1:
			return errorf(token.Span, "this `)` closes no group; for the character itself, write `\\)`")
		case token.Kind == Close:
			open = open[:len(open)-1]
		}
	}
	return errorf(open[len(open)-1], "this `(` is never closed with `)`; for the character itself, write `\\(`")
}

func badClass(span source.Span, part string) diag.Diagnostic {
	switch {
	case strings.HasPrefix(part, "[:"):
		return errorf(span, "there is no class %s; there are [:alpha:], [:digit:], [:alnum:] and the like", diag.Quote(part))
	case strings.HasPrefix(part, `\p`), strings.HasPrefix(part, `\P`):
		return errorf(span, "there is no Unicode class %s; there are `\\pL`, `\\p{Greek}` and the like", diag.Quote(part))
	}
	return errorf(span, "the range %s runs backwards; put the lower character first, or write `\\-` for a hyphen", diag.Quote(part))
}

var unicodeEscape = lazy.Regexp(`^\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,5})\})`)

func badEscape(text string, span source.Span) diag.Diagnostic {
	part := span.In(text)
	if match := unicodeEscape().FindStringSubmatch(text[span.Start:]); match != nil {
		span.End = span.Start + len(match[0])
		return respelt(span, match[0], `\x{`+match[1]+match[2]+`}`)
	}
	switch {
	case part == `\Z`:
		return respelt(span, part, `\z`)
	case strings.ContainsAny(part[1:2], "123456789kg"):
		return errorf(span, "%s is a backreference, and RE2 has no backreferences; write the group out again", diag.Quote(part))
	case strings.HasPrefix(part, `\x`):
		return errorf(span, "%s is no character; write two hex digits, as in `\\x41`, or more in braces, as in `\\x{1F600}`", diag.Quote(part))
	}
	return errorf(span, "RE2 has no escape %s here; for a backslash itself, write two", diag.Quote(part))
}

func respelt(span source.Span, written, spelling string) diag.Diagnostic {
	return errorf(span, "RE2 spells `%s` as `%s`", written, spelling).WithFix("change to "+spelling, diag.Edit{Span: span, Text: spelling})
}

var lackingGroups = []struct{ opener, feature, advice string }{
	{"(?=", "lookahead", "match what must follow"},
	{"(?!", "lookahead", "list what may pass, or forbid the rest in the policy"},
	{"(?<=", "lookbehind", "match what must come before"},
	{"(?<!", "lookbehind", "list what may pass, or forbid the rest in the policy"},
	{"(?P=", "backreferences", "write the group out again"},
	{"(?>", "atomic groups", "use `(?:`"},
	{"(?#", "comments", "use a YAML comment"},
	{"(?(", "conditional groups", "use `|`"},
	{"(?R", "recursion", "spell out the levels that may pass"},
}

func badGroup(text string, span source.Span) diag.Diagnostic {
	for _, group := range lackingGroups {
		if strings.HasPrefix(text[span.Start:], group.opener) {
			span.End = span.Start + len(group.opener)
			return errorf(span, "RE2 has no %s, which `%s` asks for; %s", group.feature, group.opener, group.advice)
		}
	}
	return errorf(span, "%s starts no group; after `(?` come `:`, a name as in `<id>`, or the flags i, m, s and U", diag.Quote(span.In(text)))
}

const maxRepeat = 1000

func badCount(span source.Span, part string) diag.Diagnostic {
	from, to, _ := strings.Cut(strings.Trim(part, "{}?"), ",")
	least, _ := strconv.Atoi(from) // past its range it gives the largest int
	most, err := strconv.Atoi(to)
	switch {
	case max(least, most) > maxRepeat:
		return errorf(span, "a repeat count cannot be above 1,000; write `+` or `*`, and bound the length with `max_len`")
	case err == nil && least > most:
		return errorf(span, "the counts in %s run backwards; put the lower one first", diag.Quote(part))
	}
	return errorf(span, "repeats inside each other cannot multiply to more than 1,000; write `+` or `*`, and bound the length with `max_len`")
}

func nothingToRepeat(span source.Span, part string) diag.Diagnostic {
	if part != "*" {
		return errorf(span, "%s has nothing before it to repeat; for the character itself, write `\\%s`", diag.Quote(part), part[:1])
	}
	return errorf(span, "this `*` has nothing before it to repeat; a pattern is no glob, and any text is `.*`").
		WithFix("change to .*, which lets any text through", diag.Edit{Span: span, Text: ".*"})
}
