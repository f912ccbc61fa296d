package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var (
	startsWithSQL  = lazy.Regexp(`(?i)^[ (]*(?:select|with|insert|update|delete|explain|show|describe|pragma|create|alter|drop)\b`)
	startsWithWord = lazy.Regexp(`^[ (]*[\w./~-]*[a-zA-Z]`)
)

// firstSemicolon matches up to a `;` that is neither in quotes nor escaped.
const firstSemicolon = `^(?:[^;'"\\]|\\.|'[^']*'|"[^"]*")*;`

// checkChained gives pattern-chained.
func (w written) checkChained() {
	name := strings.ToLower(w.argument.name)
	if !slices.Contains([]string{"command", "cmd", "sql", "statement", "query"}, name) {
		return
	}
	outlines := outlinesOf(w.text, w.isSearch)
	if !everyMatches(outlines, startsWithWord().MatchString) {
		return
	}
	isSQL := name == "sql" || name == "statement" || everyMatches(outlines, startsWithSQL().MatchString)
	switch {
	case isSQL:
		if witness, found := w.chainedWitness(`--|/\*`, "DROP TABLE t"); found {
			d := shown(w.warn(diag.PatternChained, w.whole(), "a second statement can follow a `;`"), witness)
			w.report(w.node, advised(d, "give the server a read-only database role, and keep `;` out with `[^;]`"))
		}
	// The items of a command are its words, which no shell reads.
	case name != "query" && w.argument.Key.Text != "items":
		if witness, found := w.chainedWitness(`#`, "echo evil"); found {
			d := shown(w.warn(diag.PatternChained, w.whole(), "a second command can follow a `;`"), witness)
			w.reportWithType(advised(d, "use `type: command`, and list what may run in `commands`"), meantCommand(outlines))
		}
	}
}

// chainedWitness has text after a `;` that the pattern does not spell out, and no comment before it.
func (w written) chainedWitness(commentStart, second string) (text string, found bool) {
	uncommented := symptom{}.but(automata.Search(`^[^;]*(?:` + commentStart + `)`))
	chained := uncommented.and(automata.Search(firstSemicolon + ` ?(?i)` + w.unspeltCharacter()))
	return w.witness(chained, uncommented.and(automata.Whole(`[^;'"\\]*[^;'"\\\s]; `+second)))
}

// everyMatches is false for no outlines.
func everyMatches(outlines []string, matches func(string) bool) bool {
	return len(outlines) > 0 && !slices.ContainsFunc(outlines, func(outline string) bool { return !matches(outline) })
}
