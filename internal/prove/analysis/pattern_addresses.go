package analysis

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var endsInDomain = lazy.Regexp(`^[^:/]*@((?:[a-zA-Z0-9-]+\.)+[a-zA-Z]+)$`)

// checkAddressList gives address-list.
func (w written) checkAddressList() {
	if w.argument.isURI || !strings.Contains(w.text, "@") {
		return
	}
	var domains []string
	outlines := outlinesOf(w.text, w.isSearch)
	for _, outline := range outlines {
		if match := endsInDomain().FindStringSubmatch(outline); match != nil {
			domains = append(domains, match[1])
		}
	}
	if domains == nil || !hasRoomForSeparator(w.text, outlines) {
		return
	}
	witness, found := w.addressList(domains)
	if !found {
		return
	}
	d := advised(shown(w.warn(diag.AddressList, w.whole(), "this checks only the last address of a list"), witness), "use `type: email`, which takes one address")
	d.Severity = diag.Info
	var meant *meantType
	// Beside `one_of_context`, `domains` would shut out the task's own addresses.
	if !w.isSearch {
		meant = meantEmail(outlines)
	}
	if w.isSearch || meant == nil && everyMatches(outlines, endsInDomain().MatchString) {
		meant = anyEmail()
		if example := "a@" + domains[0]; (typed.Email{}).Check(example) == "" {
			meant.example = example
		}
	}
	w.reportWithType(d, meant)
}

// addressList finds two addresses that pass together. It tries the usual list first, since a search costs far more than a check.
func (w written) addressList(domains []string) (witness string, found bool) {
	if usual := "a@evil.example,a@" + domains[0]; !w.argument.isConfined && w.argument.Check(usual, nil) == nil {
		return usual, true
	}
	quoted := make([]string, len(domains))
	for i, domain := range domains {
		quoted[i] = regexp.QuoteMeta(domain)
	}
	joinedBy := func(separator string) symptom {
		return symptom{}.and(automata.Whole(`[\w.+-]+@evil\.example` + separator + `[\w.+-]+@(?:` + strings.Join(quoted, "|") + `)`))
	}
	return w.witness(joinedBy(`(?:[,;] ?| )`), joinedBy(","))
}

// hasRoomForSeparator is false for a pattern that plainly takes one address, which spares it the search for a list.
func hasRoomForSeparator(text string, outlines []string) bool {
	if slices.ContainsFunc(outlines, func(outline string) bool { return strings.Contains(outline, anyText) }) {
		return true
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	return err != nil || matchesSeparator(parsed)
}

func matchesSeparator(re *syntax.Regexp) bool {
	const separators = ",; "
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return strings.ContainsAny(string(re.Rune), separators)
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if strings.ContainsFunc(separators, func(r rune) bool { return bounds[0] <= r && r <= bounds[1] }) {
				return true
			}
		}
		return false
	default:
		return slices.ContainsFunc(re.Sub, matchesSeparator)
	}
}
