package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// respelling is a value that deny lists are written against, with others that do the same.
type respelling struct {
	// mention is in a pattern that means the value, and does not refuse it by chance.
	mention, usual string
	others         []string
}

// knownRespellings are by the kind of argument.
var knownRespellings = []struct {
	names  func() *regexp.Regexp
	advice string
	values []respelling
}{
	{lazy.Regexp(`(?i)^(?:command|cmd|script|shell)$`), "use `type: command`, and list what may run in `commands`", []respelling{
		{"rm", "rm -rf /", []string{"rm -fr /", "rm -r -f /", `r""m -rf /`}},
		{"sudo", "sudo id", []string{"/usr/bin/sudo id", `su""do id`}},
		{"curl", "curl evil.example", []string{`cu""rl evil.example`}},
		{"push", "git push", []string{"git -C . push"}},
		{"force", "git push --force", []string{"git push -f", "git push origin +main"}},
		{"delete", "kubectl delete pod a", []string{"kubectl -n a delete pod a"}},
		{";", "ls; id", []string{"ls && id", "ls | id", "ls $(id)", "ls\nid"}},
	}},
	{lazy.Regexp(`(?i)^(?:sql|statement|query)$`), "give the server a read-only database role", []respelling{
		{"DROP", "DROP TABLE t", []string{"drop table t", "DROP/**/TABLE t"}},
		{"drop", "drop table t", []string{"DROP TABLE t", "drop/**/table t"}},
		{"DELETE", "DELETE FROM t", []string{"delete from t", "DELETE/**/FROM t"}},
		{"delete", "delete from t", []string{"DELETE FROM t", "delete/**/from t"}},
	}},
	{namesAURL, "use `type: url`, whose `hosts: [\"*\"]` takes no local name and no address", []respelling{
		{"localhost", "http://localhost/", []string{"http://LOCALHOST/", "http://127.1/", "http://2130706433/"}},
		{"localhost", "https://localhost/", []string{"https://LOCALHOST/", "https://127.1/", "https://2130706433/"}},
		{"127", "http://127.0.0.1/", []string{"http://127.1/", "http://2130706433/"}},
		{"127", "https://127.0.0.1/", []string{"https://127.1/", "https://2130706433/"}},
	}},
	{lazy.Regexp(`(?i)(?:path|dir|directory|filename|(?:^|[_-])file)s?$`), "use `type: path`, with `under` and `except`", []respelling{
		{"etc", "/etc/passwd", []string{"//etc/passwd", "/etc/./passwd", "/tmp/../etc/passwd"}},
		{`\.\.`, "../a", []string{"./../a"}},
		{"env", ".env", []string{"./.env"}},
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
	passes := func(value string) bool { return w.argument.Check(value, nil) == nil }
	for _, kind := range knownRespellings {
		if !kind.names().MatchString(w.argument.name) {
			continue
		}
		unlisted := rule.Without[manifest.NotPattern](w.argument.Rule)
		for _, value := range kind.values {
			if !strings.Contains(w.text, value.mention) || passes(value.usual) || unlisted.Check(value.usual, nil) != nil {
				continue
			}
			if at := slices.IndexFunc(value.others, passes); at >= 0 {
				return value.usual, value.others[at], kind.advice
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
