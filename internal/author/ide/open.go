package ide

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// Open gives nil for a file that is none of ours, or cannot be read.
func Open(w *workspace.Workspace, path string) Document {
	// A manifest may name a file of any name as its policy.
	kind := cmp.Or(w.Kind(path), workspace.Policy)
	if open, has := specialized[kind]; has {
		return open(w, path)
	}
	reports, err := w.Check(path, kind)
	if err != nil {
		return nil
	}
	return newPlainDocument(reports[0], kind.Registration().Format)
}

// specialized has the kinds of file that offer more than a plainDocument does.
var specialized = map[workspace.Kind]func(w *workspace.Workspace, path string) Document{
	workspace.Manifest: openManifest,
	workspace.Rules:    openManifest,
	workspace.Policy:   openPolicy,
	workspace.Plugin:   openPlugin,
	workspace.Tests:    openTests,
}

func openManifest(w *workspace.Workspace, path string) Document {
	release, err := w.Release(path)
	if err != nil {
		return nil
	}
	if release.Manifest.Recovered().IsLegacy() {
		return newLegacyDocument(release.Manifest, w.ReviewManifest(release))
	}
	return newGateManifest(w, release)
}

func openTests(w *workspace.Workspace, path string) Document {
	run, err := w.Run(path)
	if err != nil {
		return nil
	}
	return newTestsFile(w, run)
}

func openPlugin(w *workspace.Workspace, path string) Document {
	m, err := w.Plugin(path)
	if err != nil {
		return nil
	}
	return newPluginDocument(m)
}

func openPolicy(w *workspace.Workspace, path string) Document {
	releases := releasesNaming(w, path, recoveredReleases(w))
	if w.Kind(path) != workspace.Policy && len(releases) == 0 {
		return nil
	}
	set, err := w.Policy(path)
	if err != nil {
		return nil
	}
	return &policyFile{workspace: w, set: set, releases: releases}
}

// recoveredReleases are the manifests, and then the rules files.
func recoveredReleases(w *workspace.Workspace) []*workspace.Release {
	releases := w.ReleasesAndRulesFiles()
	for i, release := range releases {
		releases[i] = w.Recovered(release)
	}
	return releases
}

// releasesNaming picks the releases that name a policy, by any path.
func releasesNaming(w *workspace.Workspace, policyPath string, among []*workspace.Release) []*workspace.Release {
	policy, err := w.Saved().Stat(policyPath)
	isSame := func(named workspace.PolicyPath) bool {
		other, _ := w.Saved().Stat(named.Path) // it is nil after an error, and so not the same
		return named.Path == policyPath || err == nil && policy.Same(other)
	}
	return slices.DeleteFunc(slices.Clone(among), func(release *workspace.Release) bool { return !slices.ContainsFunc(release.PolicyPaths, isSame) })
}
