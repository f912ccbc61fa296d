package workspace

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func runUnguarded(work func()) { work() }

func never() bool { return false }

func noteReport(shown map[string]string, path string, report diag.Report) {
	delete(shown, path)
	for _, d := range report.Diagnostics {
		shown[path] += fmt.Sprint(d.Code, d.Span)
	}
}

func TestASurveyAlwaysAgreesWithAFreshCheck(t *testing.T) {
	const head, permit = "release: r\nversion: v\n", `permit (principal, action == Action::"t", resource);`
	manifests := []string{
		head + "x: 1\n", head + "policy: ../p.txt\ntools: { t: {} }\n", head + "policy: ../p.txt\ntools: { u: {} }\n",
		head + "policy: q.cedar\n", head + "include: [../r.cloakpipe.rules.yaml]\ntools: { t: { args: { a: { use: id } } } }\n",
	}
	versions := []struct {
		name  string
		texts []string
	}{
		{"a/cloakpipe.manifest.yaml", manifests}, {"b/cloakpipe.manifest.yaml", manifests},
		{"a/other.yaml", []string{"x: 1\n", "# cloakpipe: manifest\n"}},
		{"a/cloakpipe.tests.yaml", []string{"tests: [{ name: n, tool: t, expect: allow }]\n", "manifest: ../b/cloakpipe.manifest.yaml\ntests: []\n"}},
		{"a/cloakpipe.tools.lock", []string{"{,}"}},
		{"r.cloakpipe.rules.yaml", []string{"rules: { id: { max: 1 } }\n", "rules: { key: { max: 1 } }\npolicy: p.txt\n"}},
		{"p.txt", []string{permit, "permit"}}, {"a/q.cedar", []string{permit, "permit"}},
	}
	proptest.Check(t, func(r *rapid.T) {
		root := t.TempDir()
		survey, shown := NewSurvey(disk.FS, runUnguarded), map[string]string{}
		for step := range 8 {
			file := rapid.SampledFrom(versions).Draw(r, "file")
			path := filepath.Join(root, file.name)
			switch rapid.IntRange(0, 9).Draw(r, "change") {
			case 8:
				_ = os.Remove(path)
			case 9:
				_ = os.RemoveAll(filepath.Join(root, "a"))
			default:
				// Each version has another size, since the clock may not have moved.
				put(t, path, rapid.SampledFrom(file.texts).Draw(r, "text")+strings.Repeat("\n", 200*step))
			}
			survey.watcher.unsettleAll()
			survey.Poll()
			var changed []string
			for _, file := range survey.Changes([]string{root}, nil) {
				changed = append(changed, file.Path)
			}
			survey.Queue(changed, EditorState{})
			for path, report := range survey.Check(never) {
				noteReport(shown, path, report)
			}
			found, _ := Scan(disk.FS, root)
			reports, err := New(disk.FS).CheckAll(found)
			want := map[string]string{}
			for _, report := range reports {
				noteReport(want, report.File.Path, report)
			}
			if err != nil || !maps.Equal(shown, want) {
				r.Fatalf("step %d: %v\ngot  %v\nwant %v", step, err, shown, want)
			}
		}
	})
}

// unsettleAll stands for the time between two polls, in which the file system's clock moves on.
func (w *watcher) unsettleAll() {
	for _, entry := range w.seen {
		entry.isUnsettled = entry.isFolder
	}
}

type countingFS struct {
	files.FS
	reads, stats int
}

func (c *countingFS) Read(path string, limit int64) (*source.File, error) {
	c.reads++
	return c.FS.Read(path, limit)
}

func (c *countingFS) Stat(path string) (files.Info, error) {
	c.stats++
	return c.FS.Stat(path)
}

func TestASurveysWorkDoesNotGrowWithWhatIsUnrelated(t *testing.T) {
	root, counted := t.TempDir(), &countingFS{FS: disk.FS}
	var paths []string
	for i := range 20 {
		paths = append(paths, filepath.Join(root, strconv.Itoa(i)+".cloakpipe.yaml"))
		put(t, paths[i], "x: 1\n")
	}
	for i := range maxBacklogPerPoll + 500 {
		put(t, filepath.Join(root, strconv.Itoa(i)+".json"), "")
	}
	survey := NewSurvey(counted, runUnguarded)
	survey.Changes([]string{root}, nil)
	survey.Queue(paths, EditorState{})
	survey.Check(never)
	counted.reads, counted.stats = 0, 0
	survey.Poll()
	if counted.reads > 0 || counted.stats > maxBacklogPerPoll+len(paths)+1 {
		t.Errorf("a poll read %d files, and looked at %d", counted.reads, counted.stats)
	}
	survey.Queue(paths[:1], EditorState{})
	if reports := survey.Check(never); len(reports) != 1 || counted.reads > 2 {
		t.Errorf("a change to one file gave %d reports, from %d reads", len(reports), counted.reads)
	}
}

func TestACappedReportKeepsItsErrors(t *testing.T) {
	report := diag.Report{Diagnostics: slices.Repeat([]diag.Diagnostic{{Severity: diag.Warning}}, maxSurveyed)}
	report.Diagnostics = append(report.Diagnostics, diag.Diagnostic{Severity: diag.Error, Span: source.At(1)})
	if got := capped(report); len(got.Diagnostics) != maxSurveyed || diag.Count(diag.Error, got) != 1 {
		t.Errorf("%d diagnostics are left, with %d errors", len(got.Diagnostics), diag.Count(diag.Error, got))
	}
}
