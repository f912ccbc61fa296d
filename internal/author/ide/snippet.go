package ide

import (
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var (
	placeholder        = lazy.Regexp(`\$\{\d:([^}]*)\}`)
	placeholderEscapes = strings.NewReplacer(`\`, `\\`, "$", `\$`, "}", `\}`)
)

// filled gives a built-in snippet as plain text and as a snippet, with users' values in place of %1, %2 and so on.
// The plain text ends at $0, so that the cursor is left there too. The snippet is "" if it has no tab stop.
func filled(template string, values ...string) (plain, snippet string) {
	var raw, escaped []string
	for i, value := range values {
		name := "%" + strconv.Itoa(i+1)
		raw, escaped = append(raw, name, value), append(escaped, name, placeholderEscapes.Replace(value))
	}
	plain, _, _ = strings.Cut(placeholder().ReplaceAllString(template, "$1"), "$0")
	if plain != template {
		snippet = strings.NewReplacer(escaped...).Replace(template)
	}
	return strings.NewReplacer(raw...).Replace(plain), snippet
}
