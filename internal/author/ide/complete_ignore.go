package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var typedIgnore = lazy.Regexp(`(?:#|//)[ \t]*cloakpipe:[ \t]*ignore[ \t,]+([a-z \t,-]*)$`)

func isCodeRune(r rune) bool { return r == '-' || 'a' <= r && r <= 'z' }

// lineBefore is the text from the start of offset's line up to offset.
func lineBefore(file *source.File, offset int) string {
	return file.Text[min(file.Line(file.LineOf(offset)).Start, offset):offset]
}

// wordAround is the span of the word that offset touches. It is empty if there is none.
func wordAround(file *source.File, offset int, belongs func(rune) bool) source.Span {
	return source.Span{
		Start: len(strings.TrimRightFunc(file.Text[:offset], belongs)),
		End:   len(file.Text) - len(strings.TrimLeftFunc(file.Text[offset:], belongs)),
	}
}

// ignoreOffers are the warnings' codes, for a cursor in a comment that silences some. Those for the file's language come first.
func ignoreOffers(file *source.File, offset int, isCedar bool) []Completion {
	word := wordAround(file, offset, isCodeRune)
	before := lineBefore(file, word.Start)
	if !strings.Contains(before, "cloakpipe:") {
		return nil // a whole file may be one line, which is too long for a regular expression
	}
	match := typedIgnore().FindStringSubmatch(before)
	if match == nil {
		return nil
	}
	written := strings.FieldsFunc(match[1], func(r rune) bool { return !isCodeRune(r) })
	if slices.ContainsFunc(written, func(code string) bool { return !diag.Code(code).IsWarning() }) {
		return nil // the author's reason has begun
	}
	var likely, others []Completion
	for _, info := range diag.WarningCodes {
		name := string(info.Code)
		offer := Completion{Label: name, Filter: name, Kind: KindChoice, Doc: info.When, Edit: diag.Edit{Span: word, Text: name}}
		switch {
		case slices.Contains(written, name):
		case strings.HasPrefix(name, "policy-") == isCedar:
			likely = append(likely, offer)
		default:
			others = append(others, offer)
		}
	}
	return append(likely, others...)
}

// isInsideText reports whether a string of the tree has begun before offset and goes on at it.
func isInsideText(c syntax.Cursor, offset int) bool {
	return c.Node != nil && c.Node.Kind == syntax.String && c.Node.Span().Start < offset && offset <= c.Node.Span().End
}
