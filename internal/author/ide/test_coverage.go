package ide

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// TestCoverage is what some tests decide. chosen has their IDs, by the path of their file.
// A rule or a policy that several manifests share is listed once, with the branches that any of them takes.
func TestCoverage(w *workspace.Workspace, chosen map[string][]string) (subjects []suite.Subject) {
	releases, results := map[string]*workspace.Release{}, map[string][]suite.Result{}
	for path, ids := range chosen {
		list, err := ListTests(w, path)
		if err != nil || list.run.Release == nil || list.run.Release.HasErrors() {
			continue
		}
		manifestPath := list.run.Release.Manifest.Report.File.Path
		releases[manifestPath] = list.run.Release
		for _, c := range list.Cases {
			if c.HasRun && !c.isClaim && slices.Contains(ids, c.ID) {
				results[manifestPath] = append(results[manifestPath], *c.result)
			}
		}
	}
	type place struct {
		path string
		span source.Span
	}
	indexes := map[place]int{}
	for _, path := range slices.Sorted(maps.Keys(releases)) {
		for _, subject := range suite.Subjects(releases[path].Manifest, releases[path].Policy, results[path]) {
			at := place{subject.File.Path, subject.Span}
			index, isListed := indexes[at]
			if !isListed {
				indexes[at], subjects = len(subjects), append(subjects, subject)
				continue
			}
			for i, branch := range subjects[index].Branches {
				subjects[index].Branches[i].IsTaken = branch.IsTaken || slices.Contains(subject.Branches, suite.Branch{Does: branch.Does, IsTaken: true})
			}
		}
	}
	return subjects
}
