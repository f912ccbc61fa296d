package syntax

import (
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestBrokenJSONHasJustItsOwnErrorsInAnyLayout(t *testing.T) {
	for _, given := range []string{
		"{\n \"t\": {\n  \"a\": «tru»,\n  \"b\": «{»,\n  \"c\": [1«,»]\n }\n}",
		"{\n\t\"t\": {\n\t\t\"a\": {«}»\n\t\t\"b\": 1«,»\n\t}\n}",
		"{\n \"r\": 1, \"v\": 2,\n \"t\": {\n  \"a\": «x»,\n  \"b\": 1, \"c\": «y»\n }\n}",
		"{\n \"r\": «x»,\n \"t\":\n {\n  \"a\": 1\n }\n}",
		"{\n \"r\": «x»,\n \"t\": {\n \"a\": 1,\n \"b\": 2\n }\n}",
		"{\n \"t\": {\n \"a\": 1\n },\n \"r\": «x»\n}",
		"{\n \"r\": 1\n «\"v\"»: 2\n}",
		"{\n \"t\": [\n  «x»,\n  1, 2,\n  «y»\n ]\n}",
		"{\"a\": «x», \"b\": y}",
	} {
		text, want := marked.Strip(given)
		var got []source.Span
		for _, d := range new(Parser).Parse(source.New("a.json", text)).Diagnostics {
			got = append(got, d.Span)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v in\n%s", got, given)
		}
	}
}
