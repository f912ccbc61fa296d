package syntax

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// failure is a fatal error: the rest of the chunk cannot be parsed.
type failure struct {
	diag.Diagnostic
	// unfinished means that a quote or bracket is still open. The text after the chunk may close it, if it contains awaited.
	unfinished bool
	awaited    string
}

const flowIndicators = ",[]{}"

var closerOf = map[byte]byte{'[': ']', '{': '}'}

func failf(span source.Span, format string, args ...any) *failure {
	return &failure{Diagnostic: diag.Errorf(diag.Syntax, span, format, args...)}
}

func (f *failure) withFix(title string, edits ...diag.Edit) *failure {
	f.Diagnostic = f.WithSafeFix(title, edits...)
	return f
}

func oneByte(offset int) source.Span { return source.Span{Start: offset, End: offset + 1} }

func unclosedBracket(text string, opener int) *failure {
	return failf(oneByte(opener), "this `%c` is never closed with `%c`", text[opener], closerOf[text[opener]])
}

func mismatchedBracket(text string, opener, closer int) *failure {
	failed := failf(oneByte(closer), "this `%c` comes while a `%c` is still open; close that with `%c` first",
		text[closer], text[opener], closerOf[text[opener]])
	failed.Diagnostic = failed.WithRelated(oneByte(opener), "it was opened here")
	return failed
}

const codeFence = "```"

func codeFenceError(text string, offset int) *failure {
	line := restOfLine(text, offset)
	return failf(line, "this is a Markdown code fence, which was pasted with the text; remove it").withFix("remove the fence", diag.Edit{Span: line})
}
