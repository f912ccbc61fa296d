package wrap

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/hostconfig"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// ListName is the file in the home that has the path of each wrapped configuration on a line. A draft keeps the agent out of those.
const ListName = "configurations.txt"

func pathsIn(list string) ([]string, error) {
	text, err := os.ReadFile(list)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // there is none before the first wrap
		return nil, files.Unreadable(list, err)
	}
	return strings.FieldsFunc(source.New(list, string(text)).Text, func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

func remember(list, path string) error {
	return atomicfile.Exclusively(list, func() error {
		paths, err := pathsIn(list)
		if err != nil || slices.Contains(paths, path) {
			return err
		}
		return atomicfile.Replace(list, []byte(strings.Join(append(paths, path), "\n")+"\n"), 0o600)
	})
}

// Configurations are those in the list that have a gate whose manifest keeps its captures in one of some folders.
func Configurations(list string, captures ...string) ([]string, error) {
	usesCaptures := func(server *hostconfig.Server) bool {
		return server.Manifest() != "" && slices.ContainsFunc(captures, func(folder string) bool {
			return disk.FS.Canonical(folder) == disk.FS.Canonical(capture.FolderBeside(server.Manifest()))
		})
	}
	paths, err := pathsIn(list)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, config, err := read(path)
		return err != nil || !slices.ContainsFunc(config.Servers, usesCaptures)
	}), err
}
