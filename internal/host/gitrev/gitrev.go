// Package gitrev reads files as they are in a revision of the git repository around the current folder, or around a file.
package gitrev

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Revision is a files.FS. It is open until Close.
type Revision struct {
	top *repository
	// folder is where paths start: "" for the current folder. here is that, from the top of the repository.
	folder, here string
	// links and submodules are listed at first use, by their paths from the top. Those in a submodule are added when it is opened.
	links      map[string]link
	submodules map[string]*submodule
	err        error
}

// launcher makes the command that runs git with some arguments.
type launcher func(args ...string) *exec.Cmd

func inCurrentFolder(args ...string) *exec.Cmd { return exec.Command("git", args...) }

func (l launcher) git(args ...string) (string, error) {
	printed, err := l(args...).Output()
	if failed, is := errors.AsType[*exec.ExitError](err); is {
		said, _, _ := strings.Cut(string(failed.Stderr), "\n")
		return "", errors.New(cmp.Or(strings.TrimPrefix(said, "fatal: "), "there is no such revision; a shallow clone must fetch it first"))
	}
	return string(printed), err
}

// Open takes a revision as git spells one.
func Open(name string) (*Revision, error) { return open(inCurrentFolder, name) }

func open(launch launcher, name string) (*Revision, error) {
	switch {
	case name == "":
		return nil, errors.New("the revision is missing; name one, such as HEAD")
	case strings.Contains(name, "..") && !strings.ContainsAny(name, "{:"):
		return nil, fmt.Errorf("%s is a range; name one revision, such as the one that `git merge-base` prints", diag.Quote(name))
	}
	here, err := launch.git("rev-parse", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("git cannot read %s: %w", diag.Quote(name), err)
	}
	tree, err := launch.git("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("git cannot read %s: %w", diag.Quote(name), err)
	}
	top := &repository{launch: launch, tree: strings.TrimSpace(tree)}
	return &Revision{top: top, here: strings.TrimSuffix(here, "\n")}, top.start()
}

// Close ends the git processes.
func (r *Revision) Close() {
	r.top.close()
	for _, each := range r.submodules {
		if each.opened != nil {
			each.opened.close()
		}
	}
}

// Err is set once a file was asked for in a submodule that cannot be read. What the revision holds is then not known.
func (r *Revision) Err() error { return r.err }

// FromTop is the path from the current folder to one that is given from the top of the repository.
func FromTop(path string) (string, error) { return launcher(inCurrentFolder).fromTop(path) }

func (l launcher) fromTop(path string) (string, error) {
	up, err := l.git("rev-parse", "--show-cdup")
	return filepath.Join(strings.TrimSpace(up), path), err
}

// Files lists the files under some paths. All paths are relative to the current folder.
func (r *Revision) Files(paths []string) ([]string, error) {
	listed, err := r.top.git(append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", r.top.tree, "--"}, paths...)...)
	return strings.FieldsFunc(filepath.FromSlash(listed), func(r rune) bool { return r == 0 }), err
}

// FromHere is the one spelling of a path from the current folder, as git sees that folder: with no link in its own path.
func FromHere(path string) string { return fromFolder("", path) }

func fromFolder(here, path string) string {
	if here == "" {
		here, _ = os.Getwd() // without one, the path stays as it is
	}
	here = withoutLinks(here)
	absolute := filepath.Join(here, path)
	if filepath.IsAbs(path) {
		absolute = withoutLinks(filepath.Clean(path))
	}
	if relative, err := filepath.Rel(here, absolute); err == nil {
		return relative
	}
	return filepath.Clean(path)
}

// withoutLinks follows links as far as the path exists.
func withoutLinks(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}

// inTree spells a path from the top of the repository.
func (r *Revision) inTree(path string) (string, error) {
	path = fromFolder(r.folder, path)
	fromTop := filepath.Join(r.here, path)
	if filepath.IsAbs(path) || !filepath.IsLocal(fromTop) {
		return "", errors.New("it is outside the repository")
	}
	return filepath.ToSlash(fromTop), nil
}
