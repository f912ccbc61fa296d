package main

import (
	"errors"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/schema"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/lsp"
)

func lspCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "lsp",
		Short:   "Run the language server on stdin and stdout",
		Long:    "Run the language server on stdin and stdout. An editor starts this; its log goes to stderr.",
		Example: "  cloakpipe lsp",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			holdDownHeap(editorHeap)
			err := lsp.Serve(command.Context(), os.Stdin, os.Stdout, lsp.Options{Version: version(), Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
			if err == nil {
				return nil
			}
			if !errors.Is(err, lsp.ErrNoShutdown) {
				complain("the connection to the editor broke: " + err.Error())
			}
			return errRejected
		},
	}
	command.Flags().Bool("stdio", true, "ignored; some editors pass it")
	command.Flags().String("clientProcessId", "", "ignored; the server ends when its stdin does")
	return command
}

func schemaCommand() *cobra.Command {
	var names []string
	for _, kind := range schema.Kinds() {
		names = append(names, string(kind))
	}
	return &cobra.Command{
		Use:       "schema NAME",
		Short:     "Print a JSON Schema, for an editor without the language server",
		Long:      "Print a JSON Schema, for an editor without the language server. NAME is " + diag.List(names, "or") + ".",
		Example:   "  cloakpipe schema manifest > cloakpipe.manifest.schema.json",
		Args:      takes("a name: " + diag.List(names, "or")),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains(names, args[0]) {
				return usagef("there is no schema %s; there is %s", diag.Quote(args[0]), diag.List(names, "and"))
			}
			text, err := schema.Of(workspace.Kind(args[0]))
			if err == nil {
				_, err = command.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
