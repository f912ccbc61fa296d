package gitrev

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Checkout is a working tree that a user has only opened, and may not trust. Reading it runs no program but git, whatever its configuration says.
type Checkout struct {
	Top string
	// own and common are git's folders, once git has named them. They differ in a linked worktree.
	own, common string
}

// TopOf is the top of the working tree that holds a file, or "". It does not run git.
func TopOf(path string) string {
	for folder := withoutLinks(filepath.Dir(path)); ; folder = filepath.Dir(folder) {
		if files.IsRepository(disk.FS, folder) {
			return folder
		}
		if filepath.Dir(folder) == folder {
			return ""
		}
	}
}

// launcher is for commands that read only objects and references, and so apply no filter or textconv.
// A partial clone would fetch a missing object, with a program that its configuration names, so no protocol is allowed.
func (c *Checkout) launcher(ctx context.Context) launcher {
	return func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, "git", append([]string{"-C", c.Top, "-c", "core.fsmonitor=false"}, args...)...)
		command.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
		return command
	}
}

// OpenHead gives a revision that takes absolute paths.
func (c *Checkout) OpenHead(ctx context.Context) (*Revision, error) {
	revision, err := open(c.launcher(ctx), "HEAD")
	if err != nil {
		return nil, err
	}
	revision.folder = c.Top
	return revision, nil
}

// Stamp changes whenever HEAD may have. Only its first call runs git.
func (c *Checkout) Stamp(ctx context.Context) string {
	if c.own == "" {
		printed, _ := c.launcher(ctx).git("rev-parse", "--git-dir", "--git-common-dir") // OpenHead fails in the same way
		own, common, _ := strings.Cut(strings.TrimSpace(printed), "\n")
		c.own, c.common = c.absolute(own), c.absolute(common)
	}
	head := startOf(filepath.Join(c.own, "HEAD"))
	branch := strings.TrimSpace(strings.TrimPrefix(head, "ref:"))
	stamp := head + startOf(filepath.Join(c.common, branch))
	for _, path := range []string{filepath.Join(c.common, "packed-refs"), filepath.Join(c.common, "reftable", "tables.list"), filepath.Join(c.own, "reftable", "tables.list")} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

func (c *Checkout) absolute(gitFolder string) string {
	switch {
	case gitFolder == "":
		return filepath.Join(c.Top, ".git")
	case filepath.IsAbs(gitFolder):
		return gitFolder
	}
	return filepath.Join(c.Top, gitFolder)
}

// startOf is "" for what cannot be read.
func startOf(path string) string {
	if _, err := files.StatRegular(disk.FS, path); err != nil {
		return ""
	}
	file, err := disk.FS.Read(path, 4096)
	if err != nil {
		return ""
	}
	return file.Text
}
