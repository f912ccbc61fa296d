package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
)

type digests struct {
	Release  string  `json:"release"`
	Version  string  `json:"version"`
	Manifest string  `json:"manifest_digest"`
	Policy   *string `json:"policy_digest"`
}

func hashCommand() *cobra.Command {
	var asJSON bool
	var contracts []string
	command := &cobra.Command{
		Use:     "hash FILE",
		Short:   "Print a manifest's digest",
		Long:    "Print a manifest's digest, which no comment, quoting or order of keys changes. A manifest with errors has none.",
		Example: "  cloakpipe manifest hash cloakpipe.manifest.yaml --json",
		Args:    takes("the manifest's path"),
		RunE: func(command *cobra.Command, args []string) error {
			release, err := valid(workspace.LoadRelease(disk.FS, args[0], contracts...))
			if err != nil {
				return err
			}
			m := release.Manifest
			if !asJSON {
				_, err := fmt.Fprintln(command.OutOrStdout(), m.Digest())
				return err
			}
			result := digests{Release: m.Release, Version: m.Version, Manifest: m.Digest()}
			if release.Policy != nil {
				result.Policy = new(release.Policy.Digest())
			}
			return render.Value(command.OutOrStdout(), result)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the release, the version and the policy's digest too, as JSON")
	addContractsFlag(command.Flags(), &contracts)
	return command
}
