package explain

import (
	"fmt"
	"path"
	"strings"
)

// Markdown is the lesson as a page of its own.
func (l Lesson) Markdown() string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n%s\n\n%s\n", l.Code, l.When, l.Why)
	for i, example := range [][]Excerpt{l.Wrong, l.Right} {
		fmt.Fprintf(&page, "\n## %s\n", [...]string{"Wrong", "Right"}[i])
		for _, excerpt := range example {
			language := strings.TrimPrefix(path.Ext(excerpt.Name), ".")
			fmt.Fprintf(&page, "\nIn `%s`:\n\n```%s\n%s```\n", excerpt.Name, language, excerpt.Text)
		}
	}
	return page.String()
}
