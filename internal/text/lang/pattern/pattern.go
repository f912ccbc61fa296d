// Package pattern parses and matches a manifest's regular expressions, in RE2 syntax, and explains their errors.
package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Pattern is a regular expression that has parsed. It is safe for concurrent use.
type Pattern struct {
	text string
	// matcher is built for the first call that needs it: an editor never does.
	matcher func() *regexp.Regexp
}

// Parse gives a pattern, or its one error.
func Parse(text string) (*Pattern, *diag.Diagnostic) {
	if failed := errorIn(text); failed != nil {
		return nil, new(explain(text, *failed))
	}
	return &Pattern{text: text, matcher: sync.OnceValue(func() *regexp.Regexp {
		matcher := regexp.MustCompile(text) // only parsing can fail
		matcher.Longest()
		return matcher
	})}, nil
}

func errorIn(text string) *syntax.Error {
	_, err := syntax.Parse(text, syntax.Perl)
	failed, _ := errors.AsType[*syntax.Error](err)
	return failed
}

// String is the pattern as it was given.
func (p *Pattern) String() string { return p.text }

// Matches reports whether the pattern matches all of value. It asks for the longest match,
// since anchors put around the text would be swallowed by an open \Q.
func (p *Pattern) Matches(value string) bool {
	match := p.matcher().FindStringIndex(value)
	return match != nil && match[1]-match[0] == len(value)
}

// FoundIn reports whether the pattern matches any part of value.
func (p *Pattern) FoundIn(value string) bool { return p.matcher().MatchString(value) }
