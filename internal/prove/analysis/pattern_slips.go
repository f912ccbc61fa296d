package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// This file finds operators that were written as they are in another notation.

// checkGlob gives pattern-glob, for a `*` after a separator in a pattern that has no class and no other repeat.
func (w written) checkGlob() {
	if !strings.Contains(w.text, "*") || slices.ContainsFunc(w.tokens, func(t pattern.Token) bool {
		part := t.Span.In(w.text)
		return t.Kind == pattern.Class && part != "." || t.Kind == pattern.Repeat && part != "*" && part != "?"
	}) {
		return
	}
	for i := 1; i < len(w.tokens); i++ {
		star := w.tokens[i].Span
		separator, is := w.tokens[i-1].Character(w.text)
		if star.In(w.text) != "*" || !is || !strings.ContainsRune("/-_:.@", separator) || i == 1 && star.End < len(w.text) {
			continue
		}
		wildcard := "."
		if strings.Contains(w.text, "/") {
			wildcard = "[^/]"
		}
		d := w.warn(diag.PatternGlob, star, "in a pattern, `*` repeats the `%c` before it, and does not stand for any text as in a glob", separator)
		w.report(w.node, d.WithWideningFix("change to "+diag.Quote(wildcard+"*"), w.node.Rewrite(diag.Edit{Span: source.At(star.Start), Text: wildcard})...))
		return
	}
}

var (
	wordsInClass = lazy.Regexp(`^\[(?:\w+(?:\|\w+)+|[a-zA-Z]{3,}(?:, ?[a-zA-Z]{3,})+)\]$`)
	twoLetters   = lazy.Regexp(`[a-zA-Z0-9]{2}`)
)

// checkWordClasses gives pattern-class.
func (w written) checkWordClasses() {
	for i, token := range w.tokens {
		class := token.Span.In(w.text)
		if token.Kind != pattern.Class || !strings.ContainsAny(class, "|,") || !wordsInClass().MatchString(class) || !twoLetters().MatchString(class) {
			continue
		}
		group := diag.Edit{Span: token.Span, Text: "(" + strings.NewReplacer(", ", "|", ",", "|").Replace(class[1:len(class)-1]) + ")"}
		if i+1 < len(w.tokens) && w.tokens[i+1].Span.In(w.text) == "+" {
			group.Span.End++
		}
		if witness, found := w.witness(symptom{}.but(w.with(group))); found {
			d := shown(w.warn(diag.PatternClass, token.Span, "brackets match any one of these characters, and not one of the words"), witness)
			w.report(w.node, d.WithWideningFix("change to "+diag.Quote(group.Text), w.node.Rewrite(group)...))
		}
	}
}

var (
	beforeQuery = lazy.Regexp(`/[\w.\\-]*$`)
	afterQuery  = lazy.Regexp(`^[a-zA-Z_]\w*=`)
	beforePlus  = lazy.Regexp(`(?:^|[^\\])[a-zA-Z]{2}$`)
	afterPlus   = lazy.Regexp(`^[a-zA-Z]{2}`)
)

// checkOperators gives pattern-operator, for the `?` of a URL's query and a `+` between two words.
func (w written) checkOperators() {
	for i, token := range w.tokens {
		if token.Kind != pattern.Repeat || i == 0 || w.tokens[i-1].Kind != pattern.Literal {
			continue
		}
		before, operator, after := w.text[:token.Span.Start], token.Span.In(w.text), w.text[token.Span.End:]
		var means string
		switch {
		case operator == "?" && afterQuery().MatchString(after) && !strings.Contains(w.text, `\?`) && !strings.Contains(w.text, "[?") && beforeQuery().MatchString(before):
			means = "makes the character before it optional"
		case operator == "+" && afterPlus().MatchString(after) && beforePlus().MatchString(before):
			means = "repeats the letter before it"
		default:
			continue
		}
		escape := diag.Edit{Span: source.At(token.Span.Start), Text: `\`}
		if witness, found := w.witness(symptom{}.but(w.with(escape))); found {
			d := shown(w.warn(diag.PatternOperator, token.Span, "this `%s` %s, and does not match itself", operator, means), witness)
			w.report(w.node, d.WithWideningFix("match a "+diag.Quote(operator), w.node.Rewrite(escape)...))
		}
	}
}

// Each of these captures the choices that a pattern's bars were meant to lie between.
var (
	splitAnchors    = lazy.Regexp(`^\^([a-zA-Z0-9]{3,}\|[a-zA-Z0-9]{3,})\$$`)
	splitExtensions = lazy.Regexp(`^[^|]*[*+}]\\\.([a-z0-9]{1,5}(?:\|[a-z0-9]{1,5})+)\$?$`)
	splitDomains    = lazy.Regexp(`^[^|]*@((?:[\w-]+\\\.)+[a-z]+(?:\|(?:[\w-]+\\\.)+[a-z]+)+)\$?$`)
)

// checkAlternation gives pattern-alternation.
func (w written) checkAlternation() {
	if !strings.Contains(w.text, "|") {
		return
	}
	forms := []*regexp.Regexp{splitExtensions(), splitDomains()}
	if w.isSearch {
		forms = []*regexp.Regexp{splitAnchors()}
	}
	for _, form := range forms {
		match := form.FindStringSubmatchIndex(w.text)
		if match == nil {
			continue
		}
		group := []diag.Edit{{Span: source.At(match[2]), Text: "("}, {Span: source.At(match[3]), Text: ")"}}
		apart := symptom{}.but(w.with(group...))
		if witness, found := w.witness(apart, apart.and(automata.Search(`-evil$`))); found {
			bar := strings.IndexByte(w.text, '|')
			d := shown(w.warn(diag.PatternAlternation, source.Span{Start: bar, End: bar + 1}, "this `|` splits the whole pattern"), witness)
			w.report(w.node, d.WithWideningFix("put the choices in parentheses", w.node.Rewrite(group...)...))
		}
	}
}
