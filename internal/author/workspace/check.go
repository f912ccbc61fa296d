package workspace

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Checked is what compiling one file has shown. The warnings that depend on several files are added later.
type Checked struct {
	// Report is the file's own. It is nil for a manifest or a rules file, whose report is the first of its release.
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
	all := &batch{workspace: w, reports: map[string]diag.Report{}, rules: map[string]*rulesReview{}, policies: map[string]*policyUsers{}}
	// A cycle is reported where it closes, which depends on where it is entered. The way in from a manifest comes first.
	isRules := func(file Found) bool { return file.Kind == Rules }
	rulesFiles := slices.DeleteFunc(slices.Clone(found), func(file Found) bool { return !isRules(file) })
	for _, file := range slices.Concat(slices.DeleteFunc(slices.Clone(found), isRules), rulesFiles) {
		if err := all.check(file); err != nil {
			return nil, files.Unreadable(file.Path, err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(all.rules)) {
		all.reports[key] = all.rules[key].report()
	}
	for _, key := range slices.Sorted(maps.Keys(all.policies)) {
		all.reports[key] = w.reviewPolicy(all.policies[key].set, all.policies[key].users)
	}
	return slices.Collect(maps.Values(all.reports)), nil
}

// batch is the work of CheckAll. Its maps are by the files' identities. Rules files and policies are reported last, when all their users are known.
type batch struct {
	workspace *Workspace
	reports   map[string]diag.Report
	rules     map[string]*rulesReview
	policies  map[string]*policyUsers
}

type policyUsers struct {
	set   *policy.Set
	users []*Release
}

func (b *batch) check(file Found) error {
	w := b.workspace
	if file.Kind == Rules && b.rules[w.identity(file.Path)] != nil {
		return nil
	}
	checked, err := file.Kind.Registration().Check(w, file.Path)
	if err != nil {
		return err
	}
	if checked.Release != nil {
		b.add(checked.Release)
	}
	if checked.Report != nil {
		b.reports[w.identity(file.Path)] = *checked.Report
	} else if file.Kind != Rules {
		w.dropTree(file.Path)
	}
	return nil
}

func (b *batch) add(release *Release) {
	w, m := b.workspace, release.Manifest
	key := w.identity(m.Report.File.Path)
	if _, isReviewed := b.reports[key]; isReviewed {
		return
	}
	var included []*rulesReview
	for i, file := range m.Included {
		included = append(included, b.rulesReview(file, release.Reports[1+i]))
	}
	var policies []*policyUsers
	for _, set := range release.policyFiles {
		policyKey := w.identity(set.Report.File.Path)
		b.policies[policyKey] = cmp.Or(b.policies[policyKey], &policyUsers{set: set})
		policies = append(policies, b.policies[policyKey])
	}
	if m.IsRulesFile() {
		b.rulesReview(m, release.Reports[0])
		return
	}
	warnings := w.warnings(release)
	b.reports[key] = w.reviewManifest(release, warnings)
	for _, review := range included {
		review.add(release, warnings)
	}
	for _, each := range policies {
		each.users = append(each.users, release)
	}
}

func (b *batch) rulesReview(file *manifest.Manifest, errors diag.Report) *rulesReview {
	key := b.workspace.identity(errors.File.Path)
	if b.rules[key] == nil {
		b.rules[key] = b.workspace.newRulesReview(file, errors)
	}
	return b.rules[key]
}

// dropTree frees what a file was compiled to, which is far larger than its text.
func (w *Workspace) dropTree(path string) {
	e := w.entry(path)
	w.entries[path] = &entry{file: e.file, info: e.info}
}
