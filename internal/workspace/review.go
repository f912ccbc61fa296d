package workspace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/policy"
)

// Check gives all the diagnostics of a file of the given kind, and then those of the files that it names.
func (w *Workspace) Check(path string, kind Kind) ([]diag.Report, error) {
	switch kind {
	case Manifest:
		release, err := w.Release(path)
		if err != nil {
			return nil, err
		}
		return release.Review(), nil
	case Policy:
		set, err := w.Policy(path)
		if err != nil {
			return nil, err
		}
		return []diag.Report{w.reviewPolicy(set, w.ReleasesOf(path))}, nil
	case Plugin:
		m, err := w.Plugin(path)
		if err != nil {
			return nil, err
		}
		return []diag.Report{ReviewPlugin(m)}, nil
	case Tests:
		run, err := w.Run(path)
		if err != nil {
			return nil, err
		}
		if run.Release == nil {
			return []diag.Report{run.Report}, nil
		}
		return append([]diag.Report{run.Report}, run.Release.Review()...), nil
	case Other:
	}
	return nil, nil
}

// Review is a release's Reports with the warnings. The gate's verdicts need none of them.
func (r *Release) Review() []diag.Report {
	w := r.workspace
	reports := slices.Concat([]diag.Report{w.ReviewManifest(r)}, r.Reports[1:])
	for i, contract := range r.contracts {
		reports[len(reports)-len(r.contracts)+i] = analysis.Commented{File: contract.Report.File, Root: contract.Root}.Filter(contract.Report.Diagnostics)
	}
	if r.Policy != nil {
		users := w.ReleasesOf(r.PolicyPath)
		if !slices.ContainsFunc(users, func(user *Release) bool { return user.Manifest == r.Manifest }) {
			users = append(users, r)
		}
		reports[1] = w.reviewPolicy(r.Policy, users)
	}
	return reports
}

// ReviewManifest is the first of Review's reports.
func (w *Workspace) ReviewManifest(release *Release) diag.Report {
	m, path := release.Manifest, release.Manifest.Report.File.Path
	found := slices.Clone(release.Reports[0].Diagnostics)
	found = append(found, w.entry(path).analyzer.Warnings(m, release.Policy, w.surroundings(path))...)
	return analysis.Commented{File: m.Report.File, Root: m.Root}.Filter(found)
}

// ReviewPlugin is a plugin manifest's report without the warnings that its comments silence.
func ReviewPlugin(m *plugin.Manifest) diag.Report {
	return analysis.Commented{File: m.Report.File, Root: m.Root}.Filter(slices.Clone(m.Report.Diagnostics))
}

func (w *Workspace) reviewPolicy(set *policy.Set, users []*Release) diag.Report {
	if len(users) == 0 {
		return set.Report
	}
	warnings := func() []diag.Diagnostic {
		manifests := make([]*manifest.Manifest, len(users))
		for i, user := range users {
			manifests[i] = user.Manifest
		}
		return analysis.PolicyWarnings(set, manifests)
	}
	found := warnings()
	// What looks unknown may be another manifest's, which shares the policy and was not asked about.
	if len(found) > 0 {
		if others := w.otherUsers(users); others != nil {
			users = slices.Concat(users, others)
			found = warnings()
		}
	}
	return analysis.Commented{File: set.Report.File}.Filter(append(found, set.Report.Diagnostics...))
}

// otherUsers of the same policy are sought under the folder that holds both it and the first manifest.
func (w *Workspace) otherUsers(users []*Release) (others []*Release) {
	folder, policyFile := filepath.Dir(users[0].Manifest.Report.File.Path), identity(users[0].PolicyPath)
	way, _ := filepath.Rel(folder, filepath.Dir(users[0].PolicyPath)) // with none, the manifest's own folder will do
	for name := range strings.SplitSeq(way, string(filepath.Separator)) {
		if name == ".." {
			folder = filepath.Join(folder, name)
		}
	}
	if w.lookedAt[folder] == nil {
		w.lookedAt[folder] = usersUnder(folder)
	}
	isUser := map[string]bool{}
	for _, user := range users {
		isUser[identity(user.Manifest.Report.File.Path)] = true
	}
	for _, path := range w.lookedAt[folder][policyFile] {
		if isUser[identity(path)] {
			continue
		}
		if other, err := w.Release(path); err == nil && other.Policy != nil && identity(other.PolicyPath) == policyFile {
			others = append(others, other)
		}
	}
	return others
}

// usersUnder lists the manifests under a folder by their policies. What cannot be read shares none.
func usersUnder(folder string) map[string][]string {
	users := map[string][]string{}
	found, _ := scan(folder, maxLookedAt)
	found = slices.DeleteFunc(found, func(file Found) bool { return file.Kind != Manifest })
	for _, file := range found {
		if release, err := New().Release(file.Path); err == nil && release.Policy != nil {
			users[identity(release.PolicyPath)] = append(users[identity(release.PolicyPath)], file.Path)
		}
	}
	return users
}

// That folder may be a home, or the root.
const maxLookedAt = 20_000

// CheckAll reports each file once, however many paths and manifests lead to it. It takes time in proportion to their number.
func (w *Workspace) CheckAll(files []Found) ([]diag.Report, error) {
	reports, users := map[string]diag.Report{}, map[string][]*Release{}
	reviewed := map[string]bool{}
	review := func(release *Release) {
		if key := identity(release.Manifest.Report.File.Path); !reviewed[key] {
			if reviewed[key], reports[key] = true, w.ReviewManifest(release); release.Policy != nil {
				users[identity(release.PolicyPath)] = append(users[identity(release.PolicyPath)], release)
			}
		}
	}
	for _, file := range files {
		var report diag.Report
		var err error
		switch file.Kind {
		case Manifest:
			var release *Release
			if release, err = w.Release(file.Path); err == nil {
				review(release)
				w.dropTree(file.Path)
				continue
			}
		case Tests:
			var run *Run
			if run, err = w.Run(file.Path); err == nil {
				if report = run.Report; run.Release != nil {
					review(run.Release)
				}
			}
		case Policy:
			var set *policy.Set
			if set, err = w.Policy(file.Path); err == nil {
				report = set.Report
			}
		default:
			var m *plugin.Manifest
			if m, err = w.Plugin(file.Path); err == nil {
				report = ReviewPlugin(m)
			}
		}
		if err != nil {
			return nil, Unreadable(file.Path, err)
		}
		reports[identity(file.Path)] = report
	}
	for _, key := range slices.Sorted(maps.Keys(users)) {
		reports[key] = w.reviewPolicy(users[key][0].Policy, users[key])
	}
	return slices.Collect(maps.Values(reports)), nil
}

// dropTree keeps a file's text and lets go of the rest, which is far larger.
func (w *Workspace) dropTree(path string) {
	e := w.entry(path)
	w.files[path] = &entry{file: e.file, onDisk: e.onDisk}
}

// identity is the same for every spelling of a path.
func identity(path string) string {
	absolute, _ := filepath.Abs(path) // it fails only without a current folder, and the file was read
	if actual, err := filepath.EvalSymlinks(absolute); err == nil {
		return actual
	}
	return absolute
}
