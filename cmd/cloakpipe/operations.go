package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

func operationsCommand() *cobra.Command {
	var f storeFlags
	command := group("operations", "See, settle and forget side effects", "  cloakpipe operations list --state unknown",
		listOperationsCommand(&f), reconcileCommand(&f), pruneCommand(&f))
	f.addTo(command.PersistentFlags())
	return command
}

func listOperationsCommand(f *storeFlags) *cobra.Command {
	var state string
	command := &cobra.Command{
		Use: "list", Short: "Print the operations as JSON, the oldest first", Example: "  cloakpipe operations list --state unknown", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				all, err := s.Operations()
				if err != nil {
					return err
				}
				return render.Value(command.OutOrStdout(), slices.DeleteFunc(all, func(op store.ListedOperation) bool { return state != "" && string(op.State) != state }))
			})
		},
	}
	states := []string{""}
	for _, state := range store.States {
		states = append(states, string(state))
	}
	choiceFlag(command, &state, "state", "only those in this state", states...)
	command.Flags().Bool("json", true, "ignored; the list is always JSON")
	return command
}

func reconcileCommand(f *storeFlags) *cobra.Command {
	var outcome string
	var force, noLedger bool
	command := &cobra.Command{
		Use: "reconcile ID --outcome done|not-applied", Short: "Say what became of an operation whose outcome is unknown",
		Long:    "Say what became of an operation whose outcome is unknown. A retry of one that is done is refused as already_done; one that was not applied runs again.",
		Example: "  cloakpipe operations reconcile op-5d41402abc4b2a76b9719d911017c592 --outcome not-applied", Args: takes("an operation's id"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := needs(command, "outcome"); err != nil {
				return err
			}
			state := map[string]store.State{"done": store.Done, "not-applied": store.NotApplied}[outcome]
			err := withLedgerIfKept(f, noLedger, func(s *store.Store) error { return operator.Reconcile(s, args[0], state, force) })
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), args[0], "is", state)
			}
			return err
		},
	}
	choiceFlag(command, &outcome, "outcome", "whether the side effect took place", "", "done", "not-applied")
	command.Flags().BoolVar(&force, "force", false, "settle it in whatever state it is")
	command.Flags().BoolVar(&noLedger, "no-ledger", false, "record nothing, as for a gate with that flag")
	return command
}

// withLedgerIfKept opens the operations, and the ledger for writing if a gate has kept one.
func withLedgerIfKept(f *storeFlags, noLedger bool, use func(*store.Store) error) error {
	var signers store.Signers
	if !noLedger {
		if err := f.with(store.Ledger, store.Options{OnlyReadsLedger: true}, func(s *store.Store) (err error) {
			signers, err = s.Signers()
			return err
		}); err != nil {
			return err
		}
	}
	if at := f.resolved(); signers.Keys == nil && (noLedger || at.ledger == at.operations) {
		return f.with(store.Operations, store.Options{}, use)
	}
	key, err := f.privateKey()
	if err != nil {
		return err
	}
	return f.with(store.Operations|store.Ledger, store.Options{}, func(s *store.Store) error {
		if err := s.ClaimLedger(key, false); err != nil {
			return err
		}
		return use(s)
	})
}

func pruneCommand(f *storeFlags) *cobra.Command {
	var age period
	command := &cobra.Command{
		Use: "prune --older-than AGE", Short: "Forget settled operations, so that the same calls run again",
		Example: "  cloakpipe operations prune --older-than 30d", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := needs(command, "older-than"); err != nil {
				return err
			}
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				count, err := s.Prune(time.Now().Add(-age.Duration))
				fmt.Fprintln(command.OutOrStdout(), "pruned", render.Counted(count, "operation"))
				return err
			})
		},
	}
	command.Flags().Var(&age, "older-than", "how long ago they were settled, such as 30d")
	return command
}
