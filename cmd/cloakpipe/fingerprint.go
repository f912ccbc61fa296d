package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func fingerprintCommand() *cobra.Command {
	var f callFlags
	command := &cobra.Command{
		Use: "fingerprint --manifest FILE --tool NAME", Short: "Print the fingerprint that names one call to one manifest",
		Example: `  cloakpipe action fingerprint --manifest cloakpipe.manifest.yaml --tool issue_refund --args '{"amount": 250}'`, Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			call, err := f.read(command)
			if err != nil {
				return err
			}
			fingerprint, err := call.fingerprint()
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), fingerprint)
			}
			return err
		},
	}
	f.addTo(command.Flags())
	return command
}
