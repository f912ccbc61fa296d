package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

type approveFlags struct {
	call                                       callFlags
	store                                      storeFlags
	fingerprint, taskID, key, operationID, out string
	expires                                    period
}

func approveCommand() *cobra.Command {
	var f approveFlags
	command := &cobra.Command{
		Use:   "approve --key FILE (--fingerprint F | --manifest FILE --tool NAME --args JSON --task-context FILE)",
		Short: "Sign a receipt for one call, in one task",
		Long:  "Sign a receipt for one call, in one task: a call that waits, or one that is spelt out. A receipt never overrides a rule or a forbid.",
		Example: "  cloakpipe approve --fingerprint 3fa9c1 --key approver.key\n" +
			"  cloakpipe approve --manifest cloakpipe.manifest.yaml --task-context task.json --key approver.key \\\n" +
			`    --tool issue_refund --args '{"ticket_id": "T-1042", "amount": 250}' --out receipts`,
		Args: takes(), RunE: f.run,
	}
	flags := command.Flags()
	f.call.addTo(flags)
	f.store.addTo(flags)
	flags.StringVar(&f.fingerprint, "fingerprint", "", "a waiting call's fingerprint, or a unique `PREFIX` of it")
	flags.StringVar(&f.taskID, "task-id", "", "with --fingerprint: the task's `ID`, where the call waits in several")
	flags.StringVar(&f.key, "key", "", "the `FILE` of the approver's key")
	flags.Var(&f.expires, "expires", "how long the receipt is valid (default 15m, or the tool's ttl if that is shorter)")
	flags.StringVar(&f.operationID, "operation-id", "", "an `ID` of your own to put in the receipt (default a random one)")
	flags.StringVar(&f.out, "out", "", "write the receipt into this `FOLDER`, in place of the database")
	return command
}

func (f *approveFlags) run(command *cobra.Command, _ []string) error {
	given := command.Flags().Changed
	waits := given("fingerprint")
	switch {
	case !given("key"):
		return needs(command, "key")
	case waits && (given("manifest") || given("tool") || given("args") || given("task-context")):
		return usagef("name the call once: with --fingerprint, or with --manifest, --tool, --args and --task-context")
	case !waits && (!given("manifest") || given("task-id")):
		return usagef("approve needs --fingerprint, or else --manifest, --tool, --args and --task-context")
	case given("expires") && f.expires.Duration == 0:
		return usagef("--expires must be above zero")
	}
	key, err := keys.ReadPrivate(f.key)
	if err != nil {
		return err
	}
	found, err := f.find(command, key)
	if err != nil {
		return err
	}
	signed, err := found.Sign(key, f.expires.Duration, f.operationID)
	if err != nil {
		return err
	}
	if err := f.deliver(&signed, waits); err != nil {
		return err
	}
	noteReplaced(signed.Found)
	if signed.Distrusts(key) {
		fmt.Fprintf(os.Stderr, "The gate that took this call does not trust the key %s, so the receipt will not count there, and the call needs another approver.\n", key.ID)
	}
	call := found.Call()
	_, err = fmt.Fprintf(command.OutOrStdout(), "approved %s for %s: %s\n", describeCall(call), duration.Format(signed.Lasts), call.Fingerprint)
	return err
}

// deliver needs no database for a call that is spelt out and whose receipt goes in a folder.
func (f *approveFlags) deliver(signed *operator.Approval, waits bool) error {
	record := func(options store.Options, put func(operator.Approval, *store.Store) error) error {
		return f.store.toDecide(options, func(s *store.Store) (err error) {
			signed.Found, err = signed.AsKnownTo(s)
			if err != nil {
				return err
			}
			return put(*signed, s)
		})
	}
	if f.out == "" {
		return record(store.Options{Create: true}, operator.Approval.StoreIn)
	}
	// The database comes first, since it says who has won. A folder that cannot be made must not end the wait.
	if err := os.MkdirAll(f.out, 0o700); err != nil {
		return err
	}
	if _, noKey := f.store.privateKey(); waits || noKey == nil {
		if err := record(store.Options{}, operator.Approval.NoteIn); err != nil && waits {
			return err
		} else if err != nil {
			noteNoEntry(err)
		}
	}
	return signed.Call().WriteTo(f.out, signed.Receipt)
}

func (f *approveFlags) find(command *cobra.Command, key *keys.Private) (found operator.Found, err error) {
	if !command.Flags().Changed("fingerprint") {
		return f.speltOut(command)
	}
	query, err := queryOf(f.fingerprint, f.taskID)
	if err != nil {
		return found, err
	}
	err = f.store.with(store.Operations, store.Options{}, func(s *store.Store) (err error) {
		found, err = operator.FindToApprove(s, query, key)
		return err
	})
	return found, err
}

// everyResult stands in for a task's earlier results, which only the gate looks up.
type everyResult struct{}

func (everyResult) HasReturned(rule.Returned) bool { return true }

func (f *approveFlags) speltOut(command *cobra.Command) (operator.Found, error) {
	f.call.task = taskContextPath(f.call.task)
	call, err := f.call.read(command)
	if err != nil {
		return operator.Found{}, err
	}
	m, taskID := call.release.Manifest, decision.TaskID(call.Task)
	_, err = call.fingerprint()
	call.Results = everyResult{}
	checked, refused := call.decider.Check(call.Call)
	switch {
	case err != nil:
		return operator.Found{}, err
	case m.Tool(call.Tool) == nil:
		return operator.Found{}, rejected(fmt.Errorf("the manifest declares no tool %s", diag.Quote(call.Tool)))
	case taskID == "":
		return operator.Found{}, rejected(errors.New("a receipt is for one task, so it needs a --task-context with a taskId"))
	case checked == nil:
		fmt.Fprint(os.Stderr, "The gate will refuse this call, whatever its receipt says:\n", describeVerdict(refused, paletteFor(os.Stderr)))
	}
	fingerprint := decision.ExactFingerprint(m.Digest(), call.Tool, call.Arguments)
	tool := m.Tool(call.Tool)
	entry := ledger.Entry{ReleaseName: m.Release, Recorded: ledger.Recorded(tool.Recorded(call.Arguments))}
	return operator.SpeltOut(approval.For(tool, m.Digest(), fingerprint, taskID), entry), nil
}
