package analysis

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// written is a `pattern` or an `or_pattern` under inspection.
type written struct {
	*inspection
	argument argument
	node     *syntax.Node
	text     string
	isSearch bool
	tokens   []pattern.Token
	// origins, if text is not the node's own, has for each of its bytes the offset in that.
	origins []int
}

func checkPatterns(in *inspection, a argument) {
	if manifest.PatternOf(a.Rule) != nil {
		in.written(a, "pattern").check()
	}
	if rule.Get[manifest.NotPattern](a.Rule).Pattern != nil {
		w := in.written(a, "not_pattern")
		w.checkEscapes()
		w.checkDenyList()
	}
	if a.OrPattern != nil {
		w := in.written(a, "or_pattern")
		w.isSearch = true
		w.check()
	}
	if a.Written != nil && a.Written.Lookup("not_pattern") != nil {
		in.written(a, "not_pattern").checkPlaceholders()
	}
}

func (w written) check() {
	if w.checkPlaceholders() {
		return
	}
	w.checkEscapes()
	w.checkDots()
	w.checkRanges()
	w.checkGlob()
	w.checkWordClasses()
	w.checkOperators()
	w.checkAlternation()
	if w.isSearch {
		w.unquoted().checkHosts(w.checkAnchors())
	} else {
		w.checkPartial()
		w.unquoted().checkHosts(nil)
	}
	w.checkTraversal()
	w.checkChained()
	w.checkAddressList()
}

func (in *inspection) written(a argument, key string) written {
	n := a.Written.Lookup(key)
	return written{inspection: in, argument: a, node: n, text: n.Text, tokens: slices.AppendSeq(make([]pattern.Token, 0, len(n.Text)), pattern.Tokens(n.Text))}
}

// with is the pattern with a part of it replaced.
func (w written) with(edits ...diag.Edit) automata.Pattern {
	return automata.Pattern{Text: diag.Fix{Edits: edits}.Apply(w.text), IsSearch: w.isSearch}
}

// symptom describes the strings that show a mistake in a pattern.
type symptom struct{ all, none []automata.Pattern }

func (s symptom) and(all ...automata.Pattern) symptom {
	return symptom{slices.Concat(s.all, all), s.none}
}

func (s symptom) but(none ...automata.Pattern) symptom {
	return symptom{s.all, slices.Concat(s.none, none)}
}

// witness is a value that passes the whole rule and shows a symptom. It is of the first of the plainer forms that has one.
func (w written) witness(s symptom, plainer ...symptom) (text string, found bool) {
	if w.argument.isConfined {
		return "", false
	}
	text, found = w.argument.text(w.share(), s)
	if !found {
		return "", false
	}
	for _, form := range plainer {
		if better, has := w.argument.text(w.share(), form); has {
			return better, true
		}
	}
	return text, true
}

// warn makes a warning on a part of the pattern.
func (w written) warn(code diag.Code, part source.Span, format string, args ...any) diag.Diagnostic {
	return diag.Warnf(code, w.node.Locate(w.original(part)), format, args...)
}

// original is where a part of the text stands in the node's own.
func (w written) original(part source.Span) source.Span {
	if w.origins == nil {
		return part
	}
	return source.Span{Start: w.origins[part.Start], End: w.origins[part.End-1] + 1}
}

// shown completes a message with its witness.
func shown(d diag.Diagnostic, witness string) diag.Diagnostic {
	d.Message, d.Witness = d.Message+", so "+diag.Quote(witness)+" gets through", &witness
	return d
}

// advised ends a message with what to write instead.
func advised(d diag.Diagnostic, advice string) diag.Diagnostic {
	d.Message += "; " + advice
	return d
}

// whole is the span of all of the pattern.
func (w written) whole() source.Span { return source.Span{End: len(w.text)} }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (w written) checkDots() {
	isLetter := func(i int) bool {
		r, is := w.tokens[i].Character(w.text)
		return is && w.tokens[i].Kind == pattern.Literal && isAlphanumeric(r)
	}
	endsLabel := func(i int) bool { return isLetter(i) || w.tokens[i].Kind == pattern.Close }
	var escapes []diag.Edit
	for i := 1; i < len(w.tokens)-1; i++ {
		if w.tokens[i].Span.In(w.text) == "." && (isLetter(i-1) && isLetter(i+1) || endsLabel(i-1) && startsWithSuffix().MatchString(w.text[w.tokens[i].Span.End:])) {
			escapes = append(escapes, diag.Edit{Span: w.tokens[i].Span, Text: `\.`})
		}
	}
	for i := 0; i < len(escapes) && !w.budget.IsSpent(); i++ {
		loose := symptom{}.but(w.with(escapes[i]))
		alone := loose.and(w.with(slices.Delete(slices.Clone(escapes), i, i+1)...))
		crossed := slices.Clone(escapes)
		crossed[i].Text = "x"
		if witness, found := w.witness(loose, loose.and(w.with(crossed...)), alone); found {
			w.report(w.node, shown(w.warn(diag.PatternLooseDot, escapes[i].Span, "this dot matches any character"), witness).
				WithFix("match only a dot", w.node.Rewrite(escapes[i])...))
		}
	}
}

func (w written) checkPartial() {
	tokens := w.tokens
	for len(tokens) > 0 && tokens[0].Kind == pattern.Flags {
		tokens = tokens[1:]
	}
	// A block's last line break has a warning of its own.
	if len(tokens) < 2 || w.node.Style == syntax.Block && strings.HasSuffix(w.text, "\n") {
		return
	}
	first, last := tokens[0].Span, tokens[len(tokens)-1].Span
	literal, gap, side := tokens[1:], source.At(last.End), "start"
	switch {
	case first.In(w.text) == "^" || first.In(w.text) == `\A`:
	case last.In(w.text) == "$" || last.In(w.text) == `\z`:
		literal, gap, side = tokens[:len(tokens)-1], source.At(first.Start), "end"
	default:
		return
	}
	var text []rune
	for _, token := range literal {
		r, is := token.Character(w.text)
		text = append(text, r)
		if !is {
			return
		}
	}
	w.report(w.node, w.warn(diag.PatternPartial, w.whole(),
		"`pattern` must match the whole value, so this passes only %s, and not the values that %s with it", diag.Quote(string(text)), side).
		WithWideningFix("let any text be the rest", w.node.Rewrite(diag.Edit{Span: gap, Text: ".*"})...))
}

// Example is a value that passes a rule by its patterns, for a hover.
func Example(r *rule.Rule) (text string, found bool) {
	own := *r
	if own.OrPattern == nil {
		own = *r.Unbound()
	}
	budget := automata.NewBudget(toolBudget / 5)
	text, found = solve.Text(budget, &own, []automata.Pattern{automata.Search(`(?s).`)}, nil)
	if found {
		return text, true
	}
	return solve.Text(budget, &own, nil, nil)
}
