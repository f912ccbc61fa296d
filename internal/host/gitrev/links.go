package gitrev

import (
	"path"
	"strings"
)

// The most links that one path may lead through, as in git.
const maxLinks = 40

// listLinks gives the object of each link in a tree, by its path from the top of the repository.
func listLinks(tree string) map[string]string {
	listed, _ := git("ls-tree", "-r", "-z", "--full-tree", tree) // without a list, each path stands for itself
	links := map[string]string{}
	for entry := range strings.SplitSeq(listed, "\x00") {
		if link, isLink := strings.CutPrefix(entry, "120000 blob "); isLink {
			id, name, _ := strings.Cut(link, "\t")
			links[name] = id
		}
	}
	return links
}

// withoutLinks takes and gives a path from the top of the repository.
func (r *Revision) withoutLinks(inTree string) string {
	if r.links == nil {
		r.links = listLinks(r.tree)
	}
	resolved, rest := "", strings.Split(inTree, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		id, isLink := r.links[next]
		if !isLink || followed == maxLinks {
			resolved = next
			continue
		}
		target, err := git("cat-file", "blob", id)
		if err != nil {
			return inTree
		}
		rest = append(strings.Split(target, "/"), rest...)
		followed++
	}
	return resolved
}
