package ide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

type policyFile struct {
	workspace *workspace.Workspace
	set       *policy.Set
	// releases are the manifests and then the rules files that name the policy, compiled from their recovered trees.
	releases []*workspace.Release
}

func (p *policyFile) File() *source.File { return p.set.Report.File }

func (p *policyFile) Actions(within source.Span) []Action {
	reports, _ := p.workspace.Check(p.File().Path, workspace.Policy)
	if reports == nil {
		return nil
	}
	return actionsFor(reports[0], nil, within, nil)
}

func (p *policyFile) Hints(source.Span) []Hint { return nil }

func (p *policyFile) Lenses() []Lens { return nil }

func (p *policyFile) Links() []Link { return nil }

func (p *policyFile) Folds() (folds []source.Span) {
	for _, each := range p.set.Policies {
		folds = append(folds, each.Span)
		for _, clause := range each.Clauses {
			folds = append(folds, clause.Span)
		}
	}
	return slices.DeleteFunc(folds, func(span source.Span) bool { return !isLong(p.File(), span) })
}

// policyAt is the last policy that starts by offset, or nil.
func (p *policyFile) policyAt(offset int) *policy.Policy {
	for _, each := range slices.Backward(p.set.Policies) {
		if each.Span.Start <= offset {
			return each
		}
	}
	return nil
}

// referenceAt is the reference that has a name at offset, cut after that name.
func (p *policyFile) referenceAt(offset int) (reference, bool) {
	if each := p.policyAt(offset); each != nil {
		for _, r := range referencesOf(each) {
			for i, name := range r.Names {
				if name.Span.Touches(offset) {
					r.Names = r.Names[:i+1]
					return r, true
				}
			}
		}
	}
	return reference{}, false
}

func (p *policyFile) nameAt(offset int) *name {
	r, is := p.referenceAt(offset)
	if !is {
		return p.markAt(offset)
	}
	found := &name{}
	consider := func(t target) {
		if index, span, names := r.names(t); names && index == len(r.Names)-1 {
			found.span, found.targets = span, append(found.targets, t)
		}
	}
	path, _ := r.under(policy.ArgumentsPath)
	for _, release := range p.releases {
		if release.Manifest.ReleaseName != nil {
			consider(target{workspace: p.workspace, release: release})
		}
		for _, tool := range release.Manifest.Tools {
			if declared := declaredPath(tool, path); ruleAt(tool, declared) != nil {
				consider(target{workspace: p.workspace, release: release, tool: tool, path: declared})
			}
		}
	}
	if found.targets == nil {
		return nil
	}
	return found
}

const maxDescribed = 5

func (p *policyFile) Hover(offset int) (string, source.Span) {
	if named := p.markAt(offset); named != nil {
		return named.describe(), named.span
	}
	r, is := p.referenceAt(offset)
	if !is {
		return "", source.Span{}
	}
	var texts []string
	if rest, _ := r.under(policy.CountersPath); len(rest) == 1 {
		if counter, is := policy.ParseCounter(rest[0]); is {
			texts = append(texts, describeCounter(counter))
		}
	}
	if rest, _ := r.under(policy.TaskPath); len(rest) > 0 && len(p.releases) > 0 {
		texts = append(texts, describeTaskValue(p.workspace.TaskSample(p.releases[0].Manifest.Report.File.Path), sampleOrigin, rest))
	}
	if named := p.nameAt(offset); named != nil {
		described := distinctTools(named.targets)
		for _, t := range described[:min(len(described), maxDescribed)] {
			if text := t.describe(); t.path != nil {
				texts = append(texts, "In "+code(t.tool.Name)+", "+text)
			} else {
				texts = append(texts, text)
			}
		}
	}
	path, _ := r.under(nil)
	for _, builtin := range policy.Builtins {
		if builtin.Path == strings.Join(path, ".") {
			texts = append(texts, builtin.Doc)
		}
	}
	return strings.Join(texts, "\n\n---\n\n"), r.Names[len(r.Names)-1].Span
}

// distinctTools keeps one target for a tool that several manifests include.
func distinctTools(targets []target) (distinct []target) {
	isKept := map[*manifest.Tool]bool{}
	for _, t := range targets {
		if t.tool == nil || !isKept[t.tool] {
			isKept[t.tool] = true
			distinct = append(distinct, t)
		}
	}
	return distinct
}

func describeCounter(counter policy.Counter) string {
	return fmt.Sprintf("The calls to %s that were forwarded in the last %s, before this one.", code(counter.Tool), duration.Format(counter.Window))
}
