package gitrev

import (
	"path"
	"strings"
)

// The most links that one path may lead through, as in git.
const maxLinks = 40

// link is the object that holds a link's target.
type link struct {
	in *repository
	id string
}

// list adds the links and the submodules of the repository at a folder.
func (r *Revision) list(in *repository, folder string) {
	listed, _ := in.git("ls-tree", "-r", "-z", "--full-tree", in.tree) // without a list, each path stands for itself
	for entry := range strings.SplitSeq(listed, "\x00") {
		description, name, _ := strings.Cut(entry, "\t")
		if id, isLink := strings.CutPrefix(description, "120000 blob "); isLink {
			r.links[path.Join(folder, name)] = link{in: in, id: id}
		} else if commit, isSubmodule := strings.CutPrefix(description, "160000 commit "); isSubmodule {
			r.submodules[path.Join(folder, name)] = &submodule{commit: commit}
		}
	}
}

// withoutLinks takes and gives a path from the top of the repository. It opens the submodules on the way.
func (r *Revision) withoutLinks(inTree string) string {
	if r.links == nil {
		r.links, r.submodules = map[string]link{}, map[string]*submodule{}
		r.list(r.top, "")
	}
	resolved, rest := "", strings.Split(inTree, "/")
	for followed := 0; len(rest) > 0; {
		r.openSubmodule(resolved)
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		found, isLink := r.links[next]
		if !isLink || followed == maxLinks {
			resolved = next
			continue
		}
		target, err := found.in.git("cat-file", "blob", found.id)
		if err != nil || path.IsAbs(target) {
			return inTree
		}
		rest = append(strings.Split(target, "/"), rest...)
		followed++
	}
	return resolved
}
