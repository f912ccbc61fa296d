package wrap

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolslock"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// rules are the manifest and the lock beside it. Each is nil if there is no such file yet.
type rules struct {
	manifest *manifest.Manifest
	lock     *toolset.Lock
	lockPath string
}

// readRules fails for whatever would keep every gate from starting. For a manifest with errors it gives render.Errors.
func readRules(manifestPath string) (*rules, error) {
	r := &rules{lockPath: workspace.LockBeside(disk.FS, manifestPath)}
	if exists(manifestPath) {
		release, err := workspace.LoadBoundRelease(disk.FS, manifestPath, nil)
		if err != nil {
			return nil, err
		}
		if release.HasErrors() {
			return nil, render.Errors(release.Reports)
		}
		r.manifest = release.Manifest
	} else if strings.EqualFold(filepath.Ext(manifestPath), ".json") {
		return nil, fmt.Errorf("there is no %s, and a draft is YAML; give it a name that ends in .yaml", manifestPath)
	}
	if !exists(r.lockPath) {
		return r, nil
	}
	var err error
	r.lock, err = toolslock.Read(r.lockPath)
	if err == nil && r.lock.IsAltered {
		err = files.Unreadable(r.lockPath, r.lock.Validate())
	}
	return r, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (r *rules) isPinned(server string) bool { return r.lock != nil && r.lock.Hashes[server] != nil }

func (r *rules) haveWhatAGateNeeds(server string) bool {
	return r.manifest != nil && (r.lock == nil || r.isPinned(server))
}

// complete drafts the manifest if there is none, and adds new servers to the lock. Without Pin it changes nothing that somebody
// may have reviewed, and makes no lock beside a manifest that has none, since other gates would then be held to it.
func (r *rules) complete(result *Result, listed map[*Outcome]*toolset.Listing, project string, options Options) error {
	warn := func(message string) { result.Warnings = append(result.Warnings, message) }
	var servers, unpinned []toolset.Server
	for _, outcome := range result.Servers {
		if !outcome.IsDone() {
			continue
		}
		server := toolset.Server{Name: outcome.Name, Listing: listed[outcome]}
		name := diag.Quote(server.Name)
		if r.manifest != nil && !options.Learn && !slices.ContainsFunc(r.manifest.Tools, func(tool *manifest.Tool) bool { return tool.IsOn(server.Name) }) {
			warn("the manifest has no tool for " + name + ", so its gate offers none; `wrap --learn` and `infer` find out which it needs")
		}
		if server.Listing == nil {
			continue
		}
		servers = append(servers, server)
		switch {
		case options.Pin:
			unpinned = append(unpinned, server)
		case !r.isPinned(server.Name) && !r.haveWhatAGateNeeds(server.Name):
			reviewed, hasDrifted := r.asReviewed(server)
			unpinned = append(unpinned, reviewed)
			if hasDrifted {
				warn(name + hasDriftedTools)
			}
		case r.isPinned(server.Name) && r.lock.Drifts(server.Name, server.Tools) != nil:
			warn(name + hasDriftedTools)
		}
	}
	if r.manifest != nil {
		draft.WarnOfSharedRules(r.manifest, r.lock, servers, warn)
		return r.pin(unpinned, result)
	}
	for _, server := range servers {
		for _, refusal := range server.Refusals {
			warn(fmt.Sprintf("the draft for %s may be incomplete: %v", diag.Quote(server.Name), refusal))
		}
	}
	file, err := draft.Manifest(result.Manifest, draft.ReleaseName(project), draft.NewEntries(nil, servers, true, warn))
	if err != nil {
		return err
	}
	if err := r.pin(unpinned, result); err != nil {
		return err
	}
	return atomicfile.Create(result.Manifest, []byte(file.Saved), 0o644)
}

const hasDriftedTools = " has tools that differ from the lock, and its gate hides those; --pin shows the changes, and accepts them"

// asReviewed keeps what was pinned for a tool before its server had a name, so that the new name accepts no change unseen.
func (r *rules) asReviewed(server toolset.Server) (reviewed toolset.Server, hasDrifted bool) {
	if r.manifest == nil || !r.isPinned(toolset.DefaultServer) {
		return server, false
	}
	tools := maps.Clone(server.Tools)
	for _, drift := range r.lock.Drifts(toolset.DefaultServer, server.Tools) {
		if drift.Change != "changed" || r.manifest.ToolOn(server.Name, drift.Tool) == nil {
			continue
		}
		hasDrifted = true
		delete(tools, drift.Tool)
		if pinned := r.lock.Definitions[toolset.DefaultServer][drift.Tool]; pinned != nil {
			tools[drift.Tool] = pinned
		}
	}
	return toolset.Server{Name: server.Name, Listing: &toolset.Listing{Tools: tools}}, hasDrifted
}

func (r *rules) pin(servers []toolset.Server, result *Result) (err error) {
	for _, server := range servers {
		result.Pinned = append(result.Pinned, server.Name)
	}
	if servers != nil {
		result.Drifts, err = toolslock.Pin(r.lockPath, servers)
	}
	return err
}
