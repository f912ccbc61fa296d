package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/wrap"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

type wrapFlags struct {
	options wrap.Options
	timeout period
}

func wrapCommand() *cobra.Command {
	f := wrapFlags{timeout: period{30 * time.Second}}
	command := &cobra.Command{
		Use: "wrap CONFIG", Short: "Put each server of a host's configuration behind a gate",
		Long: "Rewrite each server in the configuration of a host, such as Claude, Cursor or VS Code, to start behind a gate.\n" +
			"If there is no manifest, draft one from the servers. The exit status is 1 if a server is left without a gate.",
		Example: "  cloakpipe wrap --learn .mcp.json\n  cloakpipe wrap .vscode/mcp.json --manifest cloakpipe.manifest.yaml",
		Args:    takes("CONFIG"), RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.options.Manifest, "manifest", "", "the manifest's `FILE` (default the one that the gates have, or else the one beside CONFIG)")
	flags.BoolVar(&f.options.Learn, "learn", false, "refuse nothing yet, and capture each call for infer")
	flags.BoolVar(&f.options.Pin, "pin", false, "pin each server's tools as they are now, and show what has changed")
	flags.BoolVar(&f.options.IsDryRun, "dry-run", false, "show each gate's command, but start no server and write no file")
	flags.Var(&f.timeout, "timeout", "how long a server may take to start and list its tools")
	return command
}

func (f *wrapFlags) run(command *cobra.Command, args []string) error {
	config := args[0]
	if err := f.resolve(&config); err != nil {
		return err
	}
	// A server is in a group of its own, which a Ctrl-C does not reach.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := wrap.Wrap(ctx, config, f.options)
	if reports, has := errors.AsType[render.Errors](err); has {
		return show(reports...)
	}
	if err != nil {
		return err
	}
	if len(result.Servers) == 0 {
		return rejected(fmt.Errorf("%s lists no server", fromHere(config)))
	}
	for _, warning := range result.Warnings {
		complain(warning)
	}
	out := command.OutOrStdout()
	if f.options.IsDryRun {
		return f.printPlan(out, result)
	}
	if result.IsDrafted {
		fmt.Fprintln(out, "drafted", fromHere(result.Manifest))
	}
	printDrifts(out, result.Drifts)
	if result.Pinned != nil {
		fmt.Fprintln(out, "pinned the tools of", diag.QuotedList(result.Pinned, "and"), "in", fromHere(filepath.Join(filepath.Dir(result.Manifest), toolset.LockName)))
	}
	err = printOutcomes(out, "wrapped", result.Servers)
	if slices.ContainsFunc(result.Servers, (*wrap.Outcome).IsDone) {
		f.printNextSteps(out, config, result)
	}
	return err
}

// resolve makes every path absolute, and names the records, since a host has neither this folder nor these variables.
func (f *wrapFlags) resolve(config *string) (err error) {
	o, at := &f.options, new(storeFlags).resolved()
	o.Timeout, o.ApproverKey, o.List = f.timeout.Duration, inHome("approver.key"), inHome(wrap.ListName)
	if o.ApproverKey == "" {
		return errNoHome
	}
	for _, path := range []*string{config, &o.Manifest, &o.ApproverKey, &o.List, &at.db, &at.ledger, &at.operations, &at.state, &at.signingKey} {
		if *path != "" && !store.IsPostgres(*path) {
			*path, err = filepath.Abs(*path)
		}
		if err != nil {
			return err
		}
	}
	for _, place := range []struct{ flag, variable, location string }{
		{"--db", "CLOAKPIPE_DB", at.db}, {"--ledger-db", "CLOAKPIPE_LEDGER_DB", at.ledger}, {"--operations-db", "CLOAKPIPE_OPERATIONS_DB", at.operations},
		{"--state-db", "CLOAKPIPE_STATE_DB", at.state}, {"--signing-key", "CLOAKPIPE_SIGNING_KEY", at.signingKey},
	} {
		switch {
		case place.flag != "--db" && place.location == at.db:
		case store.IsPostgres(place.location):
			complain(place.variable + " may hold a password, so it is not written down; set it in the host's environment too")
		default:
			o.StoreFlags = append(o.StoreFlags, place.flag, place.location)
		}
	}
	o.Program, err = os.Executable()
	return err
}

// printOutcomes gives errRejected if an entry could not be changed.
func printOutcomes(out io.Writer, verb string, outcomes []*wrap.Outcome) (err error) {
	for _, server := range outcomes {
		switch name := diag.Quote(server.Name); {
		case server.Err != nil:
			err = rejected(fmt.Errorf("%s is left as it was: %w", name, server.Err))
		case server.Skipped != "":
			fmt.Fprintf(out, "skipped %s: %s\n", name, server.Skipped)
		default:
			fmt.Fprintln(out, verb, name)
		}
	}
	return err
}

// printPlan leaves out each server's own command, which may hold a secret.
func (f *wrapFlags) printPlan(out io.Writer, result *wrap.Result) (err error) {
	if result.IsDrafted {
		fmt.Fprintln(out, "would draft", fromHere(result.Manifest))
	}
	for _, server := range result.Servers {
		err = errors.Join(err, printOutcomes(out, "would wrap", []*wrap.Outcome{server}))
		if server.IsDone() {
			fmt.Fprintln(out, " ", diag.Printable(shellquote.Join(append([]string{"cloakpipe"}, server.GateWords()...)...)))
		}
	}
	return err
}

func (f *wrapFlags) printNextSteps(out io.Writer, config string, result *wrap.Result) {
	step := func(words ...string) {
		fmt.Fprintln(out, "  cloakpipe", diag.Printable(shellquote.Join(words...)))
	}
	manifest := fromHere(result.Manifest)
	if f.options.Learn {
		fmt.Fprintln(out, "\nRestart the host, and work with the agent as usual. The gates refuse nothing yet, and capture each call.")
		fmt.Fprintln(out, "Then draft rules from those calls, read the draft, and enforce it:")
		infer := []string{"infer", "--out", manifest, "--force"}
		if manifest != suite.DefaultManifest {
			infer = slices.Insert(infer, 1, fromHere(capture.FolderBeside(result.Manifest)))
		}
		step(infer...)
		step("wrap", fromHere(config))
		return
	}
	fmt.Fprintln(out)
	if result.IsDrafted {
		fmt.Fprintln(out, "The draft allows all that the servers offer, so narrow it to what the agent needs.")
	}
	fmt.Fprintln(out, "Restart the host, and the gates enforce", manifest+". To see their decisions, and to approve a call that waits:")
	step("console", "--key", f.options.ApproverKey, "--manifest", manifest)
}

func unwrapCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unwrap CONFIG", Short: "Give a host's configuration back the entries that wrap has changed",
		Example: "  cloakpipe unwrap .mcp.json", Args: takes("CONFIG"),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			outcomes, err := wrap.Unwrap(config)
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			err = printOutcomes(out, "unwrapped", outcomes)
			if slices.ContainsFunc(outcomes, (*wrap.Outcome).IsDone) {
				fmt.Fprintln(out, "\nRestart the host. The manifest, the captures and the ledger are kept.")
			} else if err == nil {
				fmt.Fprintln(out, "no server is wrapped in", fromHere(config))
			}
			return err
		},
	}
}

// fromHere shows an absolute path from the current folder, if it is inside that.
func fromHere(path string) string {
	here, _ := os.Getwd() // without one, Rel fails
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return render.Path(path)
}
