package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// reportFlags are shared by the commands whose result is diagnostics.
type reportFlags struct {
	formatFlags
	isStrict bool
}

// formatFlags are --format and its shorthand.
type formatFlags struct {
	format string
	json   bool
}

func (f *formatFlags) add(command *cobra.Command, others ...string) {
	choiceFlag(command, &f.format, "format", "how to print", append([]string{"text", "json"}, others...)...)
	command.Flags().BoolVar(&f.json, "json", false, "the same as --format json")
	command.PreRunE = func(*cobra.Command, []string) error {
		if f.json && f.format != "json" && command.Flags().Changed("format") {
			return usagef("--json and --format %s ask for different things", f.format)
		}
		if f.json {
			f.format = "json"
		}
		return nil
	}
}

func (f *reportFlags) addTo(command *cobra.Command) {
	f.add(command, "sarif", "github")
	command.Flags().BoolVar(&f.isStrict, "strict", false, "fail on warnings too")
}

func (f *reportFlags) report(command *cobra.Command, compile func() ([]diag.Report, error)) error {
	reports, err := compile()
	if err != nil {
		return err
	}
	render.SortReports(reports)
	out := command.OutOrStdout()
	switch f.format {
	case "json":
		err = render.JSON(out, reports)
	case "sarif":
		err = render.SARIF(out, reports, version(), disk.FromRepositoryRoot)
	case "github":
		err = render.GitHub(out, reports, disk.FromRepositoryRoot)
		fmt.Fprintln(os.Stderr, tally(reports))
	default:
		err = render.Text(out, reports, paletteFor(os.Stdout))
		if err == nil {
			_, err = fmt.Fprintln(out, tally(reports))
		}
	}
	if err == nil && (diag.Count(diag.Error, reports...) > 0 || f.isStrict && diag.Count(diag.Warning, reports...) > 0) {
		return errRejected
	}
	return err
}

// tally is the closing line.
func tally(reports []diag.Report) string {
	found := render.Counted(diag.Count(diag.Error, reports...), "error")
	if warnings := diag.Count(diag.Warning, reports...); warnings > 0 {
		found += " and " + render.Counted(warnings, "warning")
	}
	return found + " in " + render.Counted(len(reports), "file")
}
