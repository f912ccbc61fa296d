// Package infer drafts a manifest from captured calls.
//
// It drafts twice. The first pass only finds the outliers, and the second takes in all that the other calls have sent.
// Then it replays the captures against the draft, so that what the draft says of itself is the gate's own verdict.
package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Options say where a draft will stand.
type Options struct {
	Files files.FS
	// Path is the draft's.
	Path string
	// Release is "" for the old manifest's, or else the folder's name.
	Release string
	// Old is the manifest that it replaces, which has no errors, or nil.
	Old *workspace.Release
	// Captures and Home are the folders of the captures and of the gate's keys. Home may be "".
	Captures, Home string
	// Configurations are the files from which hosts are known to start its gates.
	Configurations []string
}

// Draft is an inferred manifest.
type Draft struct {
	File           *source.File
	Tools          int
	Calls, Allowed int
	// Approvals is how many of the allowed calls need a person.
	Approvals int
	// Outliers are the calls that it refuses, or that shaped no rule because they stand out.
	Outliers []Outlier
	// Remarks say what it has not kept of the old manifest.
	Remarks []string
}

type drafter struct {
	Options
	*collector
	lock         *toolset.Lock
	protected    protected
	namesServers bool

	// seeksOutliers is set on the first pass.
	seeksOutliers bool
	// pools have the typed strings that the first pass has met.
	pools map[poolKey][]samples
	// firstCalls has, for each subject that gets rules, the index of the first call that shapes them.
	firstCalls map[*subject]int
	// rules are the arguments of a tool or a prompt, or the items of `resources`.
	rules map[*subject][]*drafted
	// unfitKeys are those of the old tools that are errors in the draft.
	unfitKeys map[toolKey]bool
	remarks   []string
}

// Manifest drafts one from some captures.
func Manifest(captures *capture.Set, o Options) (*Draft, error) {
	d := &drafter{
		Options: o, collector: newCollector(nil), lock: workspace.New(o.Files).Lock(o.Path), protected: findProtected(o),
		pools: map[poolKey][]samples{}, unfitKeys: map[toolKey]bool{},
	}
	if o.Old != nil {
		d.old = o.Old.Manifest
	}
	if err := captures.Each(d.add); err != nil {
		return nil, err
	}
	d.invented, d.contexts = nil, nil
	d.placeTools()
	d.objectToFailures()
	d.draftRules(true)
	d.objectAcrossTools()
	// Leaving calls out can show that no rule fits some others. That seldom takes a second round.
	for range 4 {
		if !d.draftRules(false) {
			break
		}
	}
	release, err := d.compile()
	if err != nil {
		return nil, err
	}
	return d.review(captures, release)
}

const callFailed = "it failed, and so shaped no rule"

// objectToFailures keeps a call that the server refused from widening a rule. A tool that always failed is still one that the agent uses.
func (d *drafter) objectToFailures() {
	for _, s := range d.subjects {
		if !slices.ContainsFunc(s.calls, func(c *call) bool { return !c.hasFailed }) {
			continue
		}
		for _, c := range s.calls {
			if c.hasFailed {
				c.object(callFailed)
			}
		}
	}
}

// draftRules leaves out the calls that have an objection, and reports whether it has found more such calls.
func (d *drafter) draftRules(seeksOutliers bool) (hasObjections bool) {
	d.seeksOutliers, d.firstCalls, d.rules = seeksOutliers, map[*subject]int{}, map[*subject][]*drafted{}
	for _, c := range d.calls {
		c.isLeftOut = c.objection != ""
	}
	for _, s := range d.subjects {
		if i := slices.IndexFunc(s.calls, func(c *call) bool { return !c.isLeftOut }); i >= 0 {
			d.firstCalls[s] = s.calls[i].index
		}
	}
	for _, s := range d.subjects {
		p := place{drafter: d, subject: s}
		switch _, isDrafted := d.firstCalls[s]; {
		case !isDrafted:
		case s.method == capture.ReadResource:
			d.rules[s] = p.resources(s.arguments.kept())
		default:
			d.rules[s] = p.members(&s.arguments, s.arguments.kept())
		}
	}
	return slices.ContainsFunc(d.calls, func(c *call) bool { return c.objection != "" && !c.isLeftOut })
}

// compile writes the draft. It does without the old keys that are errors now, and marks the warnings that remain.
func (d *drafter) compile() (*workspace.Release, error) {
	for {
		release, w, err := d.load(strings.Join(d.body(), "\n") + "\n")
		if err != nil {
			return nil, err
		}
		if !release.HasErrors() {
			release, _, err = d.load(ignoringWarnings(release.Manifest, w.ReviewManifest(release)))
			return release, err
		}
		if !d.noteUnfitKeys(release) {
			report := release.Reports[slices.IndexFunc(release.Reports, func(r diag.Report) bool { return diag.Count(diag.Error, r) > 0 })]
			return nil, fmt.Errorf("a draft from these calls would cause an error in %s: %s", report.File.Path, report.Diagnostics[0].Message)
		}
	}
}

func (d *drafter) load(text string) (*workspace.Release, *workspace.Workspace, error) {
	w, file := workspace.New(d.Files), source.New(d.Files.Clean(d.Path), text)
	w.SetBuffer(file)
	release, err := w.Release(file.Path)
	return release, w, err
}

// noteUnfitKeys reports whether it has found a new one.
func (d *drafter) noteUnfitKeys(release *workspace.Release) bool {
	known := len(d.unfitKeys)
	for _, tool := range release.Manifest.OwnTools() {
		for _, entry := range tool.Written.Entries() {
			if slices.ContainsFunc(release.Reports[0].Diagnostics, func(found diag.Diagnostic) bool { return entry.Span().Covers(found.Span) }) {
				d.unfitKeys[toolKey{tool.Name, entry.Key.Text}] = true
			}
		}
	}
	return len(d.unfitKeys) > known
}

// ignoringWarnings marks each warning, so that a draft starts clean and a reviewer still sees them.
func ignoringWarnings(m *manifest.Manifest, report diag.Report) string {
	var edits []diag.Edit
	for _, found := range report.Diagnostics {
		edit, can := analysis.Commented{File: report.File, Root: m.Root}.Silence(found)
		edit.Text = strings.TrimSuffix(edit.Text, "\n") + " (it follows from the captured calls; review it)\n"
		if can && found.Severity == diag.Warning && !slices.Contains(edits, edit) {
			edits = append(edits, edit)
		}
	}
	return diag.Fix{Edits: edits}.Apply(report.File.Text)
}
