package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolfetch"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolslock"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func toolsCommand() *cobra.Command {
	return group("tools", "Pin a server's tools, and see when they change", `  cloakpipe tools pin --upstream "npx -y @modelcontextprotocol/server-memory"`,
		pinCommand(), driftCommand())
}

// lockFlags name a lock, and the servers to compare with it.
type lockFlags struct {
	sourceFlags
	path string
}

func (f *lockFlags) addTo(flags *pflag.FlagSet) {
	f.sourceFlags.addTo(flags)
	flags.StringVar(&f.path, "lock", toolset.LockName, "the lock's `FILE`")
}

func (f *lockFlags) listSome(command *cobra.Command, args []string) ([]toolset.Server, error) {
	servers, err := f.list(command, args, toolfetch.Fetch)
	if err == nil && servers == nil {
		return nil, usagef("tools %s needs --upstream CMD, --upstream-url URL, --server NAME=CMD or --from FILE", command.Name())
	}
	return servers, err
}

// pin updates the lock, and prints what has changed.
func pin(out io.Writer, path string, servers []toolset.Server) error {
	drifts, err := toolslock.Pin(path, servers)
	if err != nil {
		return err
	}
	printDrifts(out, drifts)
	_, err = fmt.Fprintln(out, "pinned", countTools(servers), "in", render.Path(path))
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

func countTools(servers []toolset.Server) string {
	count := 0
	for _, server := range servers {
		count += len(server.Tools)
	}
	return render.Counted(count, "tool")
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
			lock, err := toolslock.Read(f.path)
			if err != nil {
				return err
			}
			servers, err := f.listSome(command, args)
			if err != nil {
				return err
			}
			var drifts []toolset.Drift
			for _, server := range servers {
				if err := lock.CanVouchFor(server.Name); err != nil {
					return rejected(fmt.Errorf("%s: %w", f.path, err))
				}
				drifts = append(drifts, lock.Drifts(server.Name, server.Tools)...)
			}
			out := command.OutOrStdout()
			switch {
			case json:
				err = render.Value(out, map[string]any{"matches": drifts == nil, "changes": drifts})
			case drifts == nil:
				_, err = fmt.Fprintln(out, "the lock matches:", countTools(servers))
			default:
				printDrifts(out, drifts)
			}
			if err == nil && drifts != nil {
				return errRejected
			}
			return err
		},
	}
	f.addTo(command.Flags())
	command.Flags().BoolVar(&json, "json", false, "print the changes as JSON")
	return command
}
