package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func ledgerCommand() *cobra.Command {
	var f storeFlags
	command := group("ledger", "Read and verify the gate's record of calls", "  cloakpipe ledger verify",
		archiveCommand(&f), logCommand(&f), entriesCommand(&f), publicKeyCommand(&f), summaryCommand(&f), verifyLedgerCommand(&f))
	f.addTo(command.PersistentFlags())
	return command
}

func (f *storeFlags) eachEntry(visit func(line string) error) error {
	return f.with(store.Ledger, store.Options{OnlyReadsLedger: true}, func(s *store.Store) error { return s.EachEntry(visit) })
}

func (f *storeFlags) eachMatch(filter ledger.Filter, visit func(entry ledger.Entry, line string) error) error {
	err := f.with(store.Ledger, store.Options{OnlyReadsLedger: true}, func(s *store.Store) error {
		if err := s.EachMatch(filter, visit); err != nil {
			return err
		}
		return noteArchived(s, filter.Since)
	})
	if errors.Is(err, ledger.ErrUnreadable) {
		return rejected(err)
	}
	return err
}

// noteArchived says so if an answer may lack entries because they have been archived.
func noteArchived(s *store.Store, since time.Time) error {
	first, err := s.FirstSeq()
	if first == 0 {
		return err
	}
	beginning, err := s.Beginning()
	if err == nil && (beginning.IsZero() || since.Before(beginning)) {
		fmt.Fprintf(os.Stderr, "This leaves out the entries before seq %d, which have been archived.\n", first)
	}
	return err
}

func entriesCommand(f *storeFlags) *cobra.Command {
	var filter ledger.Filter
	command := &cobra.Command{
		Use: "entries", Short: "Print the entries, as JSON Lines", Example: "  cloakpipe ledger entries > ledger.jsonl", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			printLine := func(line string) error {
				_, err := fmt.Fprintln(command.OutOrStdout(), jsonval.Inert(line))
				return err
			}
			if filter == (ledger.Filter{}) {
				return f.eachEntry(printLine) // a copy has the damaged entries too
			}
			return f.eachMatch(filter, func(_ ledger.Entry, line string) error { return printLine(line) })
		},
	}
	addFilterFlags(command.Flags(), &filter)
	return command
}

func publicKeyCommand(f *storeFlags) *cobra.Command {
	return &cobra.Command{
		Use: "public-key", Short: "Print the public part of the signing key", Example: "  cloakpipe ledger public-key > gate.pub", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			key, err := keys.ReadPublic(f.resolved().signingKey)
			if err != nil {
				return fmt.Errorf("%w; a gate makes it when it starts", err)
			}
			return render.Value(command.OutOrStdout(), key)
		},
	}
}

func summaryCommand(f *storeFlags) *cobra.Command {
	var asJSON bool
	var filter ledger.Filter
	command := &cobra.Command{
		Use: "summary", Short: "Count calls by tool and reason, as one reads a shadow run", Example: "  cloakpipe ledger summary", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			counts, err := countCalls(f, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return render.Value(command.OutOrStdout(), counts)
			}
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "CALLS\tFORWARDED\tMODE\tREASON\tTOOL")
			for _, c := range counts {
				fmt.Fprintf(table, "%d\t%d\t%s\t%s\t%s\n", c.Calls, c.Forwarded, diag.Printable(c.Mode), diag.Printable(c.Reason), cmp.Or(diag.Printable(string(c.Tool)), "-"))
			}
			return table.Flush()
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	addFilterFlags(command.Flags(), &filter)
	return command
}

func countCalls(f *storeFlags, filter ledger.Filter) ([]ledger.Count, error) {
	summary := ledger.Summary{}
	err := f.eachMatch(filter, func(entry ledger.Entry, _ string) error {
		summary.Add(entry)
		return nil
	})
	return summary.Counts(), err
}
