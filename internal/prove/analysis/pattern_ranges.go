package analysis

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const classCharacter = `\\x\{[^}]*\}|\\x..|\\[0-7]{1,3}|\\.|.`

// classItem is a named class, or else a character and perhaps the end of its range.
var classItem = lazy.Regexp(`^(?s:\[:\^?[a-z]+:\]|\\[pP](?:\{[^}]*\}|.)|\\[dDsSwW]|(` + classCharacter + `)(?:-(` + classCharacter + `))?)`)

// characterRange is a range between two printable ASCII characters that are not written as codes.
type characterRange struct {
	span        source.Span
	first, last byte
	hyphen      int
}

// checkRanges gives pattern-range. In a negated class, such a range only refuses more.
func (w written) checkRanges() {
	for _, token := range w.tokens {
		class := token.Span.In(w.text)
		if token.Kind != pattern.Class || !strings.HasPrefix(class, "[") || strings.HasPrefix(class, "[^") || !strings.Contains(class, "-") {
			continue
		}
		ranges, hasHyphen := rangesIn(w.text, token.Span)
		if slices.ContainsFunc(ranges, characterRange.followsTheTable) {
			continue
		}
		for _, each := range ranges {
			if each.isAccident(hasHyphen) {
				w.checkRange(each)
			}
		}
	}
}

// rangesIn also reports whether the class has a hyphen that stands for itself.
func rangesIn(text string, class source.Span) (ranges []characterRange, hasHyphen bool) {
	at, end := class.Start+len("["), class.End-len("]")
	for at < end {
		item := classItem().FindStringSubmatch(text[at:end])
		first, last := plainCharacter(item[1]), plainCharacter(item[2])
		if first != 0 && last != 0 {
			ranges = append(ranges, characterRange{span: source.Span{Start: at, End: at + len(item[0])}, first: first, last: last, hyphen: at + len(item[1])})
		}
		hasHyphen = hasHyphen || first == '-' && item[2] == ""
		at += len(item[0])
	}
	return ranges, hasHyphen
}

// plainCharacter is 0 for all but a printable ASCII character that is written as itself, with or without a backslash.
func plainCharacter(written string) byte {
	if len(written) == len(`\.`) && written[0] == '\\' && !isAlphanumeric(rune(written[1])) {
		return written[1]
	}
	if len(written) == 1 && written[0] >= ' ' {
		return written[0]
	}
	return 0
}

// followsTheTable reports whether only someone who reads the ASCII table would write the range, as in `!-~`.
func (r characterRange) followsTheTable() bool {
	return r.last == '~' || slices.Contains([]string{"!/", " /", ":@", "[`"}, string([]byte{r.first, r.last}))
}

func (r characterRange) isAccident(hasHyphen bool) bool {
	for _, kind := range []func(rune) bool{unicode.IsDigit, unicode.IsUpper, unicode.IsLower} {
		if kind(rune(r.first)) && kind(rune(r.last)) {
			return false
		}
	}
	// Between signs only, as in `+-/`, the hyphen was meant as itself unless the class has another.
	return !hasHyphen || r.alphanumericParts() != ""
}

// alphanumericParts are the ranges of digits and of letters that r takes in.
func (r characterRange) alphanumericParts() (parts string) {
	for _, kind := range []string{"09", "AZ", "az"} {
		if first, last := max(r.first, kind[0]), min(r.last, kind[1]); first <= last {
			parts += string([]byte{first, '-', last})
		}
	}
	return parts
}

func (w written) checkRange(r characterRange) {
	meant, title := diag.Edit{Span: source.At(r.hyphen), Text: `\`}, "match the hyphen itself"
	if isAlphanumeric(rune(r.first)) && isAlphanumeric(rune(r.last)) {
		meant = diag.Edit{Span: r.span, Text: r.alphanumericParts()}
		title = "change to " + diag.Quote(meant.Text)
	}
	unmeant := symptom{}.but(w.with(meant))
	var plainer []symptom
	for _, telling := range "/@;^," {
		if rune(r.first) < telling && telling < rune(r.last) {
			plainer = append(plainer, unmeant.and(automata.Search(regexp.QuoteMeta(string(telling)))))
		}
	}
	witness, found := w.witness(unmeant, plainer...)
	if !found {
		return
	}
	d := shown(w.warn(diag.PatternRange, r.span, "this is the range of all the characters from `%c` to `%c`", r.first, r.last), witness)
	if gainsHyphen := meant.Span.Len() == 0 && (r.first > '-' || r.last < '-'); gainsHyphen {
		title += diag.Widening
	}
	w.report(w.node, d.WithFix(title, w.node.Rewrite(meant)...))
}
