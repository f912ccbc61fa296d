package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

const anyScheme = `[a-z][a-z0-9+.-]*://`

var (
	namesAURL = lazy.Regexp(`(?:^|[_.-])(?i:url|uri|link|href|endpoint)s?$|[a-z](?:Url|URL|Uri|URI)s?$`)
	// mayEndHost matches each class that has `/`, `?` or `#`, and a few that do not.
	mayEndHost = lazy.Regexp(`^\.$|^\[\^|\\[SWDPpx]|[/?#]|\[:|[^a-zA-Z0-9]-[^\]]`)
)

// displacedHost is a URL at another host, in which the name that the pattern means as the host stands in the path or as the user.
func (w written) displacedHost(h host, here symptom) (witness string, found bool) {
	isURL := strings.Contains(w.text, "://") || strings.Contains(w.text, `:\/\/`) || manifest.StringTypeOf(w.argument.Rule) == "url" || namesAURL().MatchString(w.argument.name)
	if !isURL {
		return "", false
	}
	isHost, isOpen := w.beforeHost(h)
	name := `(?i:` + h.pattern + `)`
	if isHost && isOpen {
		inPath := here.and(automata.Search(`^` + anyScheme + `evil\.example[/?#].*` + name))
		plain := here.and(automata.Search(`^https://evil\.example/[^/]*` + name))
		if witness, found := w.witness(inPath, plain, inPath.and(automata.Search(`^https://`))); found {
			return witness, true
		}
	}
	// Most patterns plainly have no room for an `@` after the host, which spares them the search.
	rest := w.text[w.tokens[h.end-1].Span.End:]
	if !isHost || strings.HasPrefix(strings.TrimPrefix(rest, `\`), "/") || !strings.ContainsAny(rest, ".^@SW") {
		return "", false
	}
	return w.witness(here.and(automata.Search(`^` + anyScheme + `[^/?#@]*` + name + `(?::[^/?#@]*)?@evil\.example(?:$|/)`)))
}

// beforeHost reads back to the `//` or the start. A name after a written `/`, `?` or `#` is not meant as the host.
// isOpen says that something on the way may match one of those.
func (w written) beforeHost(h host) (isHost, isOpen bool) {
	for i, token := range slices.Backward(w.tokens[:h.first]) {
		r, isCharacter := token.Character(w.text)
		switch {
		case isCharacter && r == '/' && i > 0:
			previous, _ := w.tokens[i-1].Character(w.text)
			return previous == '/', isOpen
		case isCharacter && strings.ContainsRune("/?#", r):
			return false, false
		case token.Kind == pattern.Class && !isCharacter:
			isOpen = isOpen || mayEndHost().MatchString(token.Span.In(w.text))
		}
	}
	return true, isOpen || w.isSearch
}

// unquoted is the pattern with each \Q…\E spelt out, so that every character has a token.
func (w written) unquoted() written {
	if !strings.Contains(w.text, `\Q`) {
		return w
	}
	var text []byte
	for _, token := range w.tokens {
		part, start := token.Span.In(w.text), token.Span.Start
		quoted, isQuoted := strings.CutPrefix(part, `\Q`)
		if isQuoted {
			part, start = strings.TrimSuffix(quoted, `\E`), start+len(`\Q`)
		}
		for i := range len(part) {
			spelt := part[i : i+1]
			if isQuoted {
				spelt = regexp.QuoteMeta(spelt)
			}
			text, w.origins = append(text, spelt...), append(w.origins, slices.Repeat([]int{start + i}, len(spelt))...)
		}
	}
	w.text, w.tokens = string(text), slices.Collect(pattern.Tokens(string(text)))
	return w
}
