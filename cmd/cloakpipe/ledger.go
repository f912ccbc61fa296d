package main

import (
	"cmp"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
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
		entriesCommand(&f), publicKeyCommand(&f), summaryCommand(&f), verifyLedgerCommand(&f))
	f.addTo(command.PersistentFlags())
	return command
}

func (f *storeFlags) eachEntry(visit func(line string) error) error {
	return f.with(store.Ledger, store.Options{OnlyReadsLedger: true}, func(s *store.Store) error { return s.EachEntry(visit) })
}

func entriesCommand(f *storeFlags) *cobra.Command {
	return &cobra.Command{
		Use: "entries", Short: "Print every entry, as JSON Lines", Example: "  cloakpipe ledger entries > ledger.jsonl", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			return f.eachEntry(func(line string) error {
				_, err := fmt.Fprintln(command.OutOrStdout(), jsonval.Inert(line))
				return err
			})
		},
	}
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
	command := &cobra.Command{
		Use: "summary", Short: "Count calls by tool and reason, as one reads a shadow run", Example: "  cloakpipe ledger summary", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			counts, err := countCalls(f)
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
	return command
}

func countCalls(f *storeFlags) ([]ledger.Count, error) {
	summary := ledger.Summary{}
	err := f.eachEntry(func(line string) error {
		var entry ledger.Entry
		if json.Unmarshal([]byte(line), &entry) != nil {
			return rejected(errors.New("an entry cannot be read; `cloakpipe ledger verify` says which"))
		}
		summary.Add(entry)
		return nil
	})
	return summary.Counts(), err
}
