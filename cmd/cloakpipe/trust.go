package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

func trustCommand() *cobra.Command {
	return group("trust", "Say which publishers this repository trusts, in .cloakpipe/publishers.json", "  cloakpipe plugin trust list",
		setStandingCommand("add", "Trust a publisher", plugin.Trusted), setStandingCommand("revoke", "Refuse a publisher's packages", plugin.Revoked), listPublishersCommand())
}

// publishersPath is at the repository's root, or else in the current folder.
func publishersPath() string {
	const name = ".cloakpipe/publishers.json"
	folder, err := os.Getwd()
	for previous := ""; err == nil && folder != previous; previous, folder = folder, filepath.Dir(folder) {
		for _, marker := range []string{".git", ".tovio"} {
			if _, err := os.Lstat(filepath.Join(folder, marker)); err == nil {
				return filepath.Join(folder, name)
			}
		}
	}
	return name
}

func readPublishers(path string) (*plugin.Publishers, error) {
	file, err := files.Read(disk.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return &plugin.Publishers{}, nil
	}
	var publishers *plugin.Publishers
	if err == nil {
		publishers, err = plugin.ParsePublishers(file.Text)
	}
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return publishers, nil
}

func setStandingCommand(name, short string, standing plugin.TrustStatus) *cobra.Command {
	return &cobra.Command{
		Use: name + " IDENTITY", Short: short, Example: "  cloakpipe plugin trust " + name + " did:key:" + strings.Repeat("3b6a27bc", 8), Args: takes("a publisher's identity"),
		RunE: func(command *cobra.Command, args []string) error {
			if !plugin.IsIdentity(args[0]) {
				return usagef("an identity is did:key: and 64 hex digits, which %s is not", diag.Quote(args[0]))
			}
			path := publishersPath()
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			err := atomicfile.Exclusively(path, func() error {
				publishers, err := readPublishers(path)
				if err != nil {
					return err
				}
				text, err := publishers.Set(args[0], standing)
				if err != nil {
					return err
				}
				return atomicfile.Replace(path, text, 0o644)
			})
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), args[0], "is", standing)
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
			publishers, err := readPublishers(publishersPath())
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
