package analysis

import (
	"regexp"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var placeholder = lazy.Regexp(`^\{task(?:\\?\.[\w-]+)+\}`)

// checkPlaceholders gives pattern-placeholder, and reports whether it did. An escaped brace is meant as text, and draws none.
func (w written) checkPlaceholders() (found bool) {
	for _, token := range w.tokens {
		if token.Kind != pattern.Literal || w.text[token.Span.Start] != '{' {
			continue
		}
		text := placeholder().FindString(w.text[token.Span.Start:])
		if text == "" {
			continue
		}
		span := source.Span{Start: token.Span.Start, End: token.Span.Start + len(text)}
		d := w.warn(diag.PatternPlaceholder, span, "a pattern cannot read the task context, so %s is not filled in", diag.Quote(text))
		advice := "use `one_of_context` to compare the whole value with the task's"
		if strings.HasPrefix(strings.TrimLeft(w.text[span.End:], "(?:"), "/") {
			advice = "for a folder, use `type: path` and put the placeholder in `under`"
		}
		if meant := w.meantTaskFolder(span); meant != nil {
			w.reportWithPlan(advised(d, advice), &retyping{meantType: *meant, placeholder: span})
		} else {
			w.report(w.node, advised(d, advice))
		}
		found = true
	}
	return found
}

var namesAFolder = lazy.Regexp(`(?i)path|file|dir|folder|workspace|root|home|cwd`)

// meantTaskFolder is the type for a `pattern` that starts with its only placeholder, if the argument or the placeholder is named like a path.
func (w written) meantTaskFolder(span source.Span) *meantType {
	before, text, after := w.text[:span.Start], span.In(w.text), w.text[span.End:]
	isPlain := (before == "" || before == "^") && !strings.Contains(after, "{task") && w.node == w.argument.Written.Lookup("pattern")
	if !isPlain || w.argument.isURI || !w.canTakeType() || !namesAFolder().MatchString(w.argument.name+" "+text) {
		return nil
	}
	folder := strings.ReplaceAll(text, `\`, "")
	outlines := outlinesOf(regexp.QuoteMeta(folder)+after, false)
	isInFolder := func(outline string) bool { return strings.HasPrefix(outline+"/", folder+"/") }
	if after == "" || !everyMatches(outlines, isInFolder) {
		return nil
	}
	return meantPath(outlines)
}
