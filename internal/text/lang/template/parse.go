package template

import (
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

var (
	// braced matches what is meant as a placeholder, and a brace that is left over.
	braced = lazy.Regexp(`\{\{[^{}]*\}\}|\{[^{}]*\}?|\}`)
	call   = lazy.Regexp(`^([^()]*)\(([^()]*)\)$`)
)

// Parse gives what it can read of a template, and the first error.
// The error has a fix only if it is clear how to fix every error.
func Parse(text string) (*Template, *diag.Diagnostic) {
	t := &Template{text: text}
	var errors lang.Errors
	for _, match := range braced().FindAllStringIndex(text, -1) {
		if placeholder, problem := parsePlaceholder(text, source.Span{Start: match[0], End: match[1]}); problem != nil {
			errors = append(errors, *problem)
		} else {
			t.Placeholders = append(t.Placeholders, placeholder)
		}
	}
	if errors == nil && t.Placeholders == nil {
		return t, errorf(source.Span{End: len(text)}, "the template has no placeholder, so all calls would be one operation; name an argument in braces, as in `{ticket_id}`")
	}
	return t, errors.First()
}

func errorf(span source.Span, format string, args ...any) *diag.Diagnostic {
	return new(diag.Errorf(diag.TemplateSyntax, span, format, args...))
}

func parsePlaceholder(text string, span source.Span) (*Placeholder, *diag.Diagnostic) {
	if problem := checkBraces(text, span); problem != nil {
		return nil, problem
	}
	placeholder, inside := &Placeholder{Span: span}, source.Span{Start: span.Start + 1, End: span.End - 1}
	function := source.At(inside.Start)
	if match := call().FindStringSubmatchIndex(inside.In(text)); match != nil {
		function.End, placeholder.Hashed = inside.Start+match[3], true
		inside = source.Span{Start: match[4], End: match[5]}.Shift(inside.Start)
	}
	switch {
	case inside.Len() == 0:
		return nil, errorf(span, "this placeholder names nothing; put an argument in it, as in `{ticket_id}` or `{sha256(body)}`")
	case strings.ContainsAny(inside.In(text), "()"):
		return nil, errorf(inside, "a placeholder takes one function around one path, as in `{sha256(body)}`")
	}
	if at, why := lang.PathAt(text, inside).SyntaxError(); why != "" {
		return nil, errorf(at, "%s cannot stand in a placeholder: %s", diag.Quote(at.In(text)), why)
	}
	if placeholder.Hashed && function.In(text) != Hash {
		return nil, unknownFunction(text, function, span)
	}
	placeholder.FromTask = strings.HasPrefix(inside.In(text), TaskPrefix)
	if placeholder.FromTask {
		inside.Start += len(TaskPrefix)
	}
	placeholder.Path = lang.PathAt(text, inside)
	return placeholder, nil
}

func checkBraces(text string, span source.Span) (problem *diag.Diagnostic) {
	written := span.In(text)
	switch {
	case written == "}":
		return errorf(span, "this `}` closes no placeholder, and a template cannot hold a brace as text")
	case !strings.HasSuffix(written, "}"):
		return errorf(span, "this `{` is never closed with `}`")
	case strings.HasPrefix(written, "{{"):
		problem = errorf(span, "a placeholder has single braces and no spaces, as in `{ticket_id}`")
	case strings.ContainsFunc(written, unicode.IsSpace):
		problem = errorf(span, "a placeholder cannot hold spaces")
	default:
		return nil
	}
	tidy := "{" + spacedParentheses().ReplaceAllString(strings.TrimSpace(strings.Trim(span.In(text), "{}")), "$1") + "}"
	if !strings.ContainsFunc(tidy, unicode.IsSpace) {
		if _, stillWrong := parsePlaceholder(tidy, source.Span{End: len(tidy)}); stillWrong == nil {
			*problem = problem.WithSafeFix("change to "+tidy, diag.Edit{Span: span, Text: tidy})
		}
	}
	return problem
}

var spacedParentheses = lazy.Regexp(`\s*([()])\s*`)

func unknownFunction(text string, name, placeholder source.Span) *diag.Diagnostic {
	if name.Len() == 0 {
		return errorf(placeholder, "parentheses need a function before them, and the only one is `sha256`")
	}
	unknown := errorf(name, "there is no function %s; the only one is `sha256`", diag.Quote(name.In(text)))
	if spell.Nearest(name.In(text), []string{Hash, "hash"}) != nil {
		*unknown = unknown.WithSafeFix("change to sha256", diag.Edit{Span: name, Text: Hash})
	}
	return unknown
}
