package analysis_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// looseRule is a pattern that draws a warning, with what its fixes must give.
type looseRule struct {
	name, pattern string
	// keywords are what each fix writes, and meant is a value that must still pass.
	keywords, meant string
	// fixes has a letter for each: k keeps a pattern and r replaces it. A capital may allow more.
	fixes string
}

var looseRules = []looseRule{
	{"path", `/srv/docs/.*`, `type: path, under: [/srv/docs]`, "/srv/docs/a b/[id].md", "kR"},
	{"path", `^/srv/docs(/.*)?$`, `type: path, under: [/srv/docs]`, "/srv/docs", "kR"},
	{"path", `/srv/docs/.*\.md`, `type: path, under: [/srv/docs]`, "/srv/docs/a/b.md", "k"},
	{"path", `/srv/(docs|data)/.+`, `type: path, under: [/srv/docs, /srv/data]`, "/srv/data/a", "kR"},
	{"path", `/srv/docs(/[\w.-]+)*`, `type: path, under: [/srv/docs]`, "/srv/docs/a/b", "k"},
	{"path", `/var/log/app-.*`, `type: path, under: [/var/log]`, "/var/log/app-1.log", "k"},
	{"path", `/home/[a-z]+/notes/.*`, `type: path, under: [/home]`, "/home/ann/notes/a", "k"},
	{"path", `(?i)/Users/Ann/My Files/.*`, `type: path, under: [/Users/Ann/My Files]`, "/Users/Ann/My Files/a", "kR"},
	{"path", `/srv/a, b: #c/.*`, `type: path, under: ["/srv/a, b: #c"]`, "/srv/a, b: #c/d", "kR"},
	{"path", `\./out/.*`, `type: path, under: [./out]`, "./out/a", "kR"},
	{"file", `src/[\w./-]+\.(go|ts)`, `type: path, under: [src]`, "src/a/b.go", "k"},
	{"file", `2026/.*`, `type: path, under: ["2026"]`, "2026/a", "kR"},
	{"path", `{task.workspace}/.*`, `type: path, under: ["{task.workspace}"]`, "/w/a", "R"},
	{"a", `^{task\.workspace}/out(/.*)?$`, `type: path, under: ["{task.workspace}/out"]`, "/w/out/a", "R"},
	{"path", `{task.workspace}/.*\.md`, `type: path, under: ["{task.workspace}"]`, "/w/a.md", "K"},
	{"url", `https://acme\.com.*`, `type: url, hosts: [acme.com]`, "https://acme.com/a?b=c", "kR"},
	{"url", `https?://(www\.)?acme\.com.*`, `type: url, hosts: [acme.com, www.acme.com], schemes: [http, https]`, "http://www.acme.com/", "kR"},
	{"url", `https://.*acme\.com/.*`, `type: url, hosts: [acme.com, "*.acme.com"]`, "https://a.acme.com/", "kR"},
	{"url", `https://[a-z]+\.acme\.com.*`, `type: url, hosts: ["*.acme.com"]`, "https://docs.acme.com/a", "k"},
	{"url", `https://([a-z]+\.)*acme\.com.*`, `type: url, hosts: [acme.com, "*.acme.com"]`, "https://a.b.acme.com", "k"},
	{"url", `https://[a-z.]*acme\.com:8443/api/v1/.*`, `type: url, hosts: ["acme.com:8443", "*.acme.com:8443"], under: [/api/v1]`, "https://acme.com:8443/api/v1/a", "k"},
	{"url", `https://.*acme\.com/docs/.*`, `type: url, hosts: [acme.com, "*.acme.com"], under: [/docs]`, "https://acme.com/docs/a", "kR"},
	{"url", `https://acme\.com.*\.pdf`, `type: url, hosts: [acme.com]`, "https://acme.com/a.pdf", "k"},
	{"url", `https://acme\.com[^\s]*`, `type: url, hosts: [acme.com]`, "https://acme.com/a", "k"},
	{"url", `https://acme\.com.*|http://corp\.io/.*`, `type: url, hosts: [acme.com, corp.io], schemes: [https, http]`, "http://corp.io/a", "k"},
	{"to", `.*@acme\.com`, `type: email, domains: [acme.com]`, "ann@acme.com", "kR"},
	{"to", `(?i).+@(acme\.com|corp\.io)`, `type: email, domains: [acme.com, corp.io]`, "ann@corp.io", "r"},
	{"to", `\S+@acme\.com`, `type: email, domains: [acme.com]`, "ann@acme.com", "k"},
	{"to", `[a-z]+@acme\.com.*`, `type: email, domains: [acme.com]`, "ann@acme.com", "k"},
	{"to", `\w+@.*acme\.com`, `type: email, domains: [acme.com, "*.acme.com"]`, "ann@eu.acme.com", "k"},
	{"command", `(ls|git status).*`, `type: command, commands: [ls *, git status *]`, "ls src", "r"},
	{"command", `git (diff|log)( .*)?`, `type: command, commands: [git diff *, git log *]`, "git log main", "r"},
	{"cmd", `npm run .+`, `type: command, commands: [npm run *]`, "npm run build", "kR"},
	{"cmd", `pwd|cat [^|&]+`, `type: command, commands: [pwd, cat *]`, "cat a.txt", "k"},
}

// In a layout, NAME is the argument and PATTERN its pattern in double quotes. The first is for every rule, and shows the keywords.
var layouts = map[string]string{
	"flow": "    args:\n      NAME: { pattern: PATTERN, required: true } # one\n",
	"block": "    args:\n      NAME:\n        # one\n        type: string # two\n        pattern: PATTERN # three\n" +
		"        max_len: 200 # four\n    effect: read\n",
	"lines":         "    args:\n      NAME: {\n        pattern: PATTERN, # one\n        required: true # two\n      }\n",
	"rule anchor":   "    args:\n      NAME: &rule\n        pattern: PATTERN\n  u: { args: { NAME: *rule } }\n  v: { args: { NAME: { <<: *rule, required: true } } }\n",
	"value anchor":  "    args:\n      NAME: { pattern: &text PATTERN }\n  u:\n    args:\n      NAME:\n        pattern: *text # one\n",
	"merged string": "    args:\n      b: &text { type: string, max_len: 200 }\n      NAME: { <<: *text, pattern: PATTERN }\n",
	"named rule":    "    args:\n      NAME: { use: shared, required: true }\nrules:\n  shared:\n    pattern: PATTERN # one\n",
	"alternative":   "    args:\n      NAME:\n        any_of:\n          - type: integer\n          - pattern: PATTERN # one\n",
	"json":          `{"release": "r", "version": "v", "tools": {"t": {"args": {"NAME": {"type": "string", "pattern": PATTERN}}}}}`,
}

// reviewed is a manifest's diagnostics, with what `diff` compares.
func reviewed(t *testing.T, file *source.File) ([]diag.Diagnostic, change.Release) {
	w := workspace.New(disk.FS)
	w.SetBuffer(file)
	reports, _ := w.Check(file.Path, workspace.Manifest)
	release, err := w.Release(file.Path)
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Diagnostics, change.Release{Manifest: release.Manifest}
}

func TestALoosePatternBecomesAType(t *testing.T) {
	folder := t.TempDir()
	for _, loose := range looseRules {
		for name, layout := range layouts {
			t.Run(loose.pattern+" "+name, func(t *testing.T) {
				text := strings.NewReplacer("NAME", loose.name, "PATTERN", strconv.Quote(loose.pattern)).Replace(layout)
				path := filepath.Join(folder, "cloakpipe.manifest.json")
				if name != "json" {
					path, text = filepath.Join(folder, manifestName), "release: r\nversion: v\ntools:\n  t:\n"+text
				}
				if name == "block" || name == "rule anchor" {
					text = strings.ReplaceAll(text, "\n", "\r\n")
				}
				letters, fixed := checkTypeFixes(t, source.New(path, text), loose)
				if name == "flow" && (letters != loose.fixes || !strings.Contains(fixed, loose.keywords)) {
					t.Errorf("the fixes are %q, not %q with %s; the first gives\n%s", letters, loose.fixes, loose.keywords, fixed)
				}
			})
		}
	}
}

// checkTypeFixes gives the fixes' letters, and the file after the first.
func checkTypeFixes(t *testing.T, file *source.File, loose looseRule) (letters, first string) {
	found, before := reviewed(t, file)
	if len(found) != 1 || len(found[0].Fixes) == 0 {
		t.Fatalf("want one warning with a fix, got %v", found)
	}
	for i, fix := range found[0].Fixes {
		fixed := fix.Apply(file.Text)
		left, after := reviewed(t, file.Edited(fixed))
		if len(left) > 0 || fix.IsSafe {
			t.Fatalf("%q (safe: %t) leaves %v in\n%s", fix.Title, fix.IsSafe, left, fixed)
		}
		for _, kept := range []string{"# one", "# two", "# three", "# four", "required: true", "max_len: 200"} {
			if strings.Count(fixed, kept) != strings.Count(file.Text, kept) {
				t.Errorf("%q loses %q:\n%s", fix.Title, kept, fixed)
			}
		}
		if strings.Contains(file.Text, "\r") && strings.Count(fixed, "\r\n") != strings.Count(fixed, "\n") {
			t.Errorf("%q mixes line ends: %q", fix.Title, fixed)
		}
		if violation := after.Manifest.Tools[0].Args.Member(loose.name).Check(loose.meant, jsonval.Object{"workspace": "/w"}); violation != nil {
			t.Errorf("after %q, %s fails: %s", fix.Title, loose.meant, violation.Why)
		}
		letter := "r"
		if strings.Contains(fixed, "pattern") {
			letter = "k"
		}
		if strings.HasSuffix(fix.Title, diag.Widening) {
			letter = strings.ToUpper(letter)
		} else if verdict := change.Verdict(change.Compare(before, after)); verdict != change.Narrower {
			t.Errorf("%q is %s:\n%s", fix.Title, verdict, fixed)
		}
		letters += letter
		if i == 0 {
			first = fixed
		}
	}
	return letters, first
}
