package admit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// ErrManifest is in the error for a manifest or a policy with errors.
var ErrManifest = errors.New("the manifest has errors")

// Rules are a snapshot of a manifest and its policy. A request is decided from start to end under the one that it met on arrival.
type Rules struct {
	*decision.Decider
	Manifest *manifest.Manifest
	// IsShadow says that what they refuse is only recorded.
	IsShadow bool
	// entry holds what all ledger entries under these rules share.
	entry ledger.Entry
}

// Rules are those in force.
func (a *Admitter) Rules() *Rules { return a.rules.Load() }

// Reload compiles the manifest again. After an error the old one stays in force.
func (a *Admitter) Reload() error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	release, err := a.loadRelease()
	if err != nil {
		return err
	}
	m, decider := release.Manifest, release.Decider()
	if decider == nil {
		return fmt.Errorf("%w:\n%w", ErrManifest, render.Errors(release.Reports))
	}
	entry := ledger.Entry{Event: ledger.Call, Mode: "enforce", Release: m.Digest(), PolicyVersion: m.Digest(), ReleaseName: m.Release, Server: a.config.ServerName}
	if a.config.Shadow {
		entry.Mode = "shadow"
	}
	if release.Policy != nil {
		entry.PolicyDigest = ledger.Optional(release.Policy.Digest())
	}
	a.rules.Store(&Rules{Decider: decider, Manifest: m, IsShadow: a.config.Shadow, entry: entry})
	for _, report := range release.Review() {
		for _, d := range report.Diagnostics {
			a.log.Warn(d.Message, "code", string(d.Code), "at", fileAndLine(report.File, d.Span))
		}
	}
	a.log.Info("the manifest is in force", "release", m.Release, "version", m.Version, "digest", m.Digest(), "tools", len(m.Tools), "mode", entry.Mode)
	if m.Tools != nil && !slices.ContainsFunc(m.Tools, func(tool *manifest.Tool) bool { return tool.IsOn(a.config.ServerName) }) {
		a.log.Warn("the manifest has no tool for this server; --server-name picks another", "server", a.config.ServerName, "servers", m.Servers())
	}
	return nil
}

// loadRelease gives a gate that only captures a manifest that declares nothing.
func (a *Admitter) loadRelease() (*workspace.Release, error) {
	if a.config.Manifest != "" || a.config.CaptureFolder == "" {
		return workspace.LoadBoundRelease(disk.FS, a.config.Manifest, a.config.ToolContracts)
	}
	empty := source.New("none.manifest.yaml", "release: capture\nversion: \"0\"\ntools: {}\n")
	return workspace.LoadRelease(files.Buffers{FS: disk.FS, Open: map[string]*source.File{empty.Path: empty}}, empty.Path)
}

func fileAndLine(file *source.File, span source.Span) string {
	return fmt.Sprintf("%s:%d", render.Path(file.Path), file.LineOf(span.Start)+1)
}

// LogUncallableTools names the tools that no call in a task can pass.
func (a *Admitter) LogUncallableTools(task jsonval.Object) {
	for _, tool := range a.Rules().Manifest.Tools {
		if !tool.IsOn(a.config.ServerName) {
			continue
		}
		why := decision.WhyUncallable(tool, task)
		if why == "" && decision.TaskID(task) == "" && a.Rules().UsesTaskHistory(tool) {
			why = "it reads or adds to its task's history, which needs a taskId"
		}
		if why == "" && tool.Approval != nil && tool.Approval.IsForEveryCall {
			if a.approvers == nil {
				why = "every call needs approval, and the gate has no approver's key"
			} else if decision.TaskID(task) == "" {
				why = "every call needs approval, which needs a taskId in the task context"
			}
		}
		if why != "" {
			a.log.Warn("this task can never call a tool", "tool", tool.Name, "why", why)
		}
	}
}

// ToolNamed is the tool that this gate's server has under a name, or nil.
func (r *Rules) ToolNamed(name string) *manifest.Tool { return r.Manifest.ToolOn(r.entry.Server, name) }

// MayForward reports whether some call to a tool of that name could reach the server.
func (r *Rules) MayForward(tool string) bool { return r.IsShadow || r.ToolNamed(tool) != nil }

func otherServerAdvice(name string) string {
	return "the server " + diag.Quote(name) + "; give each server a tool of its own, with `server` and `name`"
}
