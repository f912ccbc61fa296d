package typed

import (
	"net/mail"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEmails(t *testing.T) {
	e := Email{Domains: must(t, ParseDomain, "acme.example", "*.k.example")}
	expect(t, e.Check, e.Language(), map[string][]string{
		"":               {"ann@acme.example", "O'Neil.jr+x_y-z@ACME.example", "a@b.k.example"},
		"exactly one":    {"", "ann", "a@evil.example,b@acme.example", "@evil.example:a@acme.example"},
		"before its":     {"@acme.example", ".a@acme.example", "a.@acme.example", "a..b@acme.example", "a%evil.example@acme.example", "evil!a@acme.example", `"a"@acme.example`, "A <a@acme.example>"},
		"after its":      {"a@acme.example\n", "a@acme.example.", "a@[10.0.0.1]", "a@b.\u212a.example", "a@"},
		"starts with":    {"-oQ@acme.example"},
		"not in domains": {"a@mail.acme.example", "a@k.example", "a@notacme.example"},
	})
	expectErrors(t, ParseDomain, map[string][2]string{"@a.b": {"`@`", "a.b"}, "*@a.b": {"`@`", "a.b"}, "ann@a.b": {"`enum`"}, "a.b:25": {"port"}})
}

func TestEmailEqualsItsLanguageAndIsOneAddress(t *testing.T) {
	runTrials(t, func(t *rapid.T) trial {
		e := Email{Domains: must(t, ParseDomain, some(t, 0, 2, hosts...)...)}
		value := func() string {
			return joined(t, 1, 3, "a", "B", "1", ".a", "+", "'", "_", "-") + "@" + drawName(t, slices.Concat(e.Domains, must(t, ParseDomain, "*")))
		}
		return trial{check: e.Check, language: e.Language(), value: value, verify: func(value string) {
			list, err := mail.ParseAddressList(value)
			if err != nil || len(list) != 1 || *list[0] != (mail.Address{Address: value}) {
				t.Fatalf("%q passes, but net/mail sees %v, %v", value, list, err)
			}
			domain := value[strings.LastIndexByte(value, '@')+1:]
			if e.Domains != nil && !slices.ContainsFunc(e.Domains, func(entry Host) bool { return isListed(entry, domain) }) {
				t.Fatalf("%q passes %v", value, e)
			}
		}}
	})
}
