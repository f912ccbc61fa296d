package ide

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/cover"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const defaultTestsName = "cloakpipe.tests.yaml"

// TestsTarget is the file that gets a manifest's new tests.
type TestsTarget struct {
	Manifest, Path string
	IsNew          bool
}

// TestsTargetOf is cheap. For a rules file it takes the first manifest that includes it. It is false if there is none, or no name is free.
func TestsTargetOf(w *workspace.Workspace, path string) (target TestsTarget, has bool) {
	manifests := manifestPaths(w, path)
	if len(manifests) == 0 {
		return target, false
	}
	target.Manifest = manifests[0]
	names := []string{defaultTestsName}
	if base := filepath.Base(target.Manifest); base != suite.DefaultManifest {
		stem, _, _ := strings.Cut(base, ".")
		names = []string{stem + "." + defaultTestsName}
		if stem == "cloakpipe" {
			names = []string{defaultTestsName}
		}
	}
	names = append(names, "more."+defaultTestsName)
	existing := w.TestsOf(target.Manifest)
	for _, name := range names {
		target.Path = w.Beside(target.Manifest, name)
		if slices.Contains(existing, target.Path) {
			return target, true
		}
		if _, err := w.Suite(target.Path); len(existing) == 0 && err != nil && files.IsMissing(w.Saved(), target.Path) {
			target.IsNew = true
			return target, true
		}
		// The manifest's own file may be empty, or too new for the workspace to know.
		if s, err := w.Suite(target.Path); err == nil && len(existing) == 0 && (s.Manifest == "" || w.Beside(target.Path, s.Manifest) == target.Manifest) {
			return target, true
		}
	}
	if len(existing) == 0 {
		return target, false
	}
	target.Path = existing[0]
	return target, true
}

// AddTests writes the tests that a tool lacks. Its errors hold no user's text but for a test's failure.
func AddTests(w *workspace.Workspace, target TestsTarget, name string) (FileEdit, cover.Written, error) {
	release, err := w.Release(target.Manifest)
	if err != nil || release.HasErrors() || release.Manifest.IsLegacy() {
		return FileEdit{}, cover.Written{}, errors.New("no test can run while the manifest or its policy has errors")
	}
	request := cover.Request{
		Manifest: release.Manifest, Policy: release.Policy, Tool: release.Manifest.Tool(name), Sample: w.TaskSample(target.Manifest),
		File: source.New(target.Path, ""), ManifestPath: "./" + filepath.Base(target.Manifest),
	}
	if request.Tool == nil {
		return FileEdit{}, cover.Written{}, errors.New("the manifest has no such tool")
	}
	if s, err := w.Suite(target.Path); err == nil {
		request.File = s.Report.File
	} else if !target.IsNew {
		return FileEdit{}, cover.Written{}, errors.New("the file of tests cannot be read: " + files.WhyUnreadable(err))
	}
	paths := append(w.TestsOf(target.Manifest), target.Path)
	slices.Sort(paths)
	request.Existing = resultsIn(w, slices.Compact(paths))
	written, err := cover.Write(request)
	return FileEdit{File: request.File, Edits: []diag.Edit{written.Edit}, IsNew: target.IsNew}, written, err
}

func resultsIn(w *workspace.Workspace, paths []string) (results []suite.Result) {
	for _, run := range runsOf(w, paths) {
		results = append(results, run.Results...)
	}
	return results
}

// Gaps says what no test covers in a manifest, a rules file or a policy. It is not known while a file that it rests on has an error.
func Gaps(w *workspace.Workspace, file *source.File) (gaps diag.Report, isKnown bool) {
	var paths []string
	switch w.Kind(file.Path) {
	case workspace.Manifest, workspace.Rules:
		paths = manifestPaths(w, file.Path)
	case workspace.Policy, workspace.Other:
		for _, release := range w.ReleasesOf(file.Path) {
			paths = append(paths, release.Manifest.Report.File.Path)
		}
	default:
	}
	gaps.File = file
	isListed := map[source.Span]bool{}
	for _, path := range paths {
		release, err := w.Release(path)
		hasError := func(tests string) bool {
			s, err := w.Suite(tests)
			return err != nil || diag.Count(diag.Error, s.Report) > 0
		}
		if err != nil || release.HasErrors() || slices.ContainsFunc(w.TestsOf(path), hasError) {
			return gaps, false
		}
		found, _ := suite.Coverage(release.Manifest, release.Policy, resultsIn(w, w.TestsOf(path)))
		for _, gap := range found {
			if gap.File.Path == file.Path && !isListed[gap.Span] && !release.Manifest.IsLegacy() {
				message := gap.Kind + " " + diag.Printable(gap.Name) + ": no test " + gap.Lacks
				gaps.Diagnostics = append(gaps.Diagnostics, diag.Diagnostic{Severity: diag.Info, Span: gap.Span, Message: message})
				isListed[gap.Span] = true
			}
		}
	}
	return gaps, true
}
