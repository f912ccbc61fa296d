package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
)

func addContractsFlag(flags *pflag.FlagSet, contracts *[]string) {
	flags.StringArrayVar(contracts, "tool-contract", nil, "for a legacy AgentRelease, the `FILE` of a ToolContract; repeats")
}

func migrateCommand() *cobra.Command {
	var contracts []string
	command := &cobra.Command{
		Use: "migrate RELEASE", Short: "Print a legacy AgentRelease and its contracts as a current manifest",
		Long:    "Print a legacy AgentRelease and its contracts as a current manifest. What has no equivalent goes to the stricter side, and is named on stderr.",
		Example: "  cloakpipe manifest migrate release.yaml --tool-contract crm.contract.yaml > cloakpipe.manifest.yaml", Args: takes("the AgentRelease's path"),
		RunE: func(command *cobra.Command, args []string) error {
			release, err := valid(workspace.LoadBoundRelease(disk.FS, args[0], contracts))
			if err != nil {
				return err
			}
			if !release.Manifest.IsLegacy() {
				return fmt.Errorf("%s is a current manifest already", args[0])
			}
			yaml, notes := release.Manifest.Migrate()
			for _, note := range notes {
				fmt.Fprintln(os.Stderr, "note:", note)
			}
			_, err = fmt.Fprint(command.OutOrStdout(), yaml)
			return err
		},
	}
	addContractsFlag(command.Flags(), &contracts)
	return command
}
