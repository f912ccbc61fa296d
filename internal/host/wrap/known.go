package wrap

import (
	"os"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/hostconfig"
)

// ListName is the file in the home that has the path of each wrapped configuration on a line. A draft keeps the agent out of those.
const ListName = "configurations.txt"

func pathsIn(list string) []string {
	text, _ := os.ReadFile(list) // there is none before the first wrap
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

func remember(list, path string) error {
	return atomicfile.Exclusively(list, func() error {
		paths := pathsIn(list)
		if slices.Contains(paths, path) {
			return nil
		}
		return atomicfile.Replace(list, []byte(strings.Join(append(paths, path), "\n")+"\n"), 0o600)
	})
}

// Configurations are those in the list that have a gate whose manifest keeps its captures in one of some folders.
func Configurations(list string, captures ...string) []string {
	usesCaptures := func(server *hostconfig.Server) bool {
		return server.Manifest() != "" && slices.ContainsFunc(captures, func(folder string) bool {
			return disk.FS.Canonical(folder) == disk.FS.Canonical(capture.FolderBeside(server.Manifest()))
		})
	}
	return slices.DeleteFunc(pathsIn(list), func(path string) bool {
		_, config, err := read(path)
		return err != nil || !slices.ContainsFunc(config.Servers, usesCaptures)
	})
}
