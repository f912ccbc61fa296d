package workspace

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Checked is what compiling one file has shown. The warnings that depend on several files are added later.
type Checked struct {
	// Report is the file's own. It is nil for a manifest, whose report is the first of its release.
	Report *diag.Report
	// Release, if set, is the manifest that the file is or names. It is checked with the file.
	Release *Release
	// policy is set for a policy, whose warnings depend on the manifests that name it.
	policy *policy.Set
}

func (w *Workspace) checkManifest(path string) (Checked, error) {
	release, err := w.Release(path)
	return Checked{Release: release}, err
}

func (w *Workspace) checkPolicy(path string) (Checked, error) {
	set, err := w.Policy(path)
	if err != nil {
		return Checked{}, err
	}
	return Checked{Report: &set.Report, policy: set}, nil
}

func (w *Workspace) checkPlugin(path string) (Checked, error) {
	m, err := w.Plugin(path)
	if err != nil {
		return Checked{}, err
	}
	return Checked{Report: new(ReviewPlugin(m))}, nil
}

func (w *Workspace) checkTests(path string) (Checked, error) {
	run, err := w.Run(path)
	if err != nil {
		return Checked{}, err
	}
	return Checked{Report: &run.Report, Release: run.Release}, nil
}

// Check gives all the diagnostics of a file of the given kind, and then those of the files that it names.
func (w *Workspace) Check(path string, kind Kind) (reports []diag.Report, err error) {
	if kind == Other {
		return nil, nil
	}
	checked, err := kind.Registration().Check(w, path)
	switch {
	case err != nil:
		return nil, err
	case checked.policy != nil:
		reports = append(reports, w.reviewPolicy(checked.policy, w.ReleasesOf(path)))
	case checked.Report != nil:
		reports = append(reports, *checked.Report)
	}
	if checked.Release != nil {
		reports = append(reports, checked.Release.Review()...)
	}
	return reports, nil
}

// CheckAll reports each file once, however many paths and manifests lead to it. It takes time in proportion to their number.
func (w *Workspace) CheckAll(found []Found) ([]diag.Report, error) {
	reports := map[string]diag.Report{}
	isReviewed := map[string]bool{}
	policyUsers := map[string][]*Release{}
	review := func(release *Release) {
		key := w.identity(release.Manifest.Report.File.Path)
		if isReviewed[key] {
			return
		}
		isReviewed[key] = true
		reports[key] = w.ReviewManifest(release)
		if release.Policy != nil {
			policyKey := w.identity(release.PolicyPath)
			policyUsers[policyKey] = append(policyUsers[policyKey], release)
		}
	}
	for _, file := range found {
		checked, err := file.Kind.Registration().Check(w, file.Path)
		if err != nil {
			return nil, files.Unreadable(file.Path, err)
		}
		if checked.Release != nil {
			review(checked.Release)
		}
		if checked.Report != nil {
			reports[w.identity(file.Path)] = *checked.Report
		} else {
			w.dropTree(file.Path)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(policyUsers)) {
		reports[key] = w.reviewPolicy(policyUsers[key][0].Policy, policyUsers[key])
	}
	return slices.Collect(maps.Values(reports)), nil
}

// dropTree frees what a file was compiled to, which is far larger than its text.
func (w *Workspace) dropTree(path string) {
	e := w.entry(path)
	w.entries[path] = &entry{file: e.file, info: e.info}
}
