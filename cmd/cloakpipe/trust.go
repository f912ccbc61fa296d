package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/pluginpkg"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func trustCommand() *cobra.Command {
	return group("trust", "Say which publishers this repository trusts, in .cloakpipe/publishers.json", "  cloakpipe plugin trust list",
		setTrustCommand("add", "Trust a publisher", plugin.Trusted), setTrustCommand("revoke", "Refuse a publisher's packages", plugin.Revoked), listPublishersCommand())
}

func setTrustCommand(name, short string, status plugin.TrustStatus) *cobra.Command {
	return &cobra.Command{
		Use: name + " IDENTITY", Short: short, Example: "  cloakpipe plugin trust " + name + " did:key:" + strings.Repeat("3b6a27bc", 8), Args: takes("a publisher's identity"),
		RunE: func(command *cobra.Command, args []string) error {
			if !plugin.IsIdentity(args[0]) {
				return usagef("an identity is did:key: and 64 hex digits, which %s is not", diag.Quote(args[0]))
			}
			err := pluginpkg.SetTrust(args[0], status)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), args[0], "is", status)
			}
			return err
		},
	}
}

func listPublishersCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "list", Short: "List the trusted and the revoked publishers", Example: "  cloakpipe plugin trust list", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			publishers, err := pluginpkg.Publishers()
			if err != nil {
				return err
			}
			if asJSON {
				return render.Value(command.OutOrStdout(), publishers.Publishers)
			}
			for _, publisher := range publishers.Publishers {
				fmt.Fprintln(command.OutOrStdout(), publisher.Identity, publisher.Status)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	return command
}
