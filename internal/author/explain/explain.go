// Package explain holds, for each code, why it matters, with a wrong and a right example.
package explain

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// `== CODE` starts a section. Its prose comes first. Then `@ NAME` starts a file, whose lines
// start with `-` if only the wrong example has them, with `+` if only the right one does, and else with a space.
//
//go:embed lessons.txt
var lessons string

// Lesson is all that is said of a code.
type Lesson struct {
	diag.CodeInfo
	Why          string
	Wrong, Right []Excerpt
}

// Excerpt is a file, or the part of one that matters.
type Excerpt struct{ Name, Text string }

// Of is a code's lesson, if there is such a code.
func Of(code diag.Code) (lesson Lesson, is bool) {
	_, rest, has := strings.Cut(lessons, "== "+string(code)+"\n")
	lesson.CodeInfo, is = code.Info()
	if !is || !has {
		return lesson, false
	}
	section, _, _ := strings.Cut(rest, "\n\n== ")
	parts := strings.Split(strings.TrimSuffix(section, "\n"), "\n@ ")
	lesson.Why = parts[0]
	for _, part := range parts[1:] {
		name, lines, _ := strings.Cut(part, "\n")
		lesson.Wrong, lesson.Right = withExcerpt(lesson.Wrong, name, lines, '+'), withExcerpt(lesson.Right, name, lines, '-')
	}
	return lesson, true
}

func withExcerpt(excerpts []Excerpt, name, lines string, others byte) []Excerpt {
	excerpt := Excerpt{Name: name}
	for line := range strings.SplitSeq(lines, "\n") {
		if line[0] != others {
			excerpt.Text += line[1:] + "\n"
		}
	}
	if excerpt.Text == "" {
		return excerpts
	}
	return append(excerpts, excerpt)
}

func (l Lesson) String() string {
	text := fmt.Sprintf("%s: %s\n\n%s\n", l.Code, l.When, l.Why)
	for i, example := range [][]Excerpt{l.Wrong, l.Right} {
		text += "\n" + [...]string{"Wrong", "Right"}[i] + ":\n"
		for _, excerpt := range example {
			text += "  in " + excerpt.Name + "\n"
			for line := range strings.Lines(excerpt.Text) {
				text += "    " + line
			}
		}
	}
	return text
}
