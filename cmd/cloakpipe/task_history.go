package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// historyFlags find the history of one task.
type historyFlags struct {
	store          storeFlags
	manifest, mode string
}

func (f *historyFlags) addTo(command *cobra.Command) {
	f.store.addTo(command.Flags())
	command.Flags().StringVar(&f.manifest, "manifest", "", "the gate manifest's `FILE`, for its release's name")
	choiceFlag(command, &f.mode, "mode", "the gate's mode, since each has a history of its own", "enforce", "shadow")
}

func (f *historyFlags) task(command *cobra.Command, id string) (operator.Task, error) {
	if err := needs(command, "manifest"); err != nil {
		return operator.Task{}, err
	}
	if id == "" {
		return operator.Task{}, usagef("a task's id cannot be empty")
	}
	release, err := valid(workspace.LoadRelease(disk.FS, f.manifest))
	if err != nil {
		return operator.Task{}, err
	}
	return operator.Task{ID: id, Mode: f.mode, Manifest: release.Manifest}, nil
}

func showTaskCommand() *cobra.Command {
	var f historyFlags
	var asJSON bool
	command := &cobra.Command{
		Use: "show ID --manifest FILE", Short: "Print a task's marks, the tools that have succeeded in it, and its totals",
		Example: "  cloakpipe task show t-1042 --manifest cloakpipe.manifest.yaml", Args: takes("a task's id"),
		RunE: func(command *cobra.Command, args []string) error {
			task, err := f.task(command, args[0])
			if err != nil {
				return err
			}
			return f.store.with(store.Operations, store.Options{}, func(s *store.Store) error {
				history, err := task.History(s)
				if err != nil {
					return err
				}
				if asJSON {
					return render.Value(command.OutOrStdout(), history)
				}
				_, err = fmt.Fprint(command.OutOrStdout(), describeHistory(history))
				return err
			})
		},
	}
	f.addTo(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func describeHistory(history store.TaskHistory) string {
	list := func(names []string) string { return cmp.Or(diag.Printable(strings.Join(names, ", ")), "none") }
	var totals strings.Builder
	for _, total := range history.Totals {
		line := fmt.Sprintf("%s: %s in %s", total.Tool, total.Total, cmp.Or(total.Sum, "calls"))
		if total.By != "" {
			line += fmt.Sprintf(", for one %s (%s)", total.By, total.Group)
		}
		totals.WriteString("\n  " + diag.Printable(line))
	}
	return fmt.Sprintf("marks: %s\nsucceeded: %s\ntotals:%s\n", list(history.Marks), list(history.Succeeded), cmp.Or(totals.String(), " none"))
}

func forgetTaskCommand() *cobra.Command {
	var f historyFlags
	var noLedger bool
	command := &cobra.Command{
		Use: "forget ID --manifest FILE", Short: "Drop a task's marks, its totals and what its results have proved",
		Long:    "Drop a task's marks, its totals and what its results have proved, and record that in the ledger. Its calls still count in sliding windows.",
		Example: "  cloakpipe task forget t-1042 --manifest cloakpipe.manifest.yaml", Args: takes("a task's id"),
		RunE: func(command *cobra.Command, args []string) error {
			task, err := f.task(command, args[0])
			if err != nil {
				return err
			}
			return withLedgerIfKept(&f.store, noLedger, func(s *store.Store) error {
				wasKnown, err := task.Forget(s)
				if err != nil {
					return err
				}
				report := "forgot the task"
				if !wasKnown {
					report = "nothing was kept for the task"
				}
				_, err = fmt.Fprintln(command.OutOrStdout(), report, diag.Printable(task.ID))
				return err
			})
		},
	}
	f.addTo(command)
	command.Flags().BoolVar(&noLedger, "no-ledger", false, "record nothing, as for a gate with that flag")
	return command
}

func pruneTasksCommand() *cobra.Command {
	var f storeFlags
	var age period
	command := &cobra.Command{
		Use: "prune --older-than AGE", Short: "Forget what old results have proved, in all tasks; marks and totals stay",
		Example: "  cloakpipe task prune --older-than 30d", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := needs(command, "older-than"); err != nil {
				return err
			}
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				count, err := s.PruneProofs(time.Now().Add(-age.Duration))
				fmt.Fprintln(command.OutOrStdout(), "pruned", render.Counted(count, "record"))
				return err
			})
		},
	}
	f.addTo(command.Flags())
	command.Flags().Var(&age, "older-than", "how long ago they were last proved, such as 30d")
	return command
}
