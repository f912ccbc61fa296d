package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

func checkCommand() *cobra.Command {
	var output reportFlags
	command := &cobra.Command{
		Use:   "check [PATH…]",
		Short: "Compile manifests and policies, and print what is wrong",
		Long: "Compile each file, or each manifest and policy under a folder (by default the current one), and print what is wrong.\n" +
			"A folder with none of them is an error, so that a CI job cannot pass by checking nothing.",
		Example: "  cloakpipe check\n  cloakpipe check agents/ --format json",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			return output.report(command, func() ([]diag.Report, error) { return check(paths) })
		},
	}
	output.addTo(command)
	return command
}

func validateCommand() *cobra.Command {
	var contracts []string
	var output reportFlags
	command := &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check one gate manifest of any name, and its policy",
		Example: "  cloakpipe manifest validate release.yaml",
		Args:    takes("the manifest's path"),
		RunE: func(command *cobra.Command, args []string) error {
			return output.report(command, func() ([]diag.Report, error) {
				release, err := workspace.LoadRelease(args[0], contracts...)
				if err != nil {
					return nil, err
				}
				return release.Reports, nil
			})
		},
	}
	output.addTo(command)
	addContractsFlag(command.Flags(), &contracts)
	return command
}

// check reports each file once, however many paths and manifests lead to it.
func check(paths []string) ([]diag.Report, error) {
	w, reports := workspace.New(), map[string]diag.Report{}
	for _, path := range paths {
		files, err := filesAt(w, path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := w.Check(file.Path, file.Kind)
			if err != nil {
				return nil, workspace.Unreadable(file.Path, err)
			}
			for _, report := range found {
				absolute, _ := filepath.Abs(report.File.Path) // it fails only without a current folder, and the file was read
				reports[absolute] = report
			}
			if file.Kind == workspace.Manifest {
				w.Forget(file.Path) // its tree is far larger than its report
			}
		}
	}
	return slices.Collect(maps.Values(reports)), nil
}

func filesAt(w *workspace.Workspace, path string) ([]workspace.Found, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filesUnder(path)
	}
	path, err := w.Load(path)
	if err != nil {
		return nil, err
	}
	kind := w.Kind(path)
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		kind = workspace.Plugin
	} else if kind == workspace.Other {
		kind = workspace.Manifest
	}
	return []workspace.Found{{Path: path, Kind: kind}}, nil
}

func filesUnder(folder string) ([]workspace.Found, error) {
	files, failures := workspace.Scan(folder)
	if failed := (*fs.PathError)(nil); errors.As(errors.Join(failures...), &failed) {
		return nil, workspace.Unreadable(failed.Path, failed)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is nothing to check under %s: no file is named cloakpipe.manifest.yaml, *.cloakpipe.yaml or the like",
			diag.Quote(folder))
	}
	return files, nil
}

// reportFlags are shared by the commands whose result is diagnostics.
type reportFlags struct {
	format         string
	json, isStrict bool
}

func (f *reportFlags) addTo(command *cobra.Command) {
	choiceFlag(command, &f.format, "format", "how to print", "text", "json")
	command.Flags().BoolVar(&f.json, "json", false, "the same as --format json")
	command.Flags().BoolVar(&f.isStrict, "strict", false, "fail on warnings too")
}

func (f *reportFlags) report(command *cobra.Command, compile func() ([]diag.Report, error)) error {
	if f.json && f.format != "json" && command.Flags().Changed("format") {
		return usagef("--json and --format %s ask for different things", f.format)
	}
	reports, err := compile()
	if err != nil {
		return err
	}
	slices.SortFunc(reports, func(a, b diag.Report) int {
		return strings.Compare(filepath.ToSlash(a.File.Path), filepath.ToSlash(b.File.Path))
	})
	out := command.OutOrStdout()
	if f.json || f.format == "json" {
		err = render.JSON(out, reports)
	} else if err = render.Text(out, reports, paletteFor(os.Stdout)); err == nil {
		_, err = fmt.Fprintln(out, tally(reports))
	}
	if err == nil && (diag.Count(diag.Error, reports...) > 0 || f.isStrict && diag.Count(diag.Warning, reports...) > 0) {
		return errWanting
	}
	return err
}

// tally is the closing line.
func tally(reports []diag.Report) string {
	found := counted(diag.Count(diag.Error, reports...), "error")
	if warnings := diag.Count(diag.Warning, reports...); warnings > 0 {
		found += " and " + counted(warnings, "warning")
	}
	return found + " in " + counted(len(reports), "file")
}

func counted(count int, noun string) string {
	switch count {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
