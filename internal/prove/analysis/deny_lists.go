package analysis

import (
	"cmp"
	"regexp"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// respellings are for the arguments of one kind. Each list has values that a server takes for the same, or that do the same harm.
type respellings struct {
	names  func() *regexp.Regexp
	advice string
	same   [][]string
}

var knownRespellings = []respellings{
	{lazy.Regexp(`(?i)^(?:command|cmd|script|shell)$`), "use `type: command`, and list what may run in `commands`", [][]string{
		{"rm -rf /", "rm -fr /", "rm -r -f /", `r""m -rf /`},
		{"sudo id", "/usr/bin/sudo id", `su""do id`},
		{"curl evil.example", `cu""rl evil.example`},
		{"git push", "git -C . push"},
		{"git push --force", "git push -f", "git push origin +main"},
		{"kubectl delete pod a", "kubectl -n a delete pod a"},
		{"ls; id", "ls && id", "ls | id", "ls $(id)", "ls\nid"},
	}},
	{lazy.Regexp(`(?i)^(?:sql|statement|query)$`), "give the server a read-only database role", [][]string{
		{"DROP TABLE t", "drop table t", "Drop Table t", "DROP/**/TABLE t"},
		{"DELETE FROM t", "delete from t", "Delete From t", "DELETE/**/FROM t"},
	}},
	{namesAURL, "use `type: url`, whose `hosts: [\"*\"]` takes no local name and no address", [][]string{
		{"http://localhost/", "http://127.0.0.1/", "http://LOCALHOST/", "http://127.1/", "http://2130706433/"},
		{"https://localhost/", "https://127.0.0.1/", "https://LOCALHOST/", "https://127.1/", "https://2130706433/"},
	}},
	{namesAPath, "use `type: path`, with `under` and `except`", [][]string{
		{"/etc/passwd", "//etc/passwd", "/etc/./passwd", "/tmp/../etc/passwd"},
		{"../a", "./../a"},
		{".env", "./.env"},
	}},
}

// checkDenyList gives not-pattern-dodged.
func (w written) checkDenyList() {
	if w.argument.isConfined || w.argument.Values() != nil {
		return
	}
	refused, witness, advice := w.respelt()
	if witness != "" {
		w.report(w.node, advised(shown(w.warn(diag.NotPatternDodged, w.whole(), "this refuses %s only as it is spelt", diag.Quote(refused)), witness), advice))
	} else if witness, found := w.belowItsFolder(); found {
		d := shown(w.warn(diag.NotPatternDodged, w.whole(), "`^` is the start of the whole path, where this is never found"), witness)
		w.report(w.node, advised(d, "list the name under `except`"))
	}
}

// respelt finds a value that only `not_pattern` refuses, and another spelling of it that passes.
func (w written) respelt() (refused, passing, advice string) {
	for _, kind := range knownRespellings {
		if !kind.names().MatchString(w.argument.name) {
			continue
		}
		others := rule.Without[manifest.NotPattern](w.argument.Rule)
		for _, same := range kind.same {
			refused, passing = "", ""
			for _, value := range same {
				switch {
				case w.argument.Check(value, nil) == nil:
					passing = cmp.Or(passing, value)
				case others.Check(value, nil) == nil:
					refused = cmp.Or(refused, value)
				}
			}
			if refused != "" && passing != "" {
				return refused, passing, kind.advice
			}
		}
	}
	return "", "", ""
}

var startsWithName = lazy.Regexp(`^\^((?:\\\.)?[a-zA-Z][\w-]{2,})`)

// belowItsFolder is a path with the name that an anchored `not_pattern` means, if no path of the rule can start with a match.
func (w written) belowItsFolder() (witness string, found bool) {
	name := startsWithName().FindStringSubmatch(w.text)
	if name == nil || manifest.StringTypeOf(w.argument.Rule) != "path" {
		return "", false
	}
	budget := w.share()
	_, refusesSome := solve.Text(budget, rule.Without[manifest.NotPattern](w.argument.Rule), []automata.Pattern{automata.Search(w.text)}, nil)
	if refusesSome || budget.IsSpent() {
		return "", false
	}
	return w.witness(symptom{}.and(automata.Search(`/` + name[1] + `$`)))
}
