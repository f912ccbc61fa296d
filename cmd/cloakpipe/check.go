package main

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

func checkCommand() *cobra.Command {
	var output reportFlags
	var fixes bool
	command := &cobra.Command{
		Use:   "check [PATH…]",
		Short: "Compile manifests, rules files, policies and tests, and print what is wrong",
		Long: "Print what is wrong in the files that you name, or in the manifests, rules files, policies and tests under a folder (by default the current one).\n" +
			"A folder with none of them is an error, so that a CI job cannot pass by checking nothing.",
		Example: "  cloakpipe check\n  cloakpipe check agents/ --strict --format github",
		RunE: func(command *cobra.Command, paths []string) error {
			return output.report(command, func() ([]diag.Report, error) { return check(orHere(paths), fixes) })
		},
	}
	output.addTo(command)
	command.Flags().BoolVar(&fixes, "fix", false, "first make each fix that has no alternative, and cannot change what is allowed or meant")
	return command
}

func validateCommand() *cobra.Command {
	var contracts []string
	var output reportFlags
	command := &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check one gate manifest of any name, and the files that it names",
		Example: "  cloakpipe manifest validate release.yaml",
		Args:    takes("the manifest's path"),
		RunE: func(command *cobra.Command, args []string) error {
			return output.report(command, func() ([]diag.Report, error) {
				if manifest.IsRulesFile(args[0]) && len(contracts) == 0 {
					return check(args, false)
				}
				release, err := workspace.LoadRelease(disk.FS, args[0], contracts...)
				if err != nil {
					return nil, err
				}
				return release.Review(), nil
			})
		},
	}
	output.addTo(command)
	addContractsFlag(command.Flags(), &contracts)
	return command
}

func check(paths []string, fixes bool) ([]diag.Report, error) {
	w := workspace.New(disk.FS)
	all, err := w.FilesToCheck(paths)
	if err != nil {
		return nil, err
	}
	holdDownHeap(checkHeap(len(all)))
	reports, err := w.CheckAll(all)
	if err == nil && fixes {
		err = fix(w, reports)
		if err == nil {
			reports, err = w.CheckAll(all)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.PassedOver)) {
		complain(fmt.Sprintf("%s is passed over, and so are the warnings that need it: %s", path, files.WhyUnreadable(w.PassedOver[path])))
	}
	return reports, err
}

// fix rewrites the files that have safe fixes, in the encoding that they have.
func fix(w *workspace.Workspace, reports []diag.Report) error {
	render.SortReports(reports)
	for _, report := range reports {
		fixed := w.Fixed(report, w.KindIn(report.File.Path))
		if fixed == report.File {
			continue
		}
		if err := rewrite(fixed, "fix"); err != nil {
			return err
		}
		w.SetBuffer(fixed)
		fmt.Fprintln(os.Stderr, "fixed", render.Path(fixed.Path))
	}
	return nil
}
