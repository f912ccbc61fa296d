package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

func pluginCommand() *cobra.Command {
	return group("plugin", "Check, sign and verify a Tovio plugin's package", "  cloakpipe plugin validate .",
		validatePluginCommand(), signPluginCommand(), verifyPluginCommand(), trustCommand())
}

// readPlugin takes a package's folder, or a manifest of any name.
func readPlugin(path string) (*plugin.Manifest, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path += string(filepath.Separator) + plugin.FileName
	}
	file, err := files.Read(disk.FS, disk.FS.Clean(path))
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return plugin.Compile(file), nil
}

func validatePluginCommand() *cobra.Command {
	var output reportFlags
	command := &cobra.Command{
		Use: "validate PATH", Short: "Check a plugin manifest of any name, or the one in a folder",
		Example: "  cloakpipe plugin validate manifest.toml", Args: takes("the path of a manifest or its folder"),
		RunE: func(command *cobra.Command, args []string) error {
			return output.report(command, func() ([]diag.Report, error) {
				m, err := readPlugin(args[0])
				if err != nil {
					return nil, err
				}
				return []diag.Report{workspace.ReviewPlugin(m)}, nil
			})
		},
	}
	output.addTo(command)
	return command
}

// readPackage gives a package's manifest, and the SHA-256 of its artifact.
func readPackage(path, artifact string) (*plugin.Manifest, string, error) {
	m, err := readPlugin(path)
	if err == nil && artifact == "" {
		artifact, err = soleArtifact(filepath.Dir(m.Report.File.Path))
	}
	if err != nil {
		return nil, "", err
	}
	sum := sha256.New()
	file, err := os.Open(artifact)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	if err != nil {
		return nil, "", files.Unreadable(artifact, err)
	}
	return m, hex.EncodeToString(sum.Sum(nil)), nil
}

// packageError is about a package that could be read, and so is exit status 1.
type packageError struct{ error }

func withExitStatus(err error) error {
	if errors.As(err, new(packageError)) {
		return wanting(err)
	}
	return err
}

func soleArtifact(folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", files.Unreadable(folder, err)
	}
	var names []string
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(folder, entry.Name()))
		if strings.HasSuffix(entry.Name(), ".wasm") && !strings.HasPrefix(entry.Name(), "._") && err == nil && info.Mode().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	switch len(names) {
	case 0:
		return "", packageError{fmt.Errorf("the package in %s has no artifact: there is no *.wasm file; --artifact names another", folder)}
	case 1:
		return filepath.Join(folder, names[0]), nil
	}
	return "", packageError{fmt.Errorf("the package in %s has several artifacts, %s; name one with --artifact", folder, diag.QuotedList(names, "and"))}
}

const artifactUsage = "the artifact's `FILE`, from the current folder (default the package's one *.wasm)"

func signPluginCommand() *cobra.Command {
	var artifact, keyFile string
	command := &cobra.Command{
		Use: "sign DIR", Short: "Write the artifact's digest into the manifest, and with a key a signature",
		Long:    "Write the artifact's digest into the manifest, and with a key a signature. Comments and layout stay.\nNote that " + plugin.NotInterchangeable + ".",
		Example: "  cloakpipe plugin sign . --key publisher.key", Args: takes("the package's folder"),
		RunE: func(command *cobra.Command, args []string) error {
			var signer *plugin.Signer
			if command.Flags().Changed("key") {
				key, err := keys.ReadPrivate(keyFile)
				if err != nil {
					return err
				}
				signer = &plugin.Signer{PublicHex: key.Hex, Sign: key.Sign}
			}
			m, sum, err := readPackage(args[0], artifact)
			if err != nil {
				return withExitStatus(err)
			}
			signed := m.Sign(sum, signer)
			if signed == nil {
				return show(m.Report)
			}
			if err := atomicfile.Replace(m.Report.File.Path, []byte(signed.Report.File.Saved), 0o644); err != nil {
				return err
			}
			if signer == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "%s has the artifact's sha256 %s, and no signature\n", render.Path(m.Report.File.Path), sum)
				return err
			}
			fmt.Fprintln(os.Stderr, "note:", plugin.NotInterchangeable)
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s is signed by %s\n", render.Path(m.Report.File.Path), signed.Spec.PublisherIdentity.Value)
			return err
		},
	}
	command.Flags().StringVar(&artifact, "artifact", "", artifactUsage)
	command.Flags().StringVar(&keyFile, "key", "", "the `FILE` of the publisher's key, from `release keygen`")
	return command
}

type verifiedPackage struct {
	Status plugin.Status `json:"status"`
	SHA256 string        `json:"sha256,omitempty"`
	// Error says why the package could not be verified at all.
	Error string `json:"error,omitempty"`
	render.JSONReport
}

func verifyPackage(path, artifact string, requirePublisher bool) (verifiedPackage, diag.Report, error) {
	m, sum, err := readPackage(path, artifact)
	var publishers *plugin.Publishers
	if err == nil {
		publishers, err = readPublishers(publishersPath())
	}
	if err != nil {
		return verifiedPackage{Status: plugin.Refused, Error: err.Error()}, diag.Report{}, err
	}
	status, report := m.Verify(sum, publishers, requirePublisher)
	return verifiedPackage{Status: status, SHA256: sum, JSONReport: render.ForJSON([]diag.Report{report})}, report, nil
}

func verifyPluginCommand() *cobra.Command {
	var artifact string
	var requirePublisher, asJSON bool
	command := &cobra.Command{
		Use: "verify DIR", Short: "Check a package's artifact, signature and publisher",
		Example: "  cloakpipe plugin verify . --require-publisher", Args: takes("the package's folder"),
		RunE: func(command *cobra.Command, args []string) error {
			verified, report, failure := verifyPackage(args[0], artifact, requirePublisher)
			var err error
			if asJSON {
				err = render.Value(command.OutOrStdout(), verified)
			}
			if failure != nil {
				return withExitStatus(failure)
			}
			if !asJSON {
				if err = render.Text(os.Stderr, []diag.Report{report}, paletteFor(os.Stderr)); err == nil {
					_, err = fmt.Fprintln(command.OutOrStdout(), "status:", verified.Status)
				}
			}
			if err == nil && verified.Status == plugin.Refused {
				return errWanting
			}
			return err
		},
	}
	command.Flags().StringVar(&artifact, "artifact", "", artifactUsage)
	command.Flags().BoolVar(&requirePublisher, "require-publisher", false, "refuse all but a good signature by a trusted publisher")
	command.Flags().BoolVar(&asJSON, "json", false, "print the status and the diagnostics as JSON")
	return command
}
