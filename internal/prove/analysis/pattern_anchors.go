package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	someText = `(?s:.+)`
	// elsewhere is how a witness shows that a value leads to another domain.
	elsewhere = `\.evil\.example`
)

// checkAnchors gives or-pattern-unanchored, and the alternatives that have drawn it.
func (w written) checkAnchors() (unanchored []source.Span) {
	if last := w.tokens[max(0, len(w.tokens)-1):]; len(last) > 0 && last[0].Span.In(w.text) == "$" && !strings.ContainsAny(w.text, "|(") {
		return nil
	}
	alternatives := pattern.Alternatives(w.text)
	for i := 0; i < len(alternatives) && !w.budget.IsSpent(); i++ {
		each := alternatives[i]
		if !w.floats(each) {
			continue
		}
		followed := symptom{}.and(automata.Search(each.Alone + someText))
		telling := followed.but(automata.Search(each.Alone + `\z`))
		var plainer []symptom
		body := each.Body.In(w.text)
		switch {
		case strings.Contains(body, "://") && strings.HasSuffix(body, "/"):
			plainer = []symptom{telling.and(automata.Whole(`https://evil\.example/` + each.Alone + someText))}
		case strings.Contains(body, `\.`) && (strings.Contains(body, "@") || hostName().MatchString(strings.ReplaceAll(body, `\`, ""))):
			plainer = []symptom{followed.and(automata.Whole(each.Alone + `.*` + elsewhere))}
		}
		plainer = append(plainer, telling)
		witness, found := w.witness(followed, plainer...)
		if !found {
			continue
		}
		d := shown(w.warn(diag.OrPatternUnanchored, each.Span, "`or_pattern` is searched anywhere in the value, and this part has no `^` or `$`"), witness)
		if each.Body.Len() == 0 {
			d = shown(w.warn(diag.OrPatternUnanchored, w.whole(), "an empty alternative is found in every value"), witness)
		}
		w.report(w.node, w.withAnchors(d, each))
		unanchored = append(unanchored, each.Span)
	}
	return unanchored
}

// floats reports whether an alternative can match with text on both sides.
func (w written) floats(each pattern.Alternative) bool {
	body := each.Body.In(w.text)
	isPlainlyAnchored := strings.HasSuffix(body, "$") && !strings.HasSuffix(body, `\$`) || strings.HasPrefix(body, "^")
	if isPlainlyAnchored && !strings.Contains(w.text, "(?") {
		return false
	}
	_, found := automata.Query{All: []automata.Pattern{automata.Whole(someText + each.Alone + someText)}, Lengths: automata.Lengths{Max: automata.Unbounded}}.Find(w.share())
	return found
}

// withAnchors offers first what the alternative's shape suggests: a domain ends a value, and a folder or a URL starts it.
func (w written) withAnchors(d diag.Diagnostic, each pattern.Alternative) diag.Diagnostic {
	body := each.Body.In(w.text)
	if body == "" || strings.Contains(body, `\Q`) || slices.ContainsFunc(w.tokens, func(t pattern.Token) bool {
		return t.Kind == pattern.Anchor && each.Body.Covers(t.Span) && strings.ContainsAny(t.Span.In(w.text), "^$")
	}) {
		return d
	}
	start, end := diag.Edit{Span: source.At(each.Body.Start), Text: "^"}, diag.Edit{Span: source.At(each.Body.End), Text: "$"}
	switch {
	case strings.HasPrefix(body, "@") || strings.HasPrefix(body, `\.`):
		d = d.WithFix("anchor it at the end", w.node.Rewrite(end)...)
	case strings.ContainsAny(body[len(body)-1:], "/-_:"):
		d = d.WithFix("anchor it at the start", w.node.Rewrite(start)...)
	}
	return d.WithFix("anchor it at both ends", w.node.Rewrite(start, end)...)
}
