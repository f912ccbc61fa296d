package typed

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"net/url"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func urlOf(t interface{ Fatalf(string, ...any) }, schemes, hosts, under []string) URL {
	return URL{Schemes: must(t, ParseScheme, schemes...), Hosts: must(t, ParseHost, hosts...), Under: must(t, ParsePrefix, under...)}
}

func TestURLs(t *testing.T) {
	u := urlOf(t, []string{"https", "ssh"}, []string{"Go.dev", "*.k.example", "localhost:3000", "10.0.0.1"}, nil)
	expect(t, u.Check, u.Language(), map[string][]string{
		"": {
			"https://go.dev", "HTTPS://GO.DEV:443/Köln/[1]/@a/a%2Fb/../c?q=100%&r=a@b|{}#top", "https://go.dev?" + strings.Repeat("a=b&", 5000),
			"https://a.xn--bcher-kva.k.example/", "https://localhost:3000", "https://10.0.0.1/", "ssh://go.dev/a",
		},
		"not in hosts":     {"https://k.example", "https://evilk.example", "https://go.dev.evil.example", "https://evil.example#.k.example", "https://10.0.0.01"},
		"user information": {"https://go.dev@evil.example", "https://a:b@go.dev"},
		"port":             {"https://go.dev:8443", "https://go.dev:0443", "https://go.dev:", "https://localhost", "ssh://go.dev:", "ssh://go.dev:443"},
		"not ASCII":        {"https://go.dev./", "https://a..k.example", "https://a.\u212a.example", "https://go。dev", "https:///go.dev", "ssh://-oa.k.example", "https://[::1]"},
		"scheme":           {"http://go.dev", "//go.dev", "https:go.dev", "httpſ://go.dev"},
		"backslash":        {`https://evil.example\.k.example`},
		"white space":      {" https://go.dev", "https://go.dev/\n", "https://go.dev/\u3000", "https://go.dev/\u0085"},
		"hexadecimal":      {"https://go.dev/100%", "https://go.dev/#%zz"},
	})
	u = urlOf(t, []string{"https"}, []string{"*"}, []string{"/api/"})
	expect(t, u.Check, u.Language(), map[string][]string{
		"":             {"https://a.example/api", "https://local.locale/api/a;b//c?next=../%2e#/..", "https://a.loc/api?a"},
		"not in hosts": {"https://intranet/api", "https://127.0.0.1/api", "https://a.0x7f/api", "https://a.LOCAL/api", "https://a.localhost/api", "https://a.internal/api"},
		"under none":   {"https://a.example", "https://a.example/api-admin", "https://a.example//api", "https://a.example/api;a/b", "https://a.example/API", "https://a.example?/api"},
		"`..`":         {"https://a.example/api/..", "https://a.example/api/..?a", "https://a.example/api/..;/admin", "https://a.example/api/..%3b/admin"},
		"percent":      {"https://a.example/api/.%2E/admin", "https://a.example/api/%252e%252e/admin", "https://a.example/api/.%09./admin"},
	})
}

func TestBadHostsSchemesAndPrefixes(t *testing.T) {
	expectErrors(t, ParseHost, map[string][2]string{
		"https://go.dev/": {"scheme", "go.dev"}, "https://go.dev/doc": {"scheme"}, "go.dev/*": {"path", "go.dev"}, "go.dev.": {"single dots", "go.dev"},
		".go.dev": {"single dots", "*.go.dev"}, "**.go.dev": {"first label", "*.go.dev"}, "*go.dev": {"first label"}, "a.*": {"first label"}, "": {"no name"},
		"a:080": {"port"}, "a:65536": {"port"}, "a:": {"port"}, "[::1]": {"IPv6"}, "bücher.example": {"xn--"}, "a_b.example": {"no name"}, "{task.host}": {"placeholder"},
		"010.0.0.1": {"number"}, "127.1": {"number"}, "*.0.0.1": {"number"}, "a.0x7f": {"number"},
	})
	expectErrors(t, ParseScheme, map[string][2]string{"https://": {"scheme", "https"}, "*": {"scheme"}, "": {"scheme"}})
	expectErrors(t, ParsePrefix, map[string][2]string{
		"api": {"start with", "/api"}, "go.dev/api": {"start with"}, "/api/*": {"`*`", "/api/"}, "/a b": {"white space", "/a%20b"},
		"/a?b": {"query"}, "/a/../b": {"`..`"}, "/a//b": {"empty"}, "/a%2Fb": {"percent"},
	})
}

var hosts = []string{"a.ks", "*.ks", "*", "localhost", "10.0.0.1", "*.a.local", "xn--bcher-kva.ks"}

func drawName(t *rapid.T, listed []Host) string {
	name := rapid.SampledFrom(listed).Draw(t, "").name
	if name == "*" {
		name = "*." + oneOf(t, "com", "ks", "l", "locale", "loca", "internals", "local", "internal", "localhost", "localdomain", "1", "0x1")
	}
	name = strings.Replace(name, "*", oneOf(t, "a", "a.b", "1", "a-", "xn--bcher-kva", "xn--a", "10.0.0"), 1)
	return oneOf(t, name, strings.ToUpper(name))
}

// isListed says by other means than the check whether a parser's host is one of the entries.
func isListed(entry Host, name string) bool {
	name = strings.ToLower(name)
	if _, err := netip.ParseAddr(name); err == nil {
		return entry.name == name
	}
	if entry.name == "*" {
		return strings.Contains(name, ".") && !slices.Contains([]string{".local", ".localhost", ".internal"}, path.Ext(name))
	}
	matches, _ := path.Match(entry.name, name)
	return matches
}

// seenURL is what a parser makes of a value. A port that is the scheme's default may be "".
type seenURL struct{ Scheme, User, Host, Port, Path string }

func (u URL) allows(seen seenURL) bool {
	isAt := func(entry Host) bool {
		usual := defaultPorts[Scheme(seen.Scheme)]
		return isListed(entry, seen.Host) && (entry.port == seen.Port || entry.port+seen.Port == usual && (entry.port == "" || seen.Port == ""))
	}
	if seen.User != "" || !slices.Contains(u.Schemes, Scheme(seen.Scheme)) || !slices.ContainsFunc(u.Hosts, isAt) {
		return false
	}
	for _, reading := range readings(seen.Path) {
		holds := func(prefix Prefix) bool {
			_, isInside := below(prefix.String(), "/"+reading)
			return isInside
		}
		if u.Under != nil && !slices.ContainsFunc(u.Under, holds) {
			return false
		}
	}
	return true
}

const parseInNode = `
const seen = JSON.parse(require('fs').readFileSync(0, 'utf8')).map(text => {
  if (!URL.canParse(text)) return null
  const url = new URL(text)
  return { Scheme: url.protocol.slice(0, -1), User: url.username + url.password, Host: url.hostname, Port: url.port, Path: url.pathname }
})
console.log(JSON.stringify(seen))`

func TestURLEqualsItsLanguageAndOtherParsersSeeAListedHost(t *testing.T) {
	var passed []string
	var rules []URL
	runTrials(t, func(t *rapid.T) trial {
		entries := some(t, 1, 3, hosts...)
		entries[0] += oneOf(t, "", "", ":443", ":3000")
		u := urlOf(t, some(t, 1, 2, "https", "http", "wss", "git+ssh"), entries, some(t, 0, 2, "/a", "/a/b/", "/", "/k.s"))
		value := func() string {
			host := rapid.SampledFrom(u.Hosts).Draw(t, "")
			port := strings.TrimSuffix(":"+oneOf(t, host.port, host.port, host.port, "", "443", "80"), ":")
			start := oneOf(t, append(mapped(u.Under, func(p Prefix) string { return string(p) }), "")...)
			return string(rapid.SampledFrom(u.Schemes).Draw(t, "")) + "://" + drawName(t, []Host{host}) + port + start +
				joined(t, 0, 3, "/a", "/", "/.", "/é", "/%20", "/..", "?a=/..", "#@a", "?%")
		}
		return trial{check: u.Check, language: u.Language(), value: value, verify: func(value string) {
			parsed, err := url.Parse(value)
			if err != nil || !u.allows(seenURL{parsed.Scheme, parsed.User.String(), parsed.Hostname(), parsed.Port(), parsed.EscapedPath()}) {
				t.Fatalf("%q passes %v, but net/url sees %#v, %v", value, u, parsed, err)
			}
			passed, rules = append(passed, value), append(rules, u)
		}}
	})

	input, _ := json.Marshal(passed)
	node := exec.Command(programs.Find(t, "node"), "-e", parseInNode)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var seen []*seenURL
	if err != nil || json.Unmarshal(output, &seen) != nil || len(seen) != len(passed) {
		t.Fatalf("node: %v: %.200s", err, output)
	}
	for i, value := range passed {
		// No regular language can tell valid Punycode. Node refuses the rest, and so goes nowhere.
		isBadPunycode := seen[i] == nil && strings.Contains(lowerASCII(value), "xn--")
		if !isBadPunycode && (seen[i] == nil || !rules[i].allows(*seen[i])) {
			t.Fatalf("%q passes %v, but Node sees %+v", value, rules[i], seen[i])
		}
	}
}
