package workspace

import (
	"path/filepath"
	"slices"
	"strings"
)

// otherUsers finds more manifests that name the same policy, under the folder that holds both the policy and the first manifest.
func (w *Workspace) otherUsers(users []*Release) (others []*Release) {
	folder, policyFile := filepath.Dir(users[0].Manifest.Report.File.Path), w.identity(users[0].PolicyPath)
	way, _ := filepath.Rel(folder, filepath.Dir(users[0].PolicyPath)) // with none, the manifest's own folder will do
	for name := range strings.SplitSeq(way, string(filepath.Separator)) {
		if name == ".." {
			folder = filepath.Join(folder, name)
		}
	}
	if w.lookedAt[folder] == nil {
		w.lookedAt[folder] = w.usersUnder(folder)
	}
	isUser := map[string]bool{}
	for _, user := range users {
		isUser[w.identity(user.Manifest.Report.File.Path)] = true
	}
	for _, path := range w.lookedAt[folder][policyFile] {
		if isUser[w.identity(path)] {
			continue
		}
		if other, err := w.Release(path); err == nil && other.Policy != nil && w.identity(other.PolicyPath) == policyFile {
			others = append(others, other)
		}
	}
	return others
}

// usersUnder lists the manifests under a folder by their policies. It skips what cannot be read.
func (w *Workspace) usersUnder(folder string) map[string][]string {
	users := map[string][]string{}
	found, _ := scan(w.Saved(), folder, maxLookedAt)
	found = slices.DeleteFunc(found, func(file Found) bool { return file.Kind != Manifest })
	for _, file := range found {
		if release, err := New(w.Saved()).Release(file.Path); err == nil && release.Policy != nil {
			users[w.identity(release.PolicyPath)] = append(users[w.identity(release.PolicyPath)], file.Path)
		}
	}
	return users
}

// The search for a policy's other users stops after this many entries, since its folder may be a home or the root.
const maxLookedAt = 20_000

// identity is the same for every spelling of a path.
func (w *Workspace) identity(path string) string { return w.Saved().Canonical(path) }
