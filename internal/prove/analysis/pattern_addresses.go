package analysis

import (
	"regexp"
	"strings"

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
			domains = append(domains, regexp.QuoteMeta(match[1]))
		}
	}
	if domains == nil {
		return
	}
	joinedBy := func(separator string) symptom {
		return symptom{}.and(automata.Whole(`[\w.+-]+@evil\.example` + separator + `[\w.+-]+@(?:` + strings.Join(domains, "|") + `)`))
	}
	witness, found := w.witness(joinedBy(`(?:[,;] ?| )`), joinedBy(","))
	if !found {
		return
	}
	d := advised(shown(w.warn(diag.AddressList, w.whole(), "this checks only the last address of a list"), witness), "use `type: email`, which takes one address")
	d.Severity = diag.Info
	meant := meantEmail(outlines)
	// Beside `one_of_context`, `domains` would shut out the task's own addresses.
	if w.isSearch || meant == nil && everyMatches(outlines, endsInDomain().MatchString) {
		meant = anyEmail()
	}
	w.reportWithType(d, meant)
}
