package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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

// identity is the same for every spelling of a path.
func identity(path string) string {
	absolute := path
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd() // it fails only without a current folder, and the file was read
		// Not joined, which would take `..` from a current folder that was reached through a link.
		absolute = here + string(filepath.Separator) + path
	}
	if actual, err := filepath.EvalSymlinks(absolute); err == nil {
		return actual
	}
	return filepath.Clean(absolute)
}
