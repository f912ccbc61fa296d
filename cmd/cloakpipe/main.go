// Command cloakpipe checks gate manifests, decides calls against them, and serves editors.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// errRejected is exit status 1: the input was read and rejected, and the command has said why.
// Any other error is status 2: wrong usage, or a file that cannot be read.
var errRejected = errors.New("the input was rejected")

// rejected prints why, and gives errRejected.
func rejected(why error) error {
	complain(why.Error())
	return errRejected
}

// usageError is an error after which the command's --help is worth a look.
type usageError struct{ error }

func main() {
	tuneCollector(gcPercent)
	os.Exit(run())
}

func run() int {
	stdout := bufio.NewWriter(os.Stdout)
	root := rootCommand()
	root.SetOut(stdout)
	failed, err := root.ExecuteC()
	if flushErr := stdout.Flush(); flushErr != nil {
		err = flushErr
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errRejected):
		return 1
	}
	complain(err.Error())
	if errors.As(err, new(operator.Refusal)) {
		return 1
	}
	if errors.As(err, new(usageError)) || errors.As(err, new(workspace.WrongKindError)) {
		fmt.Fprintf(os.Stderr, "Try '%s --help'.\n", failed.CommandPath())
	}
	return 2
}

func complain(message string) {
	fmt.Fprintln(os.Stderr, paletteFor(os.Stderr).Paint(render.Red, "cloakpipe:"), diag.Printable(message))
}

func paletteFor(stream *os.File) render.Palette {
	return render.Palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(stream.Fd())))
}

func rootCommand() *cobra.Command {
	root := group("cloakpipe", "Check CloakPipe manifests, in CI and in the editor, and enforce them at an MCP server", "  cloakpipe check\n  cloakpipe eval --manifest cloakpipe.manifest.yaml --tool read_ticket",
		checkCommand(), fmtCommand(),
		group("manifest", "Validate, hash or migrate one gate manifest", "  cloakpipe manifest hash cloakpipe.manifest.yaml", validateCommand(), hashCommand(), migrateCommand()),
		initCommand(), inferCommand(), toolsCommand(), testCommand(), diffCommand(), explainCommand(),
		evalCommand(), schemaCommand(), lspCommand(),
		wrapCommand(), unwrapCommand(), gateCommand(), approveCommand(), approvalsCommand(), consoleCommand(), operationsCommand(), ledgerCommand(), pluginCommand(),
		group("action", "Print a tool call's fingerprint", "  cloakpipe action fingerprint --manifest cloakpipe.manifest.yaml --tool ping", fingerprintCommand()),
		taskCommand(), eventsCommand(),
		group("release", "Make a key, with keygen", "  cloakpipe release keygen --out approver.key", keygenCommand()))
	root.Long = root.Short + ".\n\nExit status: 0 fine; 1 errors, or a refused call; 2 wrong usage, or a file that cannot be read."
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if bad, is := errors.AsType[*pflag.InvalidValueError](err); is {
			return usagef("--%s takes %s, not %s", bad.GetFlag().Name, cmp.Or(flagValues[bad.GetFlag().Value.Type()], bad.Unwrap().Error()), diag.Quote(bad.GetValue()))
		}
		return usageError{err}
	})
	root.PersistentPreRunE = refuseEmptyPaths
	completeBuiltins(root)
	return root
}

var flagValues = map[string]string{"bool": "true or false", "int": "a whole number", "int64": "a whole number"}

// completeBuiltins gives cobra's own commands what ours have: an example, and status 2 for wrong usage.
func completeBuiltins(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example, completion.Args, completion.RunE = "  source <(cloakpipe completion bash)", root.Args, root.RunE
	for _, shell := range completion.Commands() {
		shell.Example = "  cloakpipe completion " + shell.Name()
	}
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  cloakpipe help manifest hash"
	help.Args = func(_ *cobra.Command, args []string) error {
		if _, rest, _ := root.Find(args); len(rest) > 0 {
			return usagef("there is no command %s", diag.Quote(rest[0]))
		}
		return nil
	}
}

// group is a command that only holds others. Run by itself it is wrong usage, so that a script that forgets the subcommand fails.
func group(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Example: example, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				fmt.Fprint(os.Stderr, command.UsageString()+"\n")
				return fmt.Errorf("%s needs a command", command.Name())
			}
			if near := command.SuggestionsFor(args[0]); len(near) > 0 {
				return usagef("there is no command %s; did you mean %s?", diag.Quote(args[0]), diag.QuotedList(near, "or"))
			}
			return usagef("there is no command %s", diag.Quote(args[0]))
		},
	}
	command.AddCommand(commands...)
	return command
}

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// takes checks that a command has the positional arguments that are named.
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usagef("%s needs %s", command.Name(), names[len(args)])
		case len(args) > len(names):
			return usagef("%s has no use for the argument %s", command.Name(), diag.Quote(args[len(names)]))
		}
		return nil
	}
}

// version is what the Go tool stamps: a tag, a commit, or "(devel)".
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
