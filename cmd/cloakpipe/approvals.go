package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

func approvalsCommand() *cobra.Command {
	var f storeFlags
	command := group("approvals", "See and deny the calls that wait for approval", "  cloakpipe approvals list", listApprovalsCommand(&f), denyCommand(&f))
	f.addTo(command.PersistentFlags())
	return command
}

type waitingCall struct {
	Fingerprint string          `json:"fingerprint"`
	Tool        string          `json:"tool"`
	TaskID      ledger.Optional `json:"taskId"`
	Approvers   []string        `json:"approvers"`
	Shown       jsontext.Value  `json:"shown"`
	AskedAt     time.Time       `json:"askedAt"`
}

func listApprovalsCommand(f *storeFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "list", Short: "List the calls that wait, with the arguments that approval.show names", Example: "  cloakpipe approvals list --json", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				waiting, err := s.Waiting()
				if err != nil {
					return err
				}
				if !asJSON {
					printWaiting(command.OutOrStdout(), waiting)
					return nil
				}
				calls := make([]waitingCall, len(waiting))
				for i, w := range waiting {
					calls[i] = waitingCall{w.Fingerprint, w.Tool, ledger.Optional(w.TaskID), w.Approvers, w.Shown, w.AskedAt}
				}
				return render.Value(command.OutOrStdout(), calls)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	return command
}

func printWaiting(out io.Writer, waiting []store.Approval) {
	if waiting == nil {
		fmt.Fprintln(out, "no call waits for approval")
	}
	for _, w := range waiting {
		fmt.Fprintf(out, "%s\n  %s, at %s\n", w.Fingerprint, describeCall(w.Call), w.AskedAt.Format(time.RFC3339))
		if len(w.Approvers) > 0 {
			fmt.Fprintln(out, "  approvers:", diag.Printable(strings.Join(w.Approvers, ", ")))
		}
		if string(w.Shown) != "{}" {
			fmt.Fprintln(out, "  shown:", diag.Printable(string(w.Shown)))
		} else {
			fmt.Fprintln(out, "  shown: nothing; the tool's `approval.show` names the arguments that an approver sees")
		}
	}
}

func describeCall(call approval.Call) string {
	call.Tool = cmp.Or(call.Tool, "a call")
	if call.TaskID == "" {
		return diag.Printable(call.Tool) + " in no task"
	}
	return diag.Printable(call.Tool + " in task " + call.TaskID)
}

func denyCommand(f *storeFlags) *cobra.Command {
	var taskID string
	command := &cobra.Command{
		Use: "deny FINGERPRINT", Short: "Refuse a call, in its task, until someone approves it",
		Long: "Refuse a call, in its task, until someone approves it. Receipts from before no longer count. A unique prefix of the fingerprint will do.\n" +
			"With the whole fingerprint and --task-id, the call need not have been made yet.",
		Example: "  cloakpipe approvals deny 3fa9c1", Args: takes("a fingerprint"),
		RunE: func(command *cobra.Command, args []string) error {
			query, err := queryOf(args[0], taskID)
			if err != nil {
				return err
			}
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				call, err := operator.Deny(s, query)
				if err == nil {
					_, err = fmt.Fprintf(command.OutOrStdout(), "denied %s: %s\n", describeCall(call), call.Fingerprint)
				}
				return err
			})
		},
	}
	command.Flags().StringVar(&taskID, "task-id", "", "the task's `ID`, where the call waits in several")
	return command
}

var fingerprintPrefix = lazy.Regexp(`^(?:sha256:)?([0-9a-f]+)$`)

func queryOf(prefix, taskID string) (operator.Query, error) {
	match := fingerprintPrefix().FindStringSubmatch(strings.ToLower(strings.TrimSpace(prefix)))
	if match == nil {
		return operator.Query{}, usagef("%s is not the start of a fingerprint, which is hex digits after an optional sha256:", diag.Quote(prefix))
	}
	return operator.Query{Digits: match[1], TaskID: taskID}, nil
}
