package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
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
	Fingerprint string            `json:"fingerprint"`
	Tool        string            `json:"tool"`
	TaskID      ledger.Optional   `json:"taskId"`
	Approvers   []string          `json:"approvers"`
	Shown       jsontext.Value    `json:"shown"`
	AskedAt     time.Time         `json:"askedAt"`
	Release     string            `json:"release,omitzero"`
	Server      string            `json:"server,omitzero"`
	Why         []approval.Ground `json:"why,omitzero"`
	Arguments   jsontext.Value    `json:"arguments,omitzero"`
	Access      operator.Access   `json:"access"`
}

func listApprovalsCommand(f *storeFlags) *cobra.Command {
	var asJSON bool
	var keyPath string
	command := &cobra.Command{
		Use: "list", Short: "List the calls that wait; an approver's key shows all their arguments",
		Example: "  cloakpipe approvals list --key approver.key", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			key, err := optionalKey(keyPath)
			if err != nil {
				return err
			}
			return f.with(store.Operations, store.Options{}, func(s *store.Store) error {
				waiting, err := operator.Desk{Store: s, Key: key}.Waiting(0)
				if err != nil {
					return err
				}
				if asJSON {
					err = render.Value(command.OutOrStdout(), listed(waiting))
				} else {
					printWaiting(command.OutOrStdout(), waiting)
				}
				return cmp.Or(err, mismatchIn(waiting))
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	command.Flags().StringVar(&keyPath, "key", "", "the `FILE` of an approver's key, which opens the whole arguments")
	return command
}

func optionalKey(path string) (*keys.Private, error) {
	if path == "" {
		return nil, nil
	}
	return keys.ReadPrivate(path)
}

func listed(waiting []operator.WaitingCall) []waitingCall {
	calls := make([]waitingCall, len(waiting))
	for i, w := range waiting {
		calls[i] = waitingCall{
			Fingerprint: w.Fingerprint, Tool: w.Tool, TaskID: ledger.Optional(w.TaskID), Approvers: w.Approvers, Shown: w.Shown, AskedAt: w.AskedAt,
			Release: w.ReleaseName, Server: w.Server, Why: w.Grounds, Arguments: w.Arguments, Access: w.Access,
		}
	}
	return calls
}

func mismatchIn(waiting []operator.WaitingCall) error {
	for _, w := range waiting {
		if w.Access == operator.Mismatch {
			return rejected(fmt.Errorf("%s: %s", diag.Printable(w.Fingerprint), w.Access.Explain()))
		}
	}
	return nil
}

func printWaiting(out io.Writer, waiting []operator.WaitingCall) {
	if len(waiting) == 0 {
		fmt.Fprintln(out, "no call waits for approval")
	}
	detail := func(label, text string) {
		if text != "" {
			fmt.Fprintf(out, "  %s: %s\n", label, diag.Printable(text))
		}
	}
	for _, w := range waiting {
		fmt.Fprintf(out, "%s\n  %s, at %s\n", diag.Printable(w.Fingerprint), describeCall(w.Call), w.AskedAt.Format(time.RFC3339))
		detail("agent", w.ReleaseName)
		if w.Server != toolset.DefaultServer {
			detail("server", w.Server)
		}
		for _, ground := range w.Grounds {
			if ground.File != "" {
				ground.Why += fmt.Sprintf(" (%s:%d)", ground.File, ground.Line)
			}
			detail("why", ground.Why)
		}
		detail("approvers", strings.Join(w.Approvers, ", "))
		if string(w.Shown) != "{}" && w.Access != operator.Verified {
			detail("shown", string(w.Shown))
		}
		if w.Access == operator.NoKey {
			detail("arguments", "encrypted; --key shows them to an approver")
		} else {
			detail("arguments", cmp.Or(string(w.Arguments), w.Access.Explain()))
		}
	}
}

// noteReplaced tells a person who has overruled another.
func noteReplaced(found operator.Found) {
	if made := found.Replaced(); made != nil {
		fmt.Fprintf(os.Stderr, "This replaces an earlier decision: the call was %s.\n", operator.Describe(*made))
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
	var taskID, reason, keyPath string
	command := &cobra.Command{
		Use: "deny FINGERPRINT", Short: "Refuse a call, in its task, until someone approves it",
		Long: "Refuse a call, in its task, until someone approves it. Receipts from before no longer count. A unique prefix of the fingerprint will do.\n" +
			"With the whole fingerprint and --task-id, the call need not have been made yet.",
		Example: "  cloakpipe approvals deny 3fa9c1 --reason 'Offer a voucher instead.'", Args: takes("a fingerprint"),
		RunE: func(command *cobra.Command, args []string) error {
			query, err := queryOf(args[0], taskID)
			if err != nil {
				return err
			}
			var by keys.Public
			if keyPath != "" {
				key, err := keys.ReadPrivate(keyPath)
				if err != nil {
					return err
				}
				by = key.Public
			}
			return f.toDecide(store.Options{}, func(s *store.Store) error {
				found, err := operator.FindToDeny(s, query)
				if err != nil {
					return err
				}
				if err := found.Deny(s, by.ID, reason); err != nil {
					return err
				}
				noteReplaced(found)
				_, err = fmt.Fprintf(command.OutOrStdout(), "denied %s: %s\n", describeCall(found.Call()), found.Call().Fingerprint)
				return err
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "a `TEXT` that the agent gets as a hint")
	command.Flags().StringVar(&keyPath, "key", "", "the `FILE` of your key, so that the ledger says who denied it")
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
