package typed

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func pathOf(t interface{ Fatalf(string, ...any) }, under, except []string) Path {
	return Path{Under: must(t, ParseFolder, under...), Except: must(t, parseGlob, except...)}
}

func expectPaths(t *testing.T, under, except []string, cases map[string][]string) {
	t.Helper()
	p := pathOf(t, under, except)
	language, _ := p.Language()
	expect(t, p.Check, language, cases)
}

func TestPaths(t *testing.T) {
	expectPaths(t, []string{"/srv/app"}, nil, map[string][]string{
		"": {
			"/srv/app", "/srv/app/", "//srv/./app//x", "/srv/app/[id]/my page (1).tsx", "/srv/app/отчёт／２０２７．txt", "/srv/app/a..b/...", "/srv/app/..a",
			"/srv/app/100%/50%25/a%20b", "/srv/app/-x/~/a:b/$a/*", "/srv/app/a./b /c",
		},
		"under none":  {"/srv/app-secrets", "/srv", "srv/app", "/SRV/app", "C:/srv/app"},
		"`..`":        {"/srv/app/..", "/srv/app/a/../b", "/srv/app/.. /x", "/srv/app/..;/x", "/srv/app/．．／x", "/srv/app/‥/x", `/srv/app/..\x`},
		"percent":     {"/srv/app/%2E", "/srv/app/a%2fb", "/srv/app/%5C", "/srv/app/%25252e", "/srv/app/a%00", "/srv/app/%%32%65", "/srv/app/%2%65", "/srv/app/%c0%ae"},
		"control":     {"/srv/app/a\x00", "/srv/app/a\nb", "/srv/app/a\u0085b", "/srv/app/a\u2028b"},
		"white space": {"/srv/app/a ", "/srv/app/a\u00a0"},
		"backslash":   {`/srv/app/a\b`},
	})
	expectPaths(t, []string{"."}, []string{".env*", "*.key", "config/secrets", "src/**/gen", "docs/**.pdf", "/top"}, map[string][]string{
		"":            {".", "./", "a", "./-x", "./a:b", "a/config/secrets", "config", "a.\u212aey", "src/general", "a/top", "a.pdf"},
		"except":      {".env", "a/.ENV.local/b", "a.KEY", "./config//./secrets/x", "src/gen", "src/a/b/gen/c", "docs/a.pdf", "docs/a/b.pdf", "top"},
		"starts with": {"~", "~a/b", "-x", "／etc"},
		"white space": {" /etc/passwd"},
		"`:`":         {"file:/etc", "C:", "C:x"},
		"under none":  {"/a", "C:/a"},
		"empty":       {""},
	})
	expectPaths(t, []string{"/"}, []string{".*"}, map[string][]string{"": {"/", "/./a/."}, "except": {"/a/.b"}, "under none": {"a"}})
	expectPaths(t, []string{`C:\Work`}, []string{".git"}, map[string][]string{
		"":                 {`C:\Work`, `c:/work\.\A b.txt`, `C:\Work\console\a~b`},
		"except":           {`C:\Work\a\.GIT\config`},
		"under none":       {`D:\Work`, "C:/Wor\u212a", "/Work"},
		"after its drive":  {`C:\Work\.git::$INDEX_ALLOCATION`},
		"short name":       {`C:\Work\GIT~1`},
		"a dot or a space": {`C:\Work\.git.\config`, `C:\Work\.git \config`, `C:\Work\...`},
		"device":           {`C:\Work\NUL`, `C:\Work\com1.txt`},
		"in no name":       {`C:\Work\.gi*`},
		"`..`":             {`C:\Work\..\x`},
	})
}

func TestExceptionsMatchComposedAndDecomposedNames(t *testing.T) {
	for _, glob := range []string{"donn\u00e9es*", "donne\u0301es*"} {
		expectPaths(t, []string{"/a"}, []string{glob}, map[string][]string{
			"":       {"/a/donnees", "/a/donn\u00e8es"},
			"except": {"/a/donn\u00e9es/x", "/a/b/Donne\u0301es.csv"},
		})
	}
}

func TestExceptionsWhereFoldersAreNested(t *testing.T) {
	p := pathOf(t, []string{"/srv", "/srv/app", "/srv/app/.git/hooks"}, []string{".git", "config/secrets"})
	for value, passes := range map[string]bool{
		"/srv/app/.git/hooks/pre-commit": true, "/srv/app/.git/config": false, "/srv/app/.git/hooks/.git": false,
		"/srv/app/config/secrets": false, "/srv/config/secrets": false, "/srv/other/config/secrets": true,
	} {
		if why := p.Check(value); (why == "") != passes {
			t.Errorf("%s: %q", value, why)
		}
	}
}

func TestFoldersFromTheTask(t *testing.T) {
	p := pathOf(t, []string{"{task.a.home}/out"}, nil)
	for home, inside := range map[string]string{"/h": "/h/out/x", "/": "/out", ".": "out/x", `C:\h\`: "c:/H/OUT"} {
		if filled, missing := p.In(jsonval.Object{"a": jsonval.Object{"home": home}}); missing != nil || filled.Check(inside) != "" {
			t.Errorf("%s is not in %s", inside, home)
		}
	}
	for _, home := range []jsonval.Value{nil, "", "/h/..", "~", "/h/*", "{task.b}", "C:", " ", true, jsonval.Array{"/h"}} {
		if filled, missing := p.In(jsonval.Object{"a": jsonval.Object{"home": home}}); missing == nil || filled.Under != nil {
			t.Errorf("%v was taken for a folder", home)
		}
	}
}

func TestBadFoldersAndGlobs(t *testing.T) {
	expectErrors(t, ParseFolder, map[string][2]string{
		"": {"empty"}, "a/../b": {"`..`"}, "~/a": {"`~`"}, "$HOME": {"not expanded"}, "/a/*/b": {"`*`"}, "/a/{task.b}": {"after its start"},
		"{task.a": {"no `}`"}, "{task.}": {"bad placeholder"}, "{task.a}b": {"needs a `/`"}, "{task.a}/..": {"`..`"}, `\\host\share`: {"backslash"},
		"/a/**": {"`*`", "/a"}, "{home}/a": {"not expanded", "{task.home}/a"}, "${task.a}": {"not expanded", "{task.a}"},
		`a\b`: {"backslash", "a/b"}, "C:": {"`:`", "C:/"}, "file:///a": {"`:`", "/a"},
	})
	under := must(t, ParseFolder, "/srv/app", "{task.home}", "/")
	expectErrors(t, func(text string) (Glob, *EntryError) { return ParseGlob(text, under) }, map[string][2]string{
		"": {"nothing"}, "./": {"nothing"}, "../a": {"`..`"}, "!a": {"`!`"}, "a?": {"wildcard"}, "*.{a,b}": {"wildcard"}, "~/.ssh": {"whole path"},
		"a**b**c**d**e": {"too many"}, "{task.b}": {"placeholder"}, `a\b`: {"backslash", "a/b"},
		"/srv/app/a/b": {"repeats", "a/b"}, "{task.home}/a": {"repeats", "./a"}, `{task.home}\.env`: {"repeats", "./.env"}, `keys\*.pem`: {"backslash", "keys/*.pem"},
		`^\.env`: {"lists globs"}, `\.pem$`: {"lists globs"}, `.*\.key`: {"lists globs"}, "^secrets": {"lists globs"}, "pem$": {"lists globs"},
		`id\.rsa`: {"lists globs"}, `key\d+`: {"lists globs"}, `key\d{2}`: {"lists globs"}, `/srv/app/.*\.key`: {"lists globs"},
	})
}

var (
	folders  = []string{"/a", "/a/b", ".", "/", "a", "./b/", "/a/k s", "./-a", "/é[1]", `C:\a`, "c:/", "C:/a/K"}
	globs    = []string{"b", "k*", ".*", "*.", "*.*", "*", "*.s", "a*b*a", "a/b", "*/b", "/a", "a/**/b", "**/k", "b/**", "**", "a**b", "a/**.s", "**/a/**/b/k"}
	segments = []string{"/a", "/b", "/k", "/.", "/", "/K", "/B", "/.a", "/a.", "/a.s", "/a.ſ", "/ab", "/aba", "/k s", "/\u212a", "/nul", "/Com1.a"}
)

func drawValue(t *rapid.T, p Path) string {
	value := rapid.SampledFrom(p.Under).Draw(t, "").text + joined(t, 0, 4, segments...)
	if startsWithDrive(value) && rapid.Bool().Draw(t, "") {
		return strings.ToUpper(strings.ReplaceAll(value, "/", `\`))
	}
	return oneOf(t, value, value, value, strings.TrimPrefix(value, "./"), strings.ReplaceAll(value, "/", "/./"))
}

// readings are what servers make of a path: as it is, trimmed, normalized, and decoded once or twice.
func readings(value string) []string {
	all := []string{value, strings.TrimSpace(value), norm.NFKC.String(value)}
	for range 2 {
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
			all = append(all, decoded)
		}
	}
	return all
}

// below is the part of a path below a folder, by package path.
func below(folder, value string) (rest string, isInside bool) {
	if startsWithDrive(folder) {
		folder, value = lowerASCII(strings.ReplaceAll(folder, `\`, "/"))+"/.", lowerASCII(strings.ReplaceAll(value, `\`, "/"))
	}
	folder, value = path.Clean(folder), path.Clean(value)
	switch folder {
	case value:
		return "", true
	case ".":
		return value, !path.IsAbs(value) && value != ".." && !strings.HasPrefix(value, "../")
	}
	return strings.CutPrefix(value, strings.TrimSuffix(folder, "/")+"/")
}

func TestPathEqualsItsLanguageAndStaysInItsFolder(t *testing.T) {
	runTrials(t, func(t *rapid.T) trial {
		p := pathOf(t, some(t, 1, 3, folders...), some(t, 0, 2, globs...))
		language, isExact := p.Language()
		return trial{check: p.Check, language: language, isInexact: !isExact, value: func() string { return drawValue(t, p) }, verify: func(value string) {
			for _, reading := range readings(value) {
				holds := func(folder Folder) bool {
					_, isInside := below(folder.text, reading)
					return isInside
				}
				if !slices.ContainsFunc(p.Under, holds) {
					t.Fatalf("%q passes, but as %q it is outside %v", value, reading, p.Under)
				}
			}
		}}
	})
}

func TestGlobsAgreeWithDoublestar(t *testing.T) {
	// In that library, ** crosses segments only as a whole one.
	shared := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return glob == "a**b" || glob == "a/**.s" })
	proptest.Check(t, func(t *rapid.T) {
		glob, folder := oneOf(t, shared...), oneOf(t, "/a", ".", "/")
		p := pathOf(t, []string{folder}, []string{glob})
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		for range 20 {
			value := folder + joined(t, 0, 5, segments...)
			rest, _ := below(folder, value)
			isExcepted := false
			for part := lowerASCII(rest); part != "" && part != "."; part = path.Dir(part) {
				isExcepted = isExcepted || doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "/"), part)
			}
			if why := p.Check(value); (why != "") != isExcepted {
				t.Fatalf("%q against %q: %q", value, glob, why)
			}
		}
	})
}

func TestImpliesHoldsInEveryTask(t *testing.T) {
	under := []string{"{task.h}", "{task.h}/a", "{task.h}/a/b", "{task.h}/B", "{task.g}", "/a", "/a/b", "/"}
	implied := 0
	proptest.Check(t, func(t *rapid.T) {
		lists := [2][]string{some(t, 1, 2, under...), some(t, 0, 2, globs...)}
		a := pathOf(t, lists[0], lists[1])
		if !a.Implies(a) {
			t.Fatalf("%v does not imply itself", a)
		}
		for range 10 {
			b := pathOf(t, slices.Concat(lists[0][rapid.IntRange(0, 1).Draw(t, ""):], some(t, 1, 1, under...)), some(t, 0, 1, slices.Concat(lists[1], lists[1], globs)...))
			if !a.Implies(b) {
				continue
			}
			if b.Except != nil {
				implied++
			}
			task := jsonval.Object{"h": oneOf(t, folders...), "g": oneOf(t, folders...)}
			narrow, _ := a.In(task)
			wide, _ := b.In(task)
			for range 20 {
				if value := drawValue(t, narrow); narrow.Check(value) == "" && wide.Check(value) != "" {
					t.Fatalf("in %v, %q passes %v and not %v", task, value, a, b)
				}
			}
		}
	})
	if implied < 100 {
		t.Errorf("only %d pairs with exceptions were tried", implied)
	}
}
