package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

func keygenCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use: "keygen --out FILE", Short: "Make a key, for an approver or a ledger, and print its public part",
		Example: "  cloakpipe release keygen --out approver.key > approver.pub", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := needs(command, "out"); err != nil {
				return err
			}
			key := keys.Generate()
			if err := key.Save(out); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists, and a key is never overwritten", out)
			} else if err != nil {
				return err
			}
			return render.Value(command.OutOrStdout(), key.Public)
		},
	}
	command.Flags().StringVar(&out, "out", "", "the `FILE` to create")
	return command
}
