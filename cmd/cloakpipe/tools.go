package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolfetch"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

func toolsCommand() *cobra.Command {
	return group("tools", "Pin a server's tools, and see when they change", `  cloakpipe tools pin --upstream "npx -y @modelcontextprotocol/server-memory"`,
		pinCommand(), driftCommand())
}

// lockFlags are a lock, and the servers to hold it against.
type lockFlags struct {
	sourceFlags
	path string
}

func (f *lockFlags) addTo(flags *pflag.FlagSet) {
	f.sourceFlags.addTo(flags)
	flags.StringVar(&f.path, "lock", toolset.LockName, "the lock's `FILE`")
}

func (f *lockFlags) listSome(command *cobra.Command, args []string) ([]listedServer, error) {
	servers, err := f.list(command, args, toolfetch.Fetch)
	if err == nil && servers == nil {
		return nil, usagef("tools %s needs --upstream CMD, --upstream-url URL, --server NAME=CMD or --from FILE", command.Name())
	}
	return servers, err
}

// readLock gives an empty lock for a file that is not there, if mayBeNew.
func readLock(path string, mayBeNew bool) (*toolset.Lock, error) {
	lock, err := workspace.ReadLock(disk.FS, path)
	if mayBeNew && errors.Is(err, fs.ErrNotExist) {
		return &toolset.Lock{}, nil
	}
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return lock, nil
}

// pin replaces some servers' parts, and prints what has changed in those that had one.
func pin(out io.Writer, path string, servers []listedServer) error {
	var drifts []toolset.Drift
	err := atomicfile.Exclusively(path, func() error {
		lock, err := readLock(path, true)
		if err != nil {
			return err
		}
		for _, server := range servers {
			if lock.Hashes[server.name] != nil {
				drifts = append(drifts, lock.Drifts(server.name, server.Tools)...)
			}
			lock.Pin(server.name, server.Tools)
		}
		text, err := lock.Text()
		if err != nil {
			return err
		}
		return atomicfile.Replace(path, text, 0o644)
	})
	if err == nil {
		printDrifts(out, drifts)
		_, err = fmt.Fprintln(out, "pinned", countTools(servers), "in", render.Path(path))
	}
	return err
}

func printDrifts(to io.Writer, drifts []toolset.Drift) {
	for _, drift := range drifts {
		fmt.Fprintf(to, "%-8s%s (%s)\n", drift.Change, diag.Printable(drift.Tool), diag.Printable(drift.Server))
		for _, detail := range drift.Details {
			fmt.Fprintf(to, "%8s- %s\n", "", diag.Printable(detail))
		}
	}
}

func countTools(servers []listedServer) string {
	count := 0
	for _, server := range servers {
		count += len(server.Tools)
	}
	return counted(count, "tool")
}

func pinCommand() *cobra.Command {
	var f lockFlags
	command := &cobra.Command{
		Use: "pin", Short: "Write a server's tools into " + toolset.LockName,
		Long:    "Read every page of a server's tools, and write them into the lock. The parts of other servers stay as they are.",
		Example: `  cloakpipe tools pin --server memory="npx -y @modelcontextprotocol/server-memory"`,
		RunE: func(command *cobra.Command, args []string) error {
			servers, err := f.listSome(command, args)
			if err != nil {
				return err
			}
			return pin(command.OutOrStdout(), f.path, servers)
		},
	}
	f.addTo(command.Flags())
	return command
}

func driftCommand() *cobra.Command {
	var f lockFlags
	var json bool
	command := &cobra.Command{
		Use: "diff", Short: "Show how a server's tools differ from the lock",
		Long:    "Show how a server's tools differ from the lock. The exit status is 1 if they do.",
		Example: `  cloakpipe tools diff --server memory="npx -y @modelcontextprotocol/server-memory"`,
		RunE: func(command *cobra.Command, args []string) error {
			lock, err := readLock(f.path, false)
			if err != nil {
				return err
			}
			servers, err := f.listSome(command, args)
			if err != nil {
				return err
			}
			var drifts []toolset.Drift
			for _, server := range servers {
				if err := lock.CanVouchFor(server.name); err != nil {
					return wanting(fmt.Errorf("%s: %w", f.path, err))
				}
				drifts = append(drifts, lock.Drifts(server.name, server.Tools)...)
			}
			switch out := command.OutOrStdout(); {
			case json:
				err = render.Value(out, map[string]any{"matches": drifts == nil, "changes": drifts})
			case drifts == nil:
				_, err = fmt.Fprintln(out, "the lock matches:", countTools(servers))
			default:
				printDrifts(out, drifts)
			}
			if err == nil && drifts != nil {
				return errWanting
			}
			return err
		},
	}
	f.addTo(command.Flags())
	command.Flags().BoolVar(&json, "json", false, "print the changes as JSON")
	return command
}
