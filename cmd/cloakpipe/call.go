package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/taskcontext"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// callFlags spell out one call.
type callFlags struct {
	manifest, tool, arguments, task string
	contracts                       []string
	// isDecided is true if the call gets a verdict. A fingerprint, and so a receipt, needs only a legacy release's own digest.
	isDecided bool
}

func (f *callFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.manifest, "manifest", "", "the gate manifest's `FILE`")
	flags.StringVar(&f.tool, "tool", "", "the `NAME` of the tool that is called")
	flags.StringVar(&f.arguments, "args", "{}", "the arguments: `JSON` text if it starts with {, stdin if it is -, and else a file")
	flags.StringVar(&f.task, "task-context", "", "a JSON `FILE` with the task context")
	addContractsFlag(flags, &f.contracts)
}

// namedCall is a call with the release that decides it.
type namedCall struct {
	decision.Call
	release *workspace.Release
	decider *decision.Decider
}

func (f *callFlags) read(command *cobra.Command) (call namedCall, err error) {
	err = needs(command, "manifest", "tool")
	if err != nil {
		return call, err
	}
	call.Arguments, err = readJSON("--args", f.arguments, "{")
	if err != nil {
		return call, err
	}
	call.Task, err = readTaskContext(f.task)
	if err != nil {
		return call, err
	}
	if f.contracts == nil && !f.isDecided {
		call.release, err = valid(workspace.LoadRelease(disk.FS, f.manifest))
	} else {
		call.release, err = valid(workspace.LoadBoundRelease(disk.FS, f.manifest, f.contracts))
	}
	if err != nil {
		return call, err
	}
	call.Tool, call.decider = f.tool, call.release.Decider()
	return call, nil
}

func (c namedCall) fingerprint() (string, error) {
	fingerprint := c.decider.Fingerprint(c.Tool, c.Arguments)
	if fingerprint == "" {
		return "", rejected(errors.New("the arguments hold a number beyond a float64, so the call has no fingerprint"))
	}
	return fingerprint, nil
}

// readJSON reads the value of --args or --before. What is not JSON makes no call to decide, so it is wrong usage.
func readJSON(flag, given, bracket string) (jsonval.Value, error) {
	var file *source.File
	var err error
	switch {
	case strings.HasPrefix(strings.TrimSpace(given), bracket):
		file = source.New(flag, given)
	case given == "-":
		file, err = files.ReadStream("stdin", os.Stdin, files.ReadLimit)
	default:
		file, err = files.Read(disk.FS, given)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%s is JSON text only if it starts with %s)", files.Unreadable(given, err), flag, bracket)
	}
	value, err := parseJSON(file)
	if errors.Is(err, errRejected) {
		return nil, errors.New("the value of " + flag + " is not JSON that the gate would read")
	}
	return value, err
}

func readTaskContext(path string) (jsonval.Object, error) {
	if path == "" {
		return nil, nil
	}
	file, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	// This shows where a syntax error is.
	if _, err := parseJSON(file); err != nil {
		return nil, err
	}
	task, err := taskcontext.Parse(file.Text)
	if err != nil {
		complain(fmt.Sprintf(`the task context in %s must be a JSON object, such as {"taskId": "t-1"}, with no number beyond a float64`, path))
		return nil, errRejected
	}
	return task, nil
}

// parseJSON reads JSON as the gate does, and shows where it is not.
func parseJSON(file *source.File) (jsonval.Value, error) {
	if why, bad := diag.Unreadable(file, diag.Syntax); bad {
		return nil, show(diag.NewReport(file, []diag.Diagnostic{why}))
	}
	value, err := jsonval.Parse(file.Text)
	if err == nil {
		return value, nil
	}
	report := diag.NewReport(file, syntax.ParseJSON(file.Text).Diagnostics)
	if len(report.Diagnostics) > 0 && report.Diagnostics[0].Code == diag.TooLarge {
		// That is a manifest's limit, which is not the one for a call.
		complain(fmt.Sprintf("%s is not strict JSON, or nests more than %d levels deep", file.Path, jsonval.MaxDepth))
		return nil, errRejected
	}
	return nil, show(report)
}
