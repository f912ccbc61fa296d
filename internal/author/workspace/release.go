package workspace

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Release is a manifest with the files that it includes and the policies that they name. A rules file by itself is one too, but decides no call.
type Release struct {
	Manifest *manifest.Manifest
	// PolicyPaths are all the strings that name a policy, those in included files first.
	PolicyPaths []PolicyPath
	// Policy has the policies of all those files, each file once. It is nil if there is none, or if one cannot be read.
	Policy *policy.Set
	// Reports are the errors of the manifest, then of each of Manifest.Included, and then of each policy file. Review adds the warnings.
	Reports []diag.Report
	// policyFiles are those that can be read, each once.
	policyFiles []*policy.Set
	contracts   []*manifest.Manifest
	workspace   *Workspace
}

// PolicyPath is a string that names a policy file.
type PolicyPath struct {
	Node *syntax.Node
	// Path is where it leads. Set is nil if that file cannot be read.
	Path string
	Set  *policy.Set
}

// Release compiles a manifest or a rules file, and all the files that it names. The error is from reading the first.
func (w *Workspace) Release(path string) (*Release, error) {
	m, err := w.compile(path)
	if err != nil {
		return nil, err
	}
	return w.releaseOf(m), nil
}

// Recovered is the release with its manifest compiled from the recovered tree. It is for an editor, and never for a verdict.
func (w *Workspace) Recovered(release *Release) *Release {
	if recovered := release.Manifest.Recovered(); recovered != release.Manifest {
		return w.releaseOf(recovered)
	}
	return release
}

func (w *Workspace) releaseOf(m *manifest.Manifest) *Release {
	r := &Release{Manifest: m, workspace: w}
	for _, file := range m.Included {
		r.Reports = append(r.Reports, r.followPaths(file))
	}
	r.Reports = slices.Insert(r.Reports, 0, r.followPaths(m))
	r.policyFiles = w.distinctPolicies(r.PolicyPaths)
	for _, file := range r.policyFiles {
		r.Reports = append(r.Reports, file.Report)
	}
	if !slices.ContainsFunc(r.PolicyPaths, func(named PolicyPath) bool { return named.Set == nil }) {
		r.Policy = policy.Join(r.policyFiles)
		r.checkMarks()
	}
	return r
}

// checkMarks adds the errors that take both the manifest and its policies to find.
func (r *Release) checkMarks() {
	if r.Policy.HasErrors() {
		return
	}
	if found := r.Manifest.UnknownMarks(r.Policy.Marks()); found != nil {
		r.Reports[0] = diag.NewReport(r.Reports[0].File, slices.Concat(r.Reports[0].Diagnostics, found))
	}
}

// followPaths reads the policies that one file names. It gives that file's report, with an error for each path that leads nowhere.
func (r *Release) followPaths(file *manifest.Manifest) diag.Report {
	w, own := r.workspace, file.Report.File.Path
	found := w.includeErrors(file)
	for _, n := range file.Policies {
		named, err := PolicyPath{Node: n, Path: w.Beside(own, n.Text)}, errSelf
		if named.Path != own {
			named.Set, err = w.Policy(named.Path)
		}
		if err != nil {
			found = append(found, w.unreadablePath(policyPaths, n, err))
		}
		r.PolicyPaths = append(r.PolicyPaths, named)
	}
	if found == nil {
		return file.Report
	}
	return diag.NewReport(file.Report.File, slices.Concat(file.Report.Diagnostics, found))
}

func (w *Workspace) distinctPolicies(paths []PolicyPath) (sets []*policy.Set) {
	isListed := map[string]bool{}
	for _, named := range paths {
		identity := named.Path
		if len(paths) > 1 {
			identity = w.identity(named.Path)
		}
		if named.Set != nil && !isListed[identity] {
			isListed[identity] = true
			sets = append(sets, named.Set)
		}
	}
	return sets
}

// NamesPolicy reports whether the manifest or an included file names a policy file, by any spelling of its path.
func (r *Release) NamesPolicy(path string) bool {
	paths := make([]string, len(r.PolicyPaths))
	for i, named := range r.PolicyPaths {
		paths[i] = named.Path
	}
	return r.workspace.isAmong(path, paths)
}

// Releases compiles every known or open manifest that can be read, in the order of their paths.
func (w *Workspace) Releases() (releases []*Release) {
	for _, path := range w.paths(Manifest) {
		if release, err := w.Release(path); err == nil {
			releases = append(releases, release)
		}
	}
	return releases
}

// ReleasesOf are the known or open manifests that name a policy.
func (w *Workspace) ReleasesOf(policyPath string) []*Release {
	return slices.DeleteFunc(w.Releases(), func(release *Release) bool { return !release.NamesPolicy(policyPath) })
}

// HasErrors reports whether a gate would refuse to start.
func (r *Release) HasErrors() bool { return diag.Count(diag.Error, r.Reports...) > 0 }

// Decider is nil if the release has an error.
func (r *Release) Decider() *decision.Decider {
	if r.HasErrors() {
		return nil
	}
	return decision.New(r.Manifest, r.Policy)
}
