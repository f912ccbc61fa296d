package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/yamlfmt"
)

func fmtCommand() *cobra.Command {
	var onlyChecks bool
	command := &cobra.Command{
		Use:   "fmt [PATH…]",
		Short: "Give manifests, rules files and tests in YAML one layout",
		Long: "Format the YAML files that you name, or the manifests, rules files and tests under a folder (by default the current one).\n" +
			"Values, comments and digests stay the same.\n" +
			"A file with a syntax error is left alone, and so are JSON, TOML and Cedar.",
		Example: "  cloakpipe fmt\n  cloakpipe fmt agents/ --check",
		RunE: func(command *cobra.Command, named []string) error {
			paths, err := workspace.New(disk.FS).FilesToFormat(orHere(named))
			if err != nil {
				return err
			}
			return formatAll(command.OutOrStdout(), paths, onlyChecks)
		},
	}
	command.Flags().BoolVar(&onlyChecks, "check", false, "write nothing, but print a diff and exit 1 if a file would change")
	return command
}

// formatAll goes on after a file that fails, and returns the gravest failure.
func formatAll(out io.Writer, paths []string, onlyChecks bool) (gravest error) {
	for _, path := range paths {
		err := formatFile(out, path, onlyChecks)
		switch {
		case err == nil:
		case gravest == nil || errors.Is(gravest, errRejected):
			gravest = err
		case !errors.Is(err, errRejected):
			complain(gravest.Error())
			gravest = err
		}
	}
	return gravest
}

func formatFile(out io.Writer, path string, onlyChecks bool) error {
	file, err := workspace.ReadToFormat(disk.FS, path)
	if err != nil {
		return err
	}
	result, err := yamlfmt.Format(file)
	if broken, is := errors.AsType[yamlfmt.SyntaxError](err); is {
		return show(broken.Report)
	}
	switch {
	case err != nil:
		return rejected(fmt.Errorf("%s is left as it is: %w", path, err))
	case len(result.Edits) == 0:
		return nil
	case onlyChecks:
		fmt.Fprint(out, render.Patch(file, result.File))
		return errRejected
	}
	if err := rewrite(result.File, "format"); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "formatted", render.Path(path))
	return nil
}

// rewrite saves a new text for one of the user's files, unless that is read-only. verb names the command's work in the error.
func rewrite(file *source.File, verb string) error {
	if info, err := os.Stat(file.Path); err != nil || !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("cannot %s %s: it is read-only, or not a regular file", verb, file.Path)
	}
	return atomicfile.Replace(file.Path, []byte(file.Saved), 0o644)
}
