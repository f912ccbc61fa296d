package analysis

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
)

// An outline is one form that a pattern's values take: literal text, with a marker for each part that varies.
// Writing * for anyText, `https?://acme\.com(/.*)?` has four, from http://acme.com to https://acme.com/*.
// Outlines show what the author meant. They prove nothing: a repeated group is in them at most once.
const (
	// anyText marks `.*` or `.+`, and the open end of a search.
	anyText = "\x00"
	// limitedText marks any other part that varies.
	limitedText = "\x01"
	markers     = anyText + limitedText
	// edge marks `^` or `$` while an outline is being built.
	edge = "\x02"

	maxOutlines = 64
	// A longer pattern has no outlines, since building them takes quadratic time.
	maxOutlined = 2048
	// The parser turns `ls|ln` into `l[ns]`, so a class this small is read as a choice.
	maxChoicesInClass = 4
)

// outlinesOf keeps the case in which the pattern's letters are written.
func outlinesOf(text string, isSearch bool) []string {
	if len(text) > maxOutlined {
		return nil
	}
	parsed, err := syntax.Parse(caseSensitive(text), syntax.Perl)
	if err != nil {
		return nil
	}
	outlines := expand(parsed)
	for i, outline := range outlines {
		if isSearch && !strings.HasPrefix(outline, edge) {
			outline = anyText + strings.TrimPrefix(outline, anyText)
		}
		if isSearch && !strings.HasSuffix(outline, edge) {
			outline = strings.TrimSuffix(outline, anyText) + anyText
		}
		outlines[i] = strings.ReplaceAll(outline, edge, "")
	}
	return outlines
}

// caseSensitive swaps the flag i for U, which does not change what matches.
func caseSensitive(text string) string {
	var changed strings.Builder
	for token := range pattern.Tokens(text) {
		part := token.Span.In(text)
		if token.Kind == pattern.Flags || token.Kind == pattern.Open && strings.HasSuffix(part, ":") {
			part = strings.ReplaceAll(part, "i", "U")
		}
		changed.WriteString(part)
	}
	return changed.String()
}

func expand(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpEmptyMatch, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine:
		return []string{edge}
	case syntax.OpCharClass:
		return expandClass(re.Rune)
	case syntax.OpCapture:
		return expand(re.Sub[0])
	case syntax.OpQuest:
		return append([]string{""}, expand(re.Sub[0])...)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return expandRepeat(re)
	case syntax.OpConcat:
		return expandSequence(re.Sub)
	case syntax.OpAlternate:
		var outlines []string
		for _, choice := range re.Sub {
			outlines = append(outlines, expand(choice)...)
		}
		if len(outlines) <= maxOutlines {
			return outlines
		}
	default:
	}
	return []string{limitedText}
}

// expandClass takes pairs of a first and a last character. A class of white space is one space.
func expandClass(ranges []rune) (choices []string) {
	isSpace := len(ranges) > 0
	for bounds := range slices.Chunk(ranges, 2) {
		for r := bounds[0]; r <= bounds[1]; r++ {
			isSpace = isSpace && unicode.IsSpace(r)
			choices = append(choices, string(r))
			if !isSpace && len(choices) > maxChoicesInClass {
				return []string{limitedText}
			}
		}
	}
	if isSpace {
		return []string{" "}
	}
	return choices
}

func expandRepeat(re *syntax.Regexp) []string {
	repeated := re.Sub[0]
	once := expand(repeated)
	switch {
	case re.Op != syntax.OpRepeat && (repeated.Op == syntax.OpAnyChar || repeated.Op == syntax.OpAnyCharNotNL):
		return []string{anyText}
	case re.Min > 1, len(repeated.Sub) == 0 && !slices.Equal(once, []string{" "}):
		return []string{limitedText}
	case re.Op == syntax.OpPlus, re.Min == 1:
		return once
	}
	return append([]string{""}, once...)
}

func expandSequence(parts []*syntax.Regexp) []string {
	outlines := []string{""}
	for _, part := range parts {
		ends := expand(part)
		if len(outlines)*len(ends) > maxOutlines {
			ends = []string{limitedText}
		}
		var longer []string
		for _, start := range outlines {
			for _, end := range ends {
				longer = append(longer, start+end)
			}
		}
		outlines = longer
	}
	return outlines
}

// literalStart splits an outline at its first marker.
func literalStart(outline string) (literal, rest string) {
	if at := strings.IndexAny(outline, markers); at >= 0 {
		return outline[:at], outline[at:]
	}
	return outline, ""
}
