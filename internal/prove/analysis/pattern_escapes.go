package analysis

import (
	"regexp"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var (
	// yamlEscape is one that means something else to a pattern than to YAML.
	yamlEscape = lazy.Regexp(`^\\(?:[bP]|x[0-9a-fA-F]{2})$`)
	// meantEscape is what follows a doubled backslash that was meant as one. In C:\\data\\.* nothing does.
	meantEscape = lazy.Regexp(`^(?:\.(?:[\pL\d(\[]|\\\\[dw])|[dDwWsS](?:$|[^\pL\d_])|b(?:$|[^\pL\d_]))`)
	driveLetter = lazy.Regexp(`(^|[^\pL])[\pL\]]:\\\\`)
)

func (w written) checkEscapes() {
	if header := w.node.Span().Start; w.node.Style == syntax.Block && strings.HasSuffix(w.text, "\n") {
		d := diag.Warnf(diag.PatternEscape, source.Span{Start: header, End: header + 1}, "this block ends in a line break, which the pattern then asks of the value too")
		if !strings.Contains(w.file.Text[header:w.file.Line(w.file.LineOf(header)).End], "+") {
			d = d.WithWideningFix("drop the line break", diag.Edit{Span: source.At(header + 1), Text: "-"})
		}
		w.report(w.node, d)
	}
	for _, token := range w.tokens {
		part := token.Span.In(w.text)
		switch {
		case w.node.Style == syntax.DoubleQuoted:
			w.checkQuotedEscape(token)
		case !strings.Contains(part, `\\`) || driveLetter().MatchString(w.text):
		case token.Kind == pattern.Escape:
			w.checkDoubled(token.Span.Start, false)
		case token.Kind == pattern.Class:
			for at := token.Span.Start; at < token.Span.End; at++ {
				if w.text[at] == '\\' {
					w.checkDoubled(at, true)
					at++
				}
			}
		}
	}
}

func (w written) checkQuotedEscape(token pattern.Token) {
	if token.Span.Len() > len("\u2029") || strings.HasPrefix(token.Span.In(w.text), `\`) {
		return
	}
	spelt, value := w.node.Locate(token.Span).In(w.file.Text), token.Span.In(w.text)
	if len(spelt) < 2 || !yamlEscape().MatchString(spelt) || spelt[1] == 'x' && regexp.QuoteMeta(value) == value {
		return
	}
	means := map[byte]string{'b': "a backspace, and not a word boundary", 'P': "a paragraph separator, and not a class", 'x': "the operator " + value}
	w.report(w.node, w.warn(diag.PatternEscape, token.Span, "in double quotes, %s is %s", spelt, means[spelt[1]]).
		WithWideningFix("double the backslash", diag.Edit{Span: source.At(w.node.Locate(token.Span).Start), Text: `\`}))
}

func (w written) checkDoubled(at int, isInClass bool) {
	rest, isDoubled := strings.CutPrefix(w.text[at:], `\\`)
	if !isDoubled || !meantEscape().MatchString(rest) || isInClass && strings.ContainsAny(rest[:1], ".b") {
		return
	}
	w.report(w.node, w.warn(diag.PatternEscape, source.Span{Start: at, End: at + len(`\\.`)},
		`outside double quotes, \\%s asks for a backslash in the value; for \%[1]s write one`, rest[:1]).
		WithWideningFix("write one backslash", w.node.Rewrite(diag.Edit{Span: source.Span{Start: at, End: at + 1}})...))
}
