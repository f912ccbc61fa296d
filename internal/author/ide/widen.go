package ide

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Widening makes a rule take a captured value. Its Title names every change.
type Widening struct {
	Title string
	Edit  FileEdit
}

// maxTrials bounds the widenings that are compiled for one request.
const maxTrials = 12

// Widenings are for the values that a hover at offset shows. Each is compiled and tried on its value, so this is not for every keystroke.
func Widenings(d Document, offset int, tallies Tallies) (widenings []Widening) {
	g, is := d.(*gateManifest)
	if !is || tallies == nil {
		return nil
	}
	found, trial, trials := g.refusingAt(g.innermostRule(offset), tallies), g.workspace.With(g.file), 0
	// Each rule's most frequent value comes before the second of any.
	for rank := range maxSamplesShown {
		for _, r := range found[:min(len(found), maxRulesShown)] {
			if rank >= len(r.Samples) || r.release.HasErrors() || r.takes(r.rule(), r.Samples[rank]) {
				continue
			}
			for _, p := range r.proposals(r.Samples[rank]) {
				widening, ok := r.written(p)
				if !ok || trials == maxTrials || slices.ContainsFunc(widenings, widening.hasSameEdit) {
					continue
				}
				trials++
				if r.holdsUp(trial, widening.Edit, r.Samples[rank]) {
					widenings = append(widenings, widening)
				}
			}
		}
	}
	return widenings
}

func (w Widening) hasSameEdit(other Widening) bool {
	return w.Edit.File == other.Edit.File && slices.Equal(w.Edit.Edits, other.Edit.Edits)
}

// takes reports whether a version of the rule lets a sample pass.
func (refusing) takes(version *rule.Rule, sample *replay.Sample) bool {
	value, isWhole := valueOf(sample)
	switch sample.Kind {
	case replay.Missing:
		return !version.Required
	case replay.Undeclared:
		version = version.Member(sample.Name)
	default:
	}
	return isWhole && version != nil && version.CheckIn(value, sample.Environment) == nil
}

// proposal is some changes to one rule, which have not been tried yet.
type proposal struct {
	// start begins the title.
	start   string
	changes []ruleChange
}

func (r refusing) proposals(sample *replay.Sample) (all []proposal) {
	value, isWhole := valueOf(sample)
	name := diag.Quote(r.name())
	switch {
	case hasScope(r.rule()) && (sample.Kind == replay.Missing || isWhole && value == nil):
		return nil // a call without the value would have no scope
	case sample.Kind == replay.Missing:
		return []proposal{{"Let calls leave out " + name, []ruleChange{setting(r.site(), "required", false)}}}
	case !isWhole:
		return nil
	case sample.Kind == replay.Undeclared:
		for _, change := range waysToDeclare(cmp.Or(r.rule().Written, r.tool.Written), manifest.MembersKey(r.Steps == nil), sample.Name, value) {
			all = append(all, proposal{"Widen " + name, []ruleChange{change}})
		}
		return all
	}
	start := "Widen " + name + " to take " + render.Shortened(sample.JSON, maxDetail)
	if value == nil {
		return []proposal{{start, []ruleChange{setting(r.site(), "nullable", true)}}}
	}
	for _, alternative := range r.rule().Alternatives() {
		for _, changes := range changesToTake(alternative, value, sample.Environment) {
			all = append(all, proposal{start, changes})
		}
	}
	return all
}

func hasScope(r *rule.Rule) bool { return r.IsBound() || slices.ContainsFunc(r.Inner(), hasScope) }

// site is the mapping where the rule is named. Beside a `use`, that is not the one with its keywords.
func (r refusing) site() *syntax.Node {
	if r.Steps == nil {
		return nil
	}
	last := len(r.Steps) - 1
	return cmp.Or(r.chain[last].Written, r.tool.Written).Lookup(r.Steps[last]...)
}

// written turns a proposal into an edit. It is false if that would reach more than rules, or more than one file.
func (r refusing) written(p proposal) (w Widening, ok bool) {
	var says []string
	isShared := false
	for _, change := range p.changes {
		if change.node == nil || w.Edit.File != nil && w.Edit.File != change.node.File() {
			return w, false
		}
		w.Edit.File = change.node.File()
		w.Edit.Edits, says = append(w.Edit.Edits, change.edit), append(says, change.says)
		for _, alias := range r.rootOf(w.Edit.File).Aliases() {
			shared := alias.Resolve()
			// A list or a number may also stand under `except`, or in a limit.
			if reaches := shared.Span().Covers(change.node.Span()); reaches && shared.Kind != syntax.Map {
				return w, false
			} else if reaches {
				isShared = true
			}
		}
		isShared = isShared || !r.tool.Holds(change.node) && change.node != r.tool.Written
	}
	slices.SortStableFunc(w.Edit.Edits, func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	w.Title = p.start + ": " + strings.Join(says, ", and ")
	switch {
	case w.Edit.File != nil && manifest.IsRulesFile(w.Edit.File.Path):
		w.Title += ", wherever this rule of " + diag.Quote(filepath.Base(w.Edit.File.Path)) + " is used"
	case isShared:
		w.Title += ", wherever this shared rule is used"
	}
	return w, says != nil
}

func (r refusing) rootOf(file *source.File) *syntax.Node {
	for _, included := range r.release.Manifest.Included {
		if included.Report.File == file {
			return included.Root
		}
	}
	return r.release.Manifest.Root
}

// holdsUp compiles an edit in a workspace of its own, which it leaves as it was.
func (r refusing) holdsUp(trial *workspace.Workspace, edit FileEdit, sample *replay.Sample) bool {
	edited := source.New(edit.File.Path, diag.Fix{Edits: edit.Edits}.Apply(edit.File.Text))
	trial.SetBuffer(edited)
	defer trial.SetBuffer(edit.File)
	after, err := trial.Release(r.release.Manifest.Report.File.Path)
	if err != nil || after.HasErrors() || after.Manifest.Tool(r.tool.Name) == nil {
		return false
	}
	chain := chainOf(after.Manifest.Tool(r.tool.Name), r.Steps)
	return chain != nil && r.takes(chain[len(chain)-1], sample)
}

// spelt is a value as a title shows it, and as a sample holds it. It is false if the title would have to cut it, and so hide some of the change.
func spelt(value jsonval.Value) (text string, fits bool) {
	const most = 120
	text = jsonval.Inert(string(jsonval.Exact(value)))
	return text, len(text) <= most
}
