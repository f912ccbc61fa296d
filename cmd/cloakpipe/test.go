package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
)

type testFlags struct {
	formatFlags
	showsCoverage bool
}

func testCommand() *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use: "test [PATH…]", Short: "Run a manifest's tests, and prove its claims",
		Long: "Run each file of tests, or each cloakpipe.tests.yaml and *.cloakpipe.tests.yaml under a folder (by default the current one).\n" +
			"A test is one call, decided as `eval` would. A claim passes only if it is proved. Nothing is started or stored.",
		Example: "  cloakpipe test --coverage\n  cloakpipe test --format junit > report.xml",
		RunE:    f.run,
	}
	f.add(command, "junit", "github")
	command.Flags().BoolVar(&f.showsCoverage, "coverage", false, "list the rules, conditions and policies that the tests do not fully cover")
	return command
}

func (f *testFlags) run(command *cobra.Command, paths []string) error {
	runs, err := workspace.New(disk.FS).RunAll(orHere(paths))
	if err != nil {
		return err
	}
	summary := render.SummarizeTests(runs, f.showsCoverage)
	out, prose := command.OutOrStdout(), io.Writer(os.Stderr)
	switch f.format {
	case "json":
		err = render.Value(out, summary)
		prose = io.Discard
	case "junit":
		err = render.JUnit(out, runs)
	case "github":
		err = render.GitHub(out, summary.Reports, disk.FromRepositoryRoot)
	default:
		err = render.Text(out, summary.Reports, paletteFor(os.Stdout))
		prose = out
	}
	summary.Print(prose)
	if err == nil && !summary.Valid {
		return errRejected
	}
	return err
}
