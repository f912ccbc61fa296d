package manifest

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func init() {
	register(&Keyword{
		StringType: "url",
		Keys:       []string{"hosts", "schemes", "under"},
		Families:   []rule.Type{rule.String},
		Examples: [][]string{
			{"hosts: [a.b]", "hosts: ['*.b']", "hosts: ['a.b:1']"},
			{"hosts: [a.b], schemes: [http]", "hosts: [a.b], schemes: [http, https]"},
			{"hosts: [a.b], under: [/a/b]", "hosts: [a.b], under: [/a]"},
		},
		TestValues: []string{`"https://a.b"`, `"https://c.b"`, `"https://a.b:1"`, `"http://a.b"`, `"https://a.b/a"`, `"https://a.b/a/b"`},
		needs:      "hosts",
		order:      stringTypeOrder + 1,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			url := typed.URL{
				Hosts:   parseEntries(c, spec.Hosts, typed.ParseHost),
				Schemes: parseEntries(c, spec.Schemes, typed.ParseScheme),
				Under:   parseEntries(c, spec.Under, typed.ParsePrefix),
			}
			if url.Hosts == nil {
				return nil
			}
			if url.Schemes == nil {
				url.Schemes = []typed.Scheme{defaultScheme}
			}
			return URL{url}
		},
	})
}

const defaultScheme = "https"

// URL is `type: url`, with `hosts`, `schemes` and `under`.
type URL struct{ typed.URL }

func (URL) stringType() TypeName { return "url" }

// Check implements rule.Constraint.
func (u URL) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	text, _ := value.(string)
	return failureOf(u.URL.Check(text))
}

// Model implements rule.Constraint.
func (u URL) Model(jsonval.Object) rule.Model { return modelOf(u.Language(), u.Examples()) }

// Entries implements rule.Constraint.
func (u URL) Entries() []rule.Entry {
	entries := withList(typeEntry(u.stringType()), "hosts", u.Hosts)
	if len(u.Schemes) > 1 || u.Schemes[0] != defaultScheme {
		entries = withList(entries, "schemes", u.Schemes)
	}
	return withList(entries, "under", u.Under)
}

// Describe implements rule.Constraint.
func (u URL) Describe(_ rule.Type, code func(string) string) rule.Description {
	sentences := []string{"It must be a URL with the scheme " + alternatives(u.Schemes, code) + ", at " + describeHosts(u.Hosts, code) + "."}
	if u.Under != nil {
		sentences = append(sentences, "Its path must be under "+alternatives(u.Under, code)+", with no `..` segment.")
	}
	return rule.Description{Sentences: sentences}
}

func describeHosts(hosts []typed.Host, code func(string) string) string {
	return alternatives(hosts, func(host string) string {
		if domain, isWildcard := strings.CutPrefix(host, "*."); isWildcard {
			return "any subdomain of " + code(domain)
		}
		if port, isAny := strings.CutPrefix(host, "*"); isAny {
			return "any public name" + strings.Replace(port, ":", " with the port ", 1)
		}
		return code(host)
	})
}
