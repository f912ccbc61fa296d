package typed_test

import (
	"net/mail"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
)

// areTexts keeps to what JSON can hold, and to entries whose expressions compile quickly.
func areTexts(value string, entries ...string) bool {
	return utf8.ValidString(value) && !slices.ContainsFunc(entries, func(entry string) bool { return len(entry) > 100 || !utf8.ValidString(entry) })
}

// passes fails the test unless a check's verdict is that of its language.
func passes(t *testing.T, value, why string, language typed.Language) bool {
	isAvoided := language.Avoid != "" && regexp.MustCompile(language.Avoid).MatchString(value)
	if holds := !isAvoided && regexp.MustCompile(`^(?:`+language.Match+`)$`).MatchString(value); holds != (why == "") {
		t.Fatalf("%q: the check says %q, unlike %+v", value, why, language)
	}
	return why == ""
}

func FuzzPath(f *testing.F) {
	f.Add("/srv/app", ".env*", "/srv//app/./a%252/.envy")
	f.Add(".", "a/**/*.b", "./a/c/d.B")
	f.Add(`C:\w`, "a**b", `c:/W\nul .x\a~\b`)
	f.Fuzz(func(t *testing.T, under, except, value string) {
		folder, folderErr := typed.ParseFolder(under)
		glob, globErr := typed.ParseGlob(except, nil)
		if !areTexts(value, under, except) || folderErr != nil || globErr != nil || folder.TaskPath != nil {
			return
		}
		rule := typed.Path{Under: []typed.Folder{folder}, Except: []typed.Glob{glob}}
		language, _ := rule.Language()
		if !passes(t, value, rule.Check(value), language) || strings.Contains(under, ":") {
			return
		}
		start := path.Join("/start", under)
		if path.IsAbs(value) != path.IsAbs(under) || !strings.HasPrefix(path.Join("/start", value)+"/", start+"/") {
			t.Fatalf("%q passes under %q", value, under)
		}
	})
}

func FuzzURL(f *testing.F) {
	f.Add("*.go.dev", "/doc", "HTTPS://a.go.dev:443/doc/%41?q=%#a")
	f.Add("localhost:3000", "", "https://localhost:3000/a/../b")
	f.Add("*", "/", "https://a.locale/.")
	f.Fuzz(func(t *testing.T, entry, under, value string) {
		host, hostErr := typed.ParseHost(entry)
		if !areTexts(value, entry, under) || hostErr != nil {
			return
		}
		rule := typed.URL{Schemes: []typed.Scheme{"https"}, Hosts: []typed.Host{host}}
		if prefix, err := typed.ParsePrefix(under); err == nil {
			rule.Under = []typed.Prefix{prefix}
		}
		if !passes(t, value, rule.Check(value), rule.Language()) {
			return
		}
		parsed, err := url.Parse(value)
		if err != nil {
			t.Fatal(err)
		}
		name, _, _ := strings.Cut(strings.ToLower(entry), ":")
		if isListed, _ := path.Match(name, strings.ToLower(parsed.Hostname())); !isListed || parsed.User != nil {
			t.Fatalf("%q passes at %q", value, entry)
		}
	})
}

func FuzzEmail(f *testing.F) {
	f.Add("*.acme.example", "o'neil.jr+x@Mail.acme.example")
	f.Fuzz(func(t *testing.T, entry, value string) {
		var rule typed.Email
		if domain, err := typed.ParseDomain(entry); err == nil {
			rule.Domains = []typed.Host{domain}
		}
		if !areTexts(value, entry) || !passes(t, value, rule.Check(value), rule.Language()) {
			return
		}
		if list, err := mail.ParseAddressList(value); err != nil || len(list) != 1 || list[0].Address != value {
			t.Fatalf("%q is read as %v: %v", value, list, err)
		}
	})
}

func FuzzCommand(f *testing.F) {
	f.Add("git diff *", "git diff a=b src/a.go")
	f.Add("a", "a")
	f.Fuzz(func(t *testing.T, entry, value string) {
		line, lineErr := typed.ParseCommandLine(entry)
		rule := typed.Command{Lines: []typed.CommandLine{line}}
		if !areTexts(value, entry) || lineErr != nil || !passes(t, value, rule.Check(value), rule.Language()) {
			return
		}
		file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(value), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%q is not one statement: %v", value, err)
		}
		call, isSimple := file.Stmts[0].Cmd.(*syntax.CallExpr)
		if !isSimple || !slices.EqualFunc(call.Args, strings.Split(value, " "), func(word *syntax.Word, text string) bool { return word.Lit() == text }) {
			t.Fatalf("%q is not a simple command of those words", value)
		}
	})
}
