package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolfetch"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolslock"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

type initFlags struct {
	sourceFlags
	manifest, release string
	adds, isForced    bool
}

func initCommand() *cobra.Command {
	var f initFlags
	command := &cobra.Command{
		Use: "init", Short: "Draft a manifest from a server's own tools",
		Long: "Draft a manifest from what a server says of its tools, resources and prompts, and pin the tools in " + toolset.LockName + " beside it.\n" +
			"With no server, write a starter.",
		Example: `  cloakpipe init --upstream "npx -y @modelcontextprotocol/server-filesystem ./docs"` + "\n" +
			`  cloakpipe init --add --server memory="npx -y @modelcontextprotocol/server-memory"`,
		RunE: f.run,
	}
	flags := command.Flags()
	f.addTo(flags)
	flags.StringVar(&f.manifest, "manifest", suite.DefaultManifest, "the `FILE` to write")
	flags.StringVar(&f.release, "release", "", "the release's `NAME` (default the folder's)")
	flags.BoolVar(&f.adds, "add", false, "add to the manifest the tools, resources and prompts that it lacks")
	flags.BoolVar(&f.isForced, "force", false, "replace the manifest, and the server's part of the lock")
	return command
}

func (f *initFlags) run(command *cobra.Command, args []string) error {
	old, err := f.existing()
	if err != nil {
		return err
	}
	servers, err := f.list(command, args, toolfetch.FetchAll)
	if err != nil {
		return err
	}
	lockPath := filepath.Join(filepath.Dir(f.manifest), toolset.LockName)
	if !f.adds && !f.isForced && servers != nil {
		if err := toolslock.CheckReplacesNothing(lockPath, servers); err != nil {
			return err
		}
	}
	namesServers := f.servers != nil || old != nil && old.Servers() != nil
	if old != nil {
		lock, _ := toolslock.Read(lockPath) // pin reports a lock that cannot be read
		draft.WarnOfSharedRules(old, lock, servers, complain)
	}
	entries := draft.NewEntries(old, servers, namesServers, complain)
	file, err := f.draft(old, servers, entries)
	if err != nil {
		return err
	}
	wrote := "a starter"
	if servers != nil {
		if err := pin(command.OutOrStdout(), lockPath, servers); err != nil {
			return err
		}
		wrote = summarize(entries)
	}
	write := atomicfile.Create
	if f.adds || f.isForced {
		write = atomicfile.Replace
	}
	err = write(f.manifest, []byte(file.Saved), 0o644)
	if err == nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), "wrote", wrote, "to", render.Path(f.manifest))
	}
	return err
}

// existing is the manifest to add to, or nil for a new one.
func (f *initFlags) existing() (*manifest.Manifest, error) {
	_, err := os.Lstat(f.manifest)
	switch {
	case f.adds && f.isForced:
		return nil, usagef("--add keeps the manifest, and --force replaces it; give one of them")
	case !f.adds && strings.EqualFold(filepath.Ext(f.manifest), ".json"):
		return nil, usagef("a draft has comments, so it is YAML; give it a name that ends in .yaml")
	case !f.adds && !f.isForced && err == nil:
		return nil, fmt.Errorf("%s is there already; --add appends the tools that it lacks, and --force replaces it", f.manifest)
	case !f.adds:
		return nil, nil
	}
	release, err := valid(workspace.LoadRelease(disk.FS, f.manifest))
	if err != nil {
		return nil, err
	}
	if release.Manifest.IsLegacy() {
		return nil, fmt.Errorf("%s is in the legacy format; `cloakpipe manifest migrate` it first", f.manifest)
	}
	return release.Manifest, nil
}

func summarize(entries draft.Entries) string {
	parts := []string{render.Counted(len(entries.Tools), "tool")}
	if len(entries.Resources) > 0 {
		parts = append(parts, render.Counted(len(entries.Resources), "resource rule"))
	}
	if len(entries.Prompts) > 0 {
		parts = append(parts, render.Counted(len(entries.Prompts), "prompt"))
	}
	return diag.List(parts, "and")
}

func (f *initFlags) draft(old *manifest.Manifest, servers []toolset.Server, entries draft.Entries) (*source.File, error) {
	folder, _ := filepath.Abs(filepath.Dir(f.manifest)) // without one, the release is "agent"
	release := cmp.Or(strings.TrimSpace(f.release), draft.ReleaseName(folder))
	switch {
	case old != nil && servers == nil:
		return nil, usagef("--add needs --upstream CMD, --upstream-url URL, --server NAME=CMD or --from FILE")
	case old != nil:
		return draft.Add(old.Report.File, entries)
	case servers == nil:
		return draft.Starter(f.manifest, release), nil
	}
	return draft.Manifest(f.manifest, release, entries)
}
