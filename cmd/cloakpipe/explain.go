package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/explain"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain CODE", Short: "Say why an error or a warning matters, with a wrong and a right example",
		Example: "  cloakpipe explain pattern-open-host", Args: takes("a code, such as pattern-open-host"), ValidArgs: diag.CodeNames(),
		RunE: func(command *cobra.Command, args []string) error {
			lesson, is := explain.Of(diag.Code(args[0]))
			if near := spell.Nearest(args[0], diag.CodeNames()); !is && near != nil {
				return usagef("there is no code %s; did you mean %s?", diag.Quote(args[0]), diag.QuotedList(near, "or"))
			} else if !is {
				return usagef("there is no code %s; a message has its code in square brackets", diag.Quote(args[0]))
			}
			_, err := fmt.Fprint(command.OutOrStdout(), lesson)
			return err
		},
	}
}
