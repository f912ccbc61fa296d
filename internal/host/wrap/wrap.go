// Package wrap puts the servers of a host's configuration behind gates, with a manifest and a lock under which those will start.
package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/hostconfig"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// approvalWait ends before the minute after which most hosts give a call up.
const approvalWait = "50s"

// Options say how to wrap. All paths are absolute.
type Options struct {
	// Manifest is "" for the one that the wrapped entries have, or else the one beside the configuration.
	Manifest string
	// Program is cloakpipe's own path, and StoreFlags tell a gate where its records go.
	Program    string
	StoreFlags []string
	// ApproverKey is made if it is absent.
	ApproverKey string
	// List is the file named ListName.
	List string
	// Learn has the gates watch and capture. IsDryRun starts no server, and writes no file.
	Learn, IsDryRun bool
	// Pin has the lock take each server's tools as they are now, and not only a new server's.
	Pin bool
	// Timeout is for each server to start and list its tools.
	Timeout time.Duration
}

// Outcome is what became of one server.
type Outcome struct {
	*hostconfig.Server
	// Skipped says why the entry needs no change. Err says why it could not get one.
	Skipped string
	Err     error
}

// IsDone reports whether the entry is now as was asked for.
func (o *Outcome) IsDone() bool { return o.Skipped == "" && o.Err == nil }

// Result is what was done, or would be in a dry run.
type Result struct {
	Servers  []*Outcome
	Manifest string
	// IsDrafted says that the manifest is new.
	IsDrafted bool
	// Pinned are the names of the servers that were written into the lock. Drifts are what that has changed for those that were in it.
	Pinned   []string
	Drifts   []toolset.Drift
	Warnings []string
}

// Wrap edits the configuration at an absolute path. It writes that last, so that no host starts a gate whose files are missing.
func Wrap(ctx context.Context, path string, options Options) (*Result, error) {
	file, config, err := read(path)
	if err != nil {
		return nil, err
	}
	r := &Result{Servers: outcomesOf(config)}
	r.Manifest, err = manifestFor(path, config, options.Manifest)
	if err != nil {
		return nil, err
	}
	gate, err := options.gate(r.Manifest)
	if err != nil {
		return nil, err
	}
	rules, err := readRules(r.Manifest)
	if err != nil {
		return nil, err
	}
	listed := r.list(ctx, rules, options)
	if ctx.Err() != nil {
		return nil, errors.New("it was interrupted, and nothing was changed")
	}
	for _, server := range r.Servers {
		if server.IsDone() {
			server.Err = server.Wrap(gate)
		}
	}
	if !slices.ContainsFunc(r.Servers, (*Outcome).IsDone) {
		return r, nil
	}
	r.IsDrafted = rules.manifest == nil
	if options.IsDryRun {
		return r, nil
	}
	if _, err := keys.ReadOrCreate(options.ApproverKey); err != nil {
		return nil, err
	}
	if err := remember(options.List, path); err != nil {
		return nil, err
	}
	if err := rules.complete(r, listed, config.Folder(), options); err != nil {
		return nil, err
	}
	return r, save(file, config)
}

// Unwrap takes the gates out again, and gives an outcome for each entry that had one.
func Unwrap(path string) (outcomes []*Outcome, err error) {
	file, config, err := read(path)
	if err != nil {
		return nil, err
	}
	for _, server := range config.Servers {
		switch {
		case server.IsWrapped():
			outcomes = append(outcomes, &Outcome{Server: server, Err: server.Unwrap()})
		case server.HasOwnGate():
			outcomes = append(outcomes, &Outcome{Server: server, Skipped: hasOwnGate})
		}
	}
	return outcomes, save(file, config)
}

const hasOwnGate = "it has a gate that `wrap` did not write"

func outcomesOf(config *hostconfig.Config) (outcomes []*Outcome) {
	for _, server := range config.Servers {
		outcome := &Outcome{Server: server}
		switch {
		case server.HasOwnGate():
			outcome.Skipped = hasOwnGate
		case server.IsDisabled() && !server.IsWrapped():
			outcome.Skipped = "it is disabled; wrap again when you enable it"
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func manifestFor(path string, config *hostconfig.Config, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	for _, server := range config.Servers {
		own := server.Manifest()
		switch {
		case own == "":
		case !filepath.IsAbs(own):
			return "", fmt.Errorf("a gate has the manifest %s, which is no absolute path here; --manifest names the one for all", own)
		case !exists(filepath.Dir(own)):
			return "", fmt.Errorf("a gate has the manifest %s, whose folder is gone; if that has moved, run `cloakpipe unwrap`, and wrap again", own)
		case named != "" && own != named:
			return "", fmt.Errorf("the gates have different manifests, %s and %s; --manifest names the one for all", named, own)
		}
		named = cmp.Or(own, named)
	}
	return cmp.Or(named, filepath.Join(filepath.Dir(path), suite.DefaultManifest)), nil
}

func (o Options) gate(manifestPath string) (hostconfig.Gate, error) {
	gate := hostconfig.Gate{Program: o.Program, Manifest: manifestPath}
	gate.Flags = append([]string{"--task-from-host", "--refusals", "result", "--approver-key", o.ApproverKey, "--approval-wait", approvalWait}, o.StoreFlags...)
	if o.Learn {
		gate.Captures = capture.FolderBeside(manifestPath)
	}
	for _, path := range append([]string{gate.Program, gate.Manifest}, gate.Flags...) {
		if strings.Contains(path, "${") || strings.ToValidUTF8(path, "") != path {
			return gate, fmt.Errorf("the path %s holds `${` or is not UTF-8, so a host would not pass it on as it is", path)
		}
	}
	return gate, nil
}

func read(path string) (*source.File, *hostconfig.Config, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, nil, err
	}
	config, err := hostconfig.Parse(file)
	if err != nil {
		return nil, nil, files.Unreadable(path, err)
	}
	return file, config, nil
}

// save reads the file again first, since a host may have written it while the servers were starting.
func save(original *source.File, config *hostconfig.Config) error {
	edited := config.Saved()
	if edited == original.Saved {
		return nil
	}
	return atomicfile.Exclusively(original.Path, func() error {
		current, err := disk.Read(original.Path)
		switch {
		case err != nil:
			return err
		case current.Saved != original.Saved:
			return fmt.Errorf("another program has just changed %s, so it is left as that wrote it; try again", original.Path)
		}
		return atomicfile.Replace(original.Path, []byte(edited), 0o600)
	})
}
