package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const top = "release: r\nversion: v\n"

// tree writes files under a new folder. In names and texts, `.R` is short for the ending of a rules file, and `.M` for that of a manifest.
func tree(t *testing.T, texts map[string]string) string {
	folder := t.TempDir()
	for name, text := range texts {
		write(t, filepath.Join(folder, spelt(name)), spelt(text))
	}
	return folder
}

var (
	spelt     = strings.NewReplacer(".R", ".cloakpipe.rules.yaml", ".M", ".cloakpipe.yaml").Replace
	shortened = strings.NewReplacer(".cloakpipe.rules.yaml", ".R", ".cloakpipe.yaml", ".M").Replace
)

// summary has a line for each diagnostic: its file, its code, the text that it is on, and the files and texts of its related places.
func summary(reports []diag.Report) (lines []string) {
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			line := fmt.Sprintf("%s %s %s", filepath.Base(report.File.Path), d.Code, d.Span.In(report.File.Text))
			for _, related := range d.Related {
				in := related.FileOr(report.File)
				line += fmt.Sprintf(" > %s %s", filepath.Base(in.Path), related.Span.In(in.Text))
			}
			lines = append(lines, shortened(line))
		}
	}
	slices.Sort(lines)
	return slices.Clip(lines)
}

const forbid = "forbid (principal, action, resource);\n"

func TestEachFaultIsReportedOnceInItsFile(t *testing.T) {
	const permit = "permit (principal, action, resource);\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"an error and a warning, for two manifests": {map[string]string{
			"a.M": top + "include: [s.R]\ntools: { t: { args: { a: { use: bad }, b: { use: none } } } }", "b/b.M": top + "include: [../s.R]",
			"s.R": "rules:\n  bad: { pattern: '(' }\n  none: { min: 2, max: 1 }\n",
		}, []string{"s.R pattern-syntax (", "s.R rule-unsatisfiable none"}},
		"a warning that only a manifest's sample task draws": {map[string]string{
			"a.M": top + "include: [s.R]\ntools: { t: { args: { a: { use: id } } } }", taskSampleName: `{"ticket": 1}`, "s.R": "rules: { id: { one_of_context: [tiket], required: true } }",
		}, []string{"s.R context-unknown-path tiket > a.M s.R"}},
		"a comment that silences such a warning": {map[string]string{
			"a.M": top + "include: [s.R]\ntools: { t: { args: { a: { use: id } } } }", taskSampleName: `{"ticket": 1}`,
			"s.R": "rules: { id: { one_of_context: [tiket], required: true } } # cloakpipe: ignore context-unknown-path",
		}, nil},
		"a diamond, and two spellings": {map[string]string{
			"a.M": top + "include: [b.R, c.R, x/../d.R]", "b.R": "include: [d.R]", "c.R": "include: [./d.R]\npolicy: p.cedar", "x/y": "",
			"d.R": "tools: { t: {} }\npolicy: p.cedar", "p.cedar": `@id("p") ` + permit,
		}, nil},
		"a cycle":                           {map[string]string{"a.M": top + "include: [c.R]", "c.R": "include: [b.R]", "b.R": "include: [c.R]"}, []string{"b.R include-cycle c.R"}},
		"a cycle that no manifest includes": {map[string]string{"b.R": "include: [c.R]", "c.R": "include: [b.R]"}, []string{"c.R include-cycle b.R"}},
		"paths that lead to no rules file, and may hide any name": {map[string]string{
			"a.M": top + "include: [none.R, folder.R, a.M]\ntools: { t: { args: { a: { use: n } } } }", "folder.R/x": "",
		}, []string{"a.M include-unreadable a.M", "a.M include-unreadable folder.R", "a.M include-unreadable none.R"}},
		"a missing policy": {map[string]string{"a.M": top + "include: [s.R]", "s.R": "policy: [p.cedar, q.cedar]", "p.cedar": permit}, []string{"s.R policy-unreadable q.cedar"}},
		"a name that is defined again": {map[string]string{
			"a.M": top + "include: [s.R]\ntools: { t: {} }\nrules: { n: { max: 1 } }", "s.R": "tools: { t: {} }\nrules: { n: { max: 1 } }",
		}, []string{"a.M duplicate-key n > s.R n", "a.M duplicate-key t > s.R t"}},
		"a name in two included files": {map[string]string{
			"a.M": top + "include: [b.R, both.R]", "both.R": "include: [b.R, c.R]", "b.R": "tools: { t: {} }", "c.R": "tools: { t: {} }",
		}, []string{"both.R duplicate-key c.R > b.R t > c.R t"}},
		"a rules file cannot use its includer's rules": {map[string]string{
			"a.M": top + "include: [s.R]\nrules: { n: { max: 1 } }\ntools: { u: { args: { a: { use: n } } } }", "s.R": "tools: { t: { args: { a: { use: n } } } }",
		}, []string{"s.R unknown-rule n"}},
		"an id in two policy files": {map[string]string{
			"a.M": top + "include: [s.R]\npolicy: own.cedar", "b.M": top + "include: [s.R]\npolicy: own.cedar", "s.R": "policy: s.cedar",
			"s.cedar": `@id("x") ` + permit, "own.cedar": `@id("x") ` + permit,
		}, []string{"own.cedar policy-duplicate-id x > s.cedar x"}},
		"a shared policy knows the tools of every includer, and a permit may be in any file": {map[string]string{
			"a.M": top + "include: [s.R]\ntools: { a: {} }\npolicy: own.cedar", "b.M": top + "include: [s.R]\ntools: { b: {} }", "s.R": "policy: s.cedar\ntools: { t: {} }",
			"s.cedar": `permit (principal, action in [Action::"a", Action::"b", Action::"c"], resource);`, "own.cedar": `permit (principal, action == Action::"t", resource);`,
		}, []string{"s.R policy-tool-unpermitted t > b.M s.R", "s.cedar policy-unknown-action c"}},
		"a lock": {map[string]string{
			"a.M": top + "include: [s/s.R]", "s/s.R": "tools: { t: {}, other: {} }", toolset.LockName: goodLock,
		}, []string{"s.R tool-not-on-server other > a.M s/s.R"}},
		"files that are too large together": {map[string]string{
			"a.M": top + "include: [b.R, c.R]", "b.R": "{}\n#" + strings.Repeat("x", 5<<20), "c.R": "{}\n#" + strings.Repeat("x", 5<<20),
		}, []string{"a.M too-large c.R"}},
	} {
		t.Run(name, func(t *testing.T) {
			found, _ := Scan(disk.FS, tree(t, c.files))
			reports, err := New(disk.FS).CheckAll(found)
			if got := summary(reports); err != nil || !slices.Equal(got, c.want) {
				t.Fatalf("CheckAll gives %q, %v", got, err)
			}
			// An editor checks each file by itself, and must show the same.
			w := New(disk.FS)
			w.Add(found)
			reports = nil
			for _, file := range found {
				own, _ := w.Check(file.Path, file.Kind)
				reports = append(reports, own[0])
			}
			if got := summary(reports); !slices.Equal(got, c.want) {
				t.Errorf("Check gives %q", got)
			}
		})
	}
}

func releaseAt(t *testing.T, w *Workspace, folder, name string) *Release {
	t.Helper()
	release, err := w.Release(filepath.Join(folder, spelt(name)))
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestAFileThatIsReachedThroughALinkCountsOnce(t *testing.T) {
	folder := tree(t, map[string]string{"a.M": top + "include: [s/s.R, link/s.R]", "s/s.R": "tools: { t: {} }"})
	if err := os.Symlink("s", filepath.Join(folder, "link")); err != nil {
		t.Fatal(err)
	}
	if release := releaseAt(t, New(disk.FS), folder, "a.M"); release.HasErrors() || len(release.Manifest.Tools) != 1 {
		t.Error(summary(release.Reports))
	}
}

func TestARulesFilesPathsStartAtItsRealFolder(t *testing.T) {
	for _, includes := range []string{"a.R, s/a.R", "s/a.R, a.R", "a.R"} {
		folder := tree(t, map[string]string{
			"a.M": top + "include: [" + includes + "]", "p.cedar": "permit (principal, action, resource);", "b.R": "tools: { wrong: {} }",
			"s/a.R": "policy: p.cedar\ninclude: [b.R]", "s/p.cedar": forbid, "s/b.R": "tools: { right: {} }",
		})
		if err := os.Symlink(spelt("s/a.R"), filepath.Join(folder, spelt("a.R"))); err != nil {
			t.Fatal(err)
		}
		release := releaseAt(t, New(disk.FS), folder, "a.M")
		if release.HasErrors() || release.Manifest.Tool("right") == nil || release.PolicyPaths[0].Path != filepath.Join(folder, "s", "p.cedar") {
			t.Errorf("%s: %v, %v, %v", includes, summary(release.Reports), release.Manifest.ToolNames(), release.PolicyPaths)
		}
	}
}

func TestALadderOfDiamondsIsRefused(t *testing.T) {
	files := map[string]string{"a.M": top + "include: [a0.R, b0.R]", "a50.R": "{}", "b50.R": "{}"}
	for i := range 50 {
		next := fmt.Sprintf("include: [a%d.R, b%[1]d.R]", i+1)
		files[fmt.Sprintf("a%d.R", i)], files[fmt.Sprintf("b%d.R", i)] = next, next
	}
	release := releaseAt(t, New(disk.FS), tree(t, files), "a.M")
	if got := summary(release.Reports); len(got) == 0 || len(got) > 2 || !strings.Contains(got[0], "too-large") || release.Decider() != nil {
		t.Error(got)
	}
}

func TestDigestsAndIDsCoverTheIncludedFiles(t *testing.T) {
	const permit = "permit (principal, action, resource);\n"
	release := releaseAt(t, New(disk.FS), tree(t, map[string]string{
		"a.M": top + "policy: [own.cedar]\ninclude: [s/s.R]", "own.cedar": permit,
		"s/s.R": "policy: s.cedar\ninclude: [t.R]", "s/t.R": "tools: { t: {} }", "s/s.cedar": forbid,
	}), "a.M")
	const document = `{"include":[{"include":[{"tools":{"t":{}}}],"policy":"s.cedar"}],"policy":["own.cedar"],"release":"r","version":"v"}`
	if got := release.Manifest.Digest(); got != jsonval.Digest([]byte(document)) {
		t.Errorf("the manifest digest is %s", got)
	}
	lines := jsonval.Digest([]byte(forbid)) + "\n" + jsonval.Digest([]byte(permit)) + "\n"
	if got := release.Policy.Digest(); got != jsonval.Digest([]byte(lines)) || got != release.SavedPolicyDigest() {
		t.Errorf("the policy digest is %s", got)
	}
	verdict := release.Decider().Decide(decision.Call{Tool: "t"}, decision.Circumstances{})
	if !slices.Equal(verdict.Policies, []string{"s.cedar:policy0"}) || filepath.Base(verdict.Grounds[0].File.Path) != "s.cedar" {
		t.Errorf("%+v", verdict)
	}
}

func TestARulesFileIsCompiledOnceAndAnEditCostsItsUsers(t *testing.T) {
	const rules = "rules:\n  m: { max: 1 }\n  n: { max: 2 }\n"
	const tools = top + "include: [../s.R]\ntools:\n  m: { args: { a: { use: m } } }\n  n: { args: { a: { use: n } } }\n"
	w, folder := New(disk.FS), tree(t, map[string]string{"a/a.M": tools, "b/b.M": tools, "s.R": rules})
	a, b := releaseAt(t, w, folder, "a/a.M").Manifest, releaseAt(t, w, folder, "b/b.M").Manifest
	if a.Included[0] != b.Included[0] || releaseAt(t, w, folder, "a/a.M").Manifest != a {
		t.Error("a file was compiled twice")
	}
	m, n := a.Tool("m"), a.Tool("n")
	w.SetBuffer(source.New(filepath.Join(folder, spelt("s.R")), strings.Replace(rules, "2", "3", 1)))
	if edited := releaseAt(t, w, folder, "a/a.M").Manifest; edited.Tool("m") != m || edited.Tool("n") == n {
		t.Errorf("m is kept: %t, n is kept: %t", edited.Tool("m") == m, edited.Tool("n") == n)
	}
}

func TestEditsAcrossFilesGiveWhatAFreshCheckDoes(t *testing.T) {
	folder := t.TempDir()
	names := []string{"a.M", "b.R", "c.R"}
	starts := []string{
		top + "include: [b.R, c.R]\nrules:\n  own: { items: { use: pair } }\ntools:\n  t:\n    args: { a: { use: own }, command: { use: ls }, p: { use: pair } }\n    approval: { when: p.n > 1 }\n",
		"include: [c.R]\nrules:\n  pair:\n    properties: { id: { use: id }, n: { max: 5 } }\ntools:\n  u:\n    args: { id: { use: id } }\n",
		"rules:\n  id: { pattern: 'a.b' }\n  ls: { pattern: 'ls .*' }\n  none: { min: 2, max: 1 }\n",
	}
	path := func(i int) string { return filepath.Join(folder, spelt(names[i])) }
	outcome := func(w *Workspace) string {
		release, _ := w.Release(path(0))
		text := fmt.Sprintf("%q", summary(release.Review()))
		for _, tool := range release.Manifest.Tools {
			text += fmt.Sprint(tool.File().Path, tool.Args.Key.Span(), manifest.SpellRule(tool.Args))
		}
		if !release.HasErrors() {
			text += release.Manifest.Digest()
		}
		w.Recovered(release) // as an editor does
		return text
	}
	proptest.Check(t, func(t *rapid.T) {
		edited, texts := New(disk.FS), make([]string, len(names))
		for i := range names {
			texts[i] = spelt(starts[i])
			edited.SetBuffer(source.New(path(i), texts[i]))
		}
		for range 6 {
			fresh := New(disk.FS)
			for i := range names {
				fresh.SetBuffer(source.New(path(i), texts[i]))
			}
			if got, want := outcome(edited), outcome(fresh); got != want {
				t.Fatalf("%q\n edited %s\n afresh %s", texts, got, want)
			}
			i := rapid.IntRange(0, len(names)-1).Draw(t, "file")
			texts[i] = yamlgen.Mistype(t, spelt(starts[i]))
			edited.SetBuffer(source.New(path(i), texts[i]))
		}
	})
}
