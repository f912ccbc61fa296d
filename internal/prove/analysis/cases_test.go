package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// A case starts with a tool's lines, or with a whole manifest; `@ NAME` starts another file beside it. Each «range» has a line
// `! CODE | part of the message | part of the fixed file`, whose last part is there if there is a fix. Nothing else may be found.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if paths == nil {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			t.Run(file.Name, func(t *testing.T) {
				check(t, string(file.Data), "\n")
				check(t, string(file.Data), "\r\n")
			})
		}
	}
}

const manifestName = "cloakpipe.manifest.yaml"

func readCase(text string) (names []string, texts map[string]string, wants [][]string) {
	names, texts = []string{manifestName}, map[string]string{}
	for line := range strings.Lines(text) {
		if want, is := strings.CutPrefix(line, "! "); is {
			wants = append(wants, marked.Want(want))
		} else if name, is := strings.CutPrefix(line, "@ "); is {
			names = append(names, strings.TrimSpace(name))
		} else {
			texts[names[len(names)-1]] += line
		}
	}
	if !strings.HasPrefix(strings.TrimPrefix(texts[manifestName], "«"), "release") {
		texts[manifestName] = "release: r\nversion: v\ntools:\n  t:\n    " + strings.ReplaceAll(strings.TrimSpace(texts[manifestName]), "\n", "\n    ") + "\n"
	}
	if texts["p.cedar"] != "" {
		texts[manifestName] += "policy: p.cedar\n"
	}
	return names, texts, wants
}

func check(t *testing.T, text, newline string) {
	names, texts, wants := readCase(text)
	folder, spans := t.TempDir(), []source.Span{}
	for _, name := range names {
		plain, marks := marked.Strip(strings.ReplaceAll(texts[name], "\n", newline))
		spans = append(spans, marks...)
		if name == toolset.LockName {
			plain = sample.Lock(plain)
		}
		if err := os.WriteFile(filepath.Join(folder, name), []byte(plain), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	review := func(buffers ...*source.File) (reports []diag.Report, count int) {
		w := workspace.New(disk.FS)
		for _, file := range buffers {
			w.SetBuffer(file)
		}
		reports, _ = w.Check(filepath.Join(folder, manifestName), workspace.Manifest)
		for _, report := range reports {
			count += len(report.Diagnostics)
		}
		return reports, count
	}
	reports, count := review()
	checkFixesOpenNothingUnseen(t, filepath.Join(folder, manifestName), reports)
	i := 0
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			fixed := ""
			if len(d.Fixes) > 0 {
				fixed = d.Fixes[0].Apply(report.File.Text)
			}
			if i >= len(wants) || i >= len(spans) || d.Span != spans[i] || string(d.Code) != wants[i][0] || !strings.Contains(d.Message, wants[i][1]) ||
				(fixed != "") != (len(wants[i]) > 2) || fixed != "" && !strings.Contains(fixed, wants[i][2]) {
				t.Fatalf("diagnostic %d is %s: %s\n%s\nfixed:\n%s", i+1, d.Code, d.Message, marked.Show(report.File.Text, d.Span), fixed)
			}
			i++
			if fixed != "" {
				if after, _ := review(source.New(report.File.Path, fixed)); diag.Count(diag.Error, after...) > diag.Count(diag.Error, reports...) {
					t.Fatalf("fix %d breaks the file:\n%s", i, fixed)
				}
				if err := formatted.CheckEdit(report.File, fixed); err != nil && filepath.Ext(report.File.Path) == ".yaml" {
					t.Error(err)
				}
			}
		}
	}
	if count != len(wants) || count != len(spans) {
		t.Fatalf("%d diagnostics for %d marks; wanted %q", count, len(spans), wants)
	}
}

// checkFixesOpenNothingUnseen holds every fix against `diff`: a safe one changes nothing, and one that allows more says so.
func checkFixesOpenNothingUnseen(t *testing.T, manifestPath string, reports []diag.Report) {
	compile := func(file *source.File) (change.Release, bool) {
		w := workspace.New(disk.FS)
		w.SetBuffer(file)
		release, err := w.Release(manifestPath)
		if err != nil {
			t.Fatal(err)
		}
		return change.Release{Manifest: release.Manifest, Policy: release.Policy}, !release.HasErrors()
	}
	before, isValid := compile(reports[0].File)
	if !isValid {
		return // no gate starts on it, so there is nothing to compare with
	}
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			for _, fix := range d.Fixes {
				after, isValid := compile(report.File.Edited(fix.Apply(report.File.Text)))
				if !isValid {
					t.Fatalf("%s: %q breaks the file", d.Code, fix.Title)
				}
				verdict := change.Verdict(change.Compare(before, after))
				isWider := verdict == change.Wider || verdict == change.Mixed
				if fix.IsSafe && verdict != change.Same || isWider && !strings.HasSuffix(fix.Title, diag.Widening) {
					t.Errorf("%s: %q (safe: %t) is %s", d.Code, fix.Title, fix.IsSafe, verdict)
				}
			}
		}
	}
}
