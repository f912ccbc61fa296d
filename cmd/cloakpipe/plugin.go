package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/pluginpkg"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func pluginCommand() *cobra.Command {
	return group("plugin", "Check, sign and verify a Tovio plugin's package", "  cloakpipe plugin validate .",
		validatePluginCommand(), signPluginCommand(), verifyPluginCommand(), trustCommand())
}

func validatePluginCommand() *cobra.Command {
	var output reportFlags
	command := &cobra.Command{
		Use: "validate PATH", Short: "Check a plugin manifest of any name, or the one in a folder",
		Example: "  cloakpipe plugin validate manifest.toml", Args: takes("the path of a manifest or its folder"),
		RunE: func(command *cobra.Command, args []string) error {
			return output.report(command, func() ([]diag.Report, error) {
				m, err := pluginpkg.ReadManifest(args[0])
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

// withExitStatus gives status 1 for a package that could be read.
func withExitStatus(err error) error {
	if errors.As(err, new(pluginpkg.ArtifactError)) {
		return rejected(err)
	}
	return err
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
			m, sum, err := pluginpkg.Read(args[0], artifact)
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
	m, sum, err := pluginpkg.Read(path, artifact)
	var publishers *plugin.Publishers
	if err == nil {
		publishers, err = pluginpkg.Publishers()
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
				err = render.Text(os.Stderr, []diag.Report{report}, paletteFor(os.Stderr))
				if err == nil {
					_, err = fmt.Fprintln(command.OutOrStdout(), "status:", verified.Status)
				}
			}
			if err == nil && verified.Status == plugin.Refused {
				return errRejected
			}
			return err
		},
	}
	command.Flags().StringVar(&artifact, "artifact", "", artifactUsage)
	command.Flags().BoolVar(&requirePublisher, "require-publisher", false, "refuse all but a good signature by a trusted publisher")
	command.Flags().BoolVar(&asJSON, "json", false, "print the status and the diagnostics as JSON")
	return command
}
