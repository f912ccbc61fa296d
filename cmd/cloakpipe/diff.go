package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/compare"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
)

type diffFlags struct {
	formatFlags
	base, failOn string
}

func diffCommand() *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use: "diff (OLD NEW | --base REV [PATH…])", Short: "Show what a change newly allows, and what it no longer does",
		Long: "Show what a change newly allows, and what it no longer does, each with a call that proves it.\n" +
			"OLD and NEW are manifests: a file, or REV:PATH in git. --base compares each manifest under the paths with itself at a revision.",
		Example: "  cloakpipe diff HEAD:cloakpipe.manifest.yaml cloakpipe.manifest.yaml\n  cloakpipe diff --base origin/main --format markdown --fail-on wider",
		RunE:    f.run,
	}
	f.add(command, "markdown")
	command.Flags().StringVar(&f.base, "base", "", "the git `REVISION` to compare the files on disk with")
	choiceFlag(command, &f.failOn, "fail-on", "exit 1 unless the verdict is same or narrower", "", "wider")
	return command
}

func (f *diffFlags) changes(command *cobra.Command, args []string) ([]change.Change, error) {
	if command.Flags().Changed("base") {
		return compare.WithBase(f.base, orHere(args), complain)
	}
	takesBothSides := takes("the old manifest and the new, or --base", "the new manifest too; for a revision against the files on disk, write --base REV")
	if err := takesBothSides(command, args); err != nil {
		return nil, err
	}
	return compare.Named(args[0], args[1], complain)
}

func (f *diffFlags) run(command *cobra.Command, args []string) error {
	changes, err := f.changes(command, args)
	if reports, has := errors.AsType[render.Errors](err); has {
		return show(reports...)
	}
	if err != nil {
		return err
	}
	out, verdict := command.OutOrStdout(), change.Verdict(changes)
	switch f.format {
	case "json":
		err = render.Value(out, struct {
			Verdict change.Direction `json:"verdict"`
			Changes []change.Change  `json:"changes"`
		}{verdict, changes})
	case "markdown":
		err = render.ChangesInMarkdown(out, changes)
	default:
		err = render.Changes(out, changes, paletteFor(os.Stdout))
	}
	if err == nil && f.failOn != "" && verdict != change.Same && verdict != change.Narrower {
		return errRejected
	}
	return err
}
