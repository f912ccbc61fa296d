package analysis

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const hostSuffix = `(?:com|org|net|edu|gov|io|dev|ai|co|uk|de|eu|example)`

var (
	hostName = lazy.Regexp(`(?i)((?:[a-z0-9-]+\.)+` + hostSuffix + `)(?:$|[^a-z0-9.-])`)
	// startsWithSuffix matches a part of a pattern such as `com` or `(com|org)`.
	startsWithSuffix = lazy.Regexp(`^(?:\((?:\?:)?)?` + hostSuffix + `\b`)
)

const (
	hostCharacter  = `[a-z0-9.-]`
	matchesNothing = `[^\x00-\x{10FFFF}]`
)

// host is a host name that a pattern spells out, or several, as in (acme|corp)\.com.
type host struct {
	// name is the first of them, and pattern matches them all.
	name, pattern string
	// tokens[first:end] spell it.
	first, end int
}

// nameIn is the one of its names that a witness has.
func (h host) nameIn(witness string) string {
	if names, err := regexp.Compile(`(?i)` + h.pattern); err == nil && !strings.Contains(witness, h.name) {
		return cmp.Or(names.FindString(witness), h.name)
	}
	return h.name
}

// hosts are those in the pattern's runs of literal text, but not the names of files.
func (w written) hosts() (hosts []host) {
	for start := 0; start < len(w.tokens); start++ {
		var run []byte
		// from has, for each byte of the run and for its end, the token at which that starts.
		var from []int
		for text, end := w.literalAt(start); text != ""; text, end = w.literalAt(start) {
			run, from, start = append(run, text...), append(from, slices.Repeat([]int{start}, len(text))...), end
		}
		from = append(from, start)
		if bytes.IndexByte(run, '.') < 0 {
			continue
		}
		for _, match := range hostName().FindAllSubmatchIndex(run, -1) {
			before, first, end := string(run[:match[2]]), from[match[2]], from[match[3]]
			isFile := strings.Contains(strings.Replace(before, "//", "", 1), "/") || namesAPath().MatchString(w.argument.name) && !strings.ContainsAny(w.text, "@:")
			if !isFile && first < end {
				hosts = append(hosts, host{name: string(run[match[2]:match[3]]), pattern: pattern.Alone(w.tokens[first].Span.To(w.tokens[end-1].Span).In(w.text)), first: first, end: end})
			}
		}
	}
	return hosts
}

var labels = lazy.Regexp(`^\((?:\?:)?([a-zA-Z0-9-]+)(?:\|(?:[a-zA-Z0-9-]|\\\.)+)*\)`)

// literalAt is the text of an unrepeated character, or the first of a choice of labels, and the token after it. It is "" for all else.
func (w written) literalAt(i int) (text string, end int) {
	if i == len(w.tokens) {
		return "", i
	}
	if r, is := w.tokens[i].Character(w.text); is {
		text, end = string(min(r, unicode.MaxASCII)), i+1
	} else if choice := labels().FindStringSubmatch(w.text[w.tokens[i].Span.Start:]); choice != nil {
		text, end = choice[1], i+1+slices.IndexFunc(w.tokens[i:], func(t pattern.Token) bool { return t.Kind == pattern.Close })
	}
	if end < len(w.tokens) && w.tokens[end].Kind == pattern.Repeat {
		return "", i
	}
	return text, end
}

// takesLabelPrefix reports whether a class stands before a subdomain, as in [a-z]+-prod\.acme\.com. That stays in the author's domain.
func (w written) takesLabelPrefix(h host) bool {
	before := h.first - 1
	if before > 0 && w.tokens[before].Kind == pattern.Repeat {
		before--
	}
	isDeliberate := h.name[0] == '-' || before >= 0 && w.tokens[before].Kind == pattern.Class && w.tokens[before].Span.In(w.text) != "."
	return isDeliberate && strings.Count(strings.TrimSuffix(h.name, ".uk"), ".") > 1
}

// checkHosts gives pattern-open-host, except within the spans that have had their warning.
func (w written) checkHosts(except []source.Span) {
	if !strings.Contains(w.text, ".") || w.typeFixesHost() {
		return
	}
	hosts := w.hosts()
	for i := 0; i < len(hosts) && !w.budget.IsSpent(); i++ {
		h := hosts[i]
		span := w.tokens[h.first].Span.To(w.tokens[h.end-1].Span)
		if slices.ContainsFunc(except, func(told source.Span) bool { return told.Covers(w.original(span)) }) {
			continue
		}
		// The value holds the name once, and does not pass without this part of the pattern: so this part has matched it.
		here := symptom{}.but(w.with(diag.Edit{Span: span, Text: matchesNothing}), automata.Search(`(?i)`+h.pattern+`(?s:.*)`+h.pattern))
		if witness, side := w.longerHost(h, hosts, here); side != "" {
			w.reportOpenHost(shown(w.warn(diag.PatternOpenHost, span, "the pattern does not say where the host name %s %s", diag.Quote(h.nameIn(witness)), side), witness))
		} else if witness, found := w.displacedHost(h, here); found {
			w.reportOpenHost(shown(w.warn(diag.PatternOpenHost, span, "%s need not be the URL's host", diag.Quote(h.nameIn(witness))), witness))
		}
	}
}

// longerHost is a value in which the name is part of another domain's. side says whether the name's start or its end is open, or is "".
func (w written) longerHost(h host, all []host, here symptom) (witness, side string) {
	name := `(?i)` + h.pattern
	if !w.closesAt(h.end, "$") {
		longer := here.and(automata.Search(name + hostCharacter + `*` + w.unspeltCharacter())).but(subdomainsOf(name, all)...)
		if text, found := w.witness(longer, longer.and(automata.Search(name+elsewhere)), longer.and(automata.Search(name+`\.`))); found {
			return text, "ends"
		}
	}
	if !w.closesAt(h.first-1, "^") && !w.takesLabelPrefix(h) {
		longer := here.and(automata.Search(w.unspeltCharacter() + `[a-z0-9-]*` + name))
		if text, found := w.witness(longer, here.and(automata.Search(`evil`+name))); found {
			return text, "starts"
		}
	}
	return "", ""
}

// reportOpenHost advises the type that the witness looks like.
func (w written) reportOpenHost(d diag.Diagnostic) {
	outlines := outlinesOf(w.text, w.isSearch)
	switch {
	case strings.Contains(*d.Witness, "://"):
		w.reportWithType(advised(d, "use `type: url`, and list the host in `hosts`"), meantURL(outlines))
	case strings.Contains(*d.Witness, "@") && !strings.ContainsAny(*d.Witness, ":/"):
		w.reportWithType(advised(d, "use `type: email`, and list the domain in `domains`"), meantEmail(outlines))
	default:
		w.report(w.node, d)
	}
}

// typeFixesHost reports whether the rule's type leaves the pattern no say in the host: it lists the hosts, or its values have none.
func (w written) typeFixesHost() bool {
	listsHosts := func(key string) bool {
		list := w.argument.Written.Lookup(key)
		return list != nil && !slices.ContainsFunc(list.Items, func(item *syntax.Node) bool {
			name, _, _ := strings.Cut(item.Resolve().Text, ":")
			return name == "*"
		})
	}
	return manifest.StringTypeOf(w.argument.Rule) == "path" || listsHosts("hosts") || listsHosts("domains")
}

// closesAt reports whether the token beside a host plainly ends it, which saves the search for most hosts.
func (w written) closesAt(i int, anchor string) bool {
	if i < 0 || i == len(w.tokens) {
		return !w.isSearch
	}
	_, isCharacter := w.tokens[i].Character(w.text)
	return (isCharacter || w.tokens[i].Span.In(w.text) == anchor) && (i+1 == len(w.tokens) || w.tokens[i+1].Kind != pattern.Repeat)
}

// unspeltCharacter is a class of the letters and digits that the pattern does not write.
// A longer host without such a character, as in acme\.com(\.au)?, is one that the author meant.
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
		quoted[i] = h.pattern
	}
	return []automata.Pattern{automata.Search(name + hostCharacter + `*\.(?:` + strings.Join(quoted, "|") + `)(?:$|[^a-z0-9.-])`)}
}
