package gate

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

// rules are a manifest and its policy at one time. A call is decided from start to end by those that it met on arrival.
type rules struct {
	*decision.Decider
	manifest *manifest.Manifest
	// entry holds what all entries under these rules share.
	entry ledger.Entry
}

// Reload compiles the manifest again. After an error the old one stays in force.
func (g *Gate) Reload() error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	release, err := workspace.LoadBoundRelease(g.config.Manifest, g.config.ToolContracts)
	if err != nil {
		return err
	}
	m, decider := release.Manifest, release.Decider()
	if decider == nil {
		return fmt.Errorf("%w:\n%w", ErrManifest, render.Errors(release.Reports))
	}
	r := &rules{Decider: decider, manifest: m, entry: ledger.Entry{Event: ledger.Call, Mode: "enforce", Release: m.Digest(), PolicyVersion: m.Digest()}}
	if g.config.Shadow {
		r.entry.Mode = "shadow"
	}
	if release.Policy != nil {
		r.entry.PolicyDigest = ledger.Optional(release.Policy.Digest())
	}
	g.rules.Store(r)
	for _, report := range release.Review() {
		for _, d := range report.Diagnostics {
			g.log.Warn(d.Message, "code", string(d.Code), "at", fmt.Sprintf("%s:%d", render.Path(report.File.Path), report.File.LineOf(d.Span.Start)+1))
		}
	}
	g.log.Info("the manifest is in force", "release", m.Release, "version", m.Version, "digest", m.Digest(), "tools", len(m.Tools), "mode", r.entry.Mode)
	return nil
}

// counterName keeps releases apart, and a shadow run from the real one.
func (r *rules) counterName(tool string) string {
	return fmt.Sprintf("%s %q %q", r.entry.Mode, r.manifest.Release, tool)
}

func (g *Gate) nameUncallableTools(task jsonval.Object) {
	for _, tool := range g.rules.Load().manifest.Tools {
		why := decision.WhyUncallable(tool, task)
		if why == "" && tool.Approval != nil && tool.Approval.IsForEveryCall {
			if g.approvers == nil {
				why = "every call needs approval, and the gate has no approver's key"
			} else if decision.TaskID(task) == "" {
				why = "every call needs approval, which needs a taskId in the task context"
			}
		}
		if why != "" {
			g.log.Warn("this task can never call a tool", "tool", tool.Name, "why", why)
		}
	}
}
