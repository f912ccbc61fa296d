package analysis

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
)

var hostName = regexp.MustCompile(`(?i)((?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|io|dev|ai|co|uk|de|eu|example))(?:$|[^a-z0-9.-])`)

const (
	hostCharacter  = `[a-z0-9.-]`
	matchesNothing = `[^\x00-\x{10FFFF}]`
)

// host is a host name that a pattern spells out.
type host struct {
	name string
	// tokens[first:end] spell it.
	first, end int
}

// hosts are those in the pattern's runs of literal characters, but not those after a `/`, which are file names.
func (w written) hosts() (hosts []host) {
	for start := 0; start < len(w.tokens); start++ {
		var run []byte
		for i := start; i < len(w.tokens); i++ {
			r, is := w.tokens[i].Character(w.text)
			if !is || i+1 < len(w.tokens) && w.tokens[i+1].Kind == pattern.Repeat {
				break
			}
			run = append(run, byte(min(r, unicode.MaxASCII)))
		}
		if bytes.IndexByte(run, '.') >= 0 {
			for _, match := range hostName.FindAllSubmatchIndex(run, -1) {
				if before := string(run[:match[2]]); !strings.Contains(strings.Replace(before, "//", "", 1), "/") {
					hosts = append(hosts, host{name: string(run[match[2]:match[3]]), first: start + match[2], end: start + match[3]})
				}
			}
		}
		start += len(run)
	}
	return hosts
}

// checkHosts gives pattern-open-host, except within the spans that have had their warning.
func (w written) checkHosts(except []source.Span) {
	if !strings.Contains(w.text, ".") {
		return
	}
	hosts := w.hosts()
	for i := 0; i < len(hosts) && !w.budget.IsSpent(); i++ {
		h := hosts[i]
		span := w.tokens[h.first].Span.To(w.tokens[h.end-1].Span)
		// In [a-z]+-prod\.acme\.com the hyphen shows that a label is meant to go before it, under a domain of the author's.
		opensLeft := !w.closesAt(h.first-1, "^") && (h.name[0] != '-' || strings.Count(h.name, ".") < 2)
		opensRight := !w.closesAt(h.end, "$")
		if !opensLeft && !opensRight || slices.ContainsFunc(except, func(told source.Span) bool { return told.Covers(span) }) {
			continue
		}
		// The value holds the name once, and does not pass without this part of the pattern: so this part has matched it.
		name, unspelt := `(?i)`+regexp.QuoteMeta(h.name), w.unspeltCharacter()
		here := fault{}.but(w.with(diag.Edit{Span: span, Text: matchesNothing}), automata.Search(name+`(?s:.*)`+name))
		var witness, side string
		if opensRight {
			longer := here.and(automata.Search(name + hostCharacter + `*` + unspelt)).but(subdomainsOf(name, hosts)...)
			if text, found := w.witness(longer, longer.and(automata.Search(name+elsewhere)), longer.and(automata.Search(name+`\.`))); found {
				witness, side = text, "after"
			}
		}
		if opensLeft && side == "" {
			longer := here.and(automata.Search(unspelt + `[a-z0-9-]*` + name))
			if text, found := w.witness(longer, here.and(automata.Search(`evil`+name))); found {
				witness, side = text, "before"
			}
		}
		if side != "" {
			w.report(w.node, shown(w.warn(diag.PatternOpenHost, span, "more of a host name can stand %s %s", side, diag.Quote(h.name)), witness))
		}
	}
}

// closesAt spares most hosts the search. It reports whether the token beside one plainly ends it.
func (w written) closesAt(i int, anchor string) bool {
	if i < 0 || i == len(w.tokens) {
		return !w.isSearch
	}
	_, isCharacter := w.tokens[i].Character(w.text)
	return (isCharacter || w.tokens[i].Span.In(w.text) == anchor) && (i+1 == len(w.tokens) || w.tokens[i+1].Kind != pattern.Repeat)
}

// unspeltCharacter is a class of the letters and digits that the pattern does not write.
// A lengthening without one, as in acme\.com(\.au)?, is the author's own.
func (w written) unspeltCharacter() string {
	unspelt := "abcdefghijklmnopqrstuvwxyz0123456789"
	for _, token := range w.tokens {
		if r, is := token.Character(w.text); is {
			unspelt = strings.Replace(unspelt, string(unicode.ToLower(r)), "", 1)
		}
	}
	if unspelt == "" {
		return matchesNothing
	}
	return "[" + unspelt + "]"
}

// subdomainsOf are the values in which a name goes on into a host of the pattern, as in api\.dev[0-9]\.acme\.com.
func subdomainsOf(name string, hosts []host) []automata.Pattern {
	quoted := make([]string, len(hosts))
	for i, h := range hosts {
		quoted[i] = regexp.QuoteMeta(h.name)
	}
	return []automata.Pattern{automata.Search(name + hostCharacter + `*\.(?:` + strings.Join(quoted, "|") + `)(?:$|[^a-z0-9.-])`)}
}
