package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

func archiveCommand(f *storeFlags) *cobra.Command {
	var before time.Time
	var out string
	command := &cobra.Command{
		Use: "archive --before DATE --out FILE", Short: "Move the old entries to a file, and leave a signed checkpoint",
		Long: "Write the entries from before a date to a new file, verify the file, and only then drop them from the database.\n" +
			"Gates may go on running. If the command is cut short, run it again to finish.",
		Example: "  cloakpipe ledger archive --before 2027-01-01 --out ledger-2026.jsonl", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := needs(command, "before", "out"); err != nil {
				return err
			}
			if out == "-" {
				return usagef("--out takes a file, since the archive is read back before any entry is dropped")
			}
			key, err := f.privateKey()
			if err != nil {
				return err
			}
			return f.with(store.Ledger, store.Options{}, func(s *store.Store) error {
				archived, err := operator.Archive(s, key, before, out)
				switch {
				case err != nil:
					return err
				case archived.Count() == 0:
					_, err = fmt.Fprintln(command.OutOrStdout(), "no entry is that old, so no file was written")
				default:
					_, err = fmt.Fprintf(command.OutOrStdout(), "archived %s to %s, head %s\n", entriesOf(archived.Span), out, archived.To.Hash)
				}
				if archived.HasLeftOld {
					fmt.Fprintln(command.ErrOrStderr(), "This has finished an earlier run. More entries are that old by now; to archive those too, name a new file.")
				}
				return err
			})
		},
	}
	command.Flags().Var(moment{at: &before}, "before", "archive the entries from before this time: a date, a time, or an age such as 90d")
	command.Flags().StringVar(&out, "out", "", "the `FILE` to make")
	return command
}
