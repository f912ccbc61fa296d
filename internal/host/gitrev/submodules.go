package gitrev

import (
	"cmp"
	"fmt"
	"path"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// submodule is read at the commit that the revision records. Once it has been tried, it has either opened or err.
type submodule struct {
	commit string
	opened *repository
	err    error
}

// openSubmodule does nothing unless folder is a submodule that has not been tried.
func (r *Revision) openSubmodule(folder string) {
	s := r.submodules[folder]
	if s == nil || s.opened != nil || s.err != nil {
		return
	}
	s.opened, s.err = openCheckedOut(r.top.launch, folder, s.commit)
	if s.err == nil {
		r.list(s.opened, folder)
	}
}

func openCheckedOut(launch launcher, folder, commit string) (*repository, error) {
	gitDir, err := launch.fromTop(path.Join(folder, ".git"))
	if err != nil {
		return nil, err
	}
	opened := &repository{launch: launch, options: []string{"--git-dir=" + gitDir}, tree: commit}
	if _, err := opened.git("cat-file", "-e", commit+"^{tree}"); err != nil {
		return nil, fmt.Errorf("git cannot read the submodule %s at its commit %s; check the submodule out, and fetch that commit in it", diag.Quote(folder), commit)
	}
	if err := opened.start(); err != nil {
		return nil, err
	}
	return opened, nil
}

// requestFromOwner asks the innermost repository that holds a path. The path is one that withoutLinks gave.
func (r *Revision) requestFromOwner(inTree string, limit int64) (object, string, error) {
	for folder := path.Dir(inTree); folder != "."; folder = path.Dir(folder) {
		r.openSubmodule(folder)
		s := r.submodules[folder]
		if s == nil {
			continue
		}
		if s.err != nil {
			r.err = cmp.Or(r.err, s.err)
			return object{}, "", s.err
		}
		return s.opened.request(inTree[len(folder+"/"):], limit)
	}
	return r.top.request(inTree, limit)
}
