package workspace

import (
	"path/filepath"
	"slices"
	"strings"
)

// otherUsers finds more manifests that name a policy or include a rules file. It looks under the folder that holds both that file and
// the first of its users or, if it has none, under the parent of its folder.
func (w *Workspace) otherUsers(path string, users []*Release) (others []*Release) {
	folder := filepath.Join(filepath.Dir(path), "..")
	if len(users) > 0 {
		folder = commonFolder(filepath.Dir(users[0].Manifest.Report.File.Path), filepath.Dir(path))
	}
	if w.lookedAt[folder] == nil {
		w.lookedAt[folder] = w.usersUnder(folder)
	}
	isUser := map[string]bool{}
	for _, user := range users {
		isUser[w.identity(user.Manifest.Report.File.Path)] = true
	}
	for _, found := range w.lookedAt[folder][w.identity(path)] {
		if isUser[w.identity(found)] {
			continue
		}
		if other, err := w.Release(found); err == nil && (other.NamesPolicy(path) || other.Includes(path)) {
			others = append(others, other)
		}
	}
	return others
}

func commonFolder(folder, other string) string {
	way, _ := filepath.Rel(folder, other) // with none, the first folder will do
	for name := range strings.SplitSeq(way, string(filepath.Separator)) {
		if name == ".." {
			folder = filepath.Join(folder, name)
		}
	}
	return folder
}

// usersUnder lists the manifests under a folder by the identities of their policies and included files. It skips what cannot be read.
func (w *Workspace) usersUnder(folder string) map[string][]string {
	users, saved := map[string][]string{}, New(w.Saved())
	found, _ := scan(w.Saved(), folder, maxLookedAt)
	found = slices.DeleteFunc(found, func(file Found) bool { return file.Kind != Manifest })
	for _, file := range found {
		release, err := saved.Release(file.Path)
		if err != nil {
			continue
		}
		for _, named := range release.Reports[1:] {
			identity := w.identity(named.File.Path)
			users[identity] = append(users[identity], file.Path)
		}
		saved.Forget(file.Path)
	}
	return users
}

// The search for a file's other users stops after this many entries, since its folder may be a home or the root.
const maxLookedAt = 20_000
