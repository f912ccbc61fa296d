package ide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var markTags = []string{manifest.HoldsMark, manifest.HoldsCarriedMark}

// mark is a mark as some releases know it.
type mark struct {
	workspace *workspace.Workspace
	releases  []*workspace.Release
	// policy is the file in which it was asked for, or nil. No release need name it.
	policy *policy.Set
	name   string
}

// markUse is a place that sets a mark or reads it.
type markUse struct {
	Location
	name string
	sets bool
	// isInert is true in the @marks of a forbid, which sets none.
	isInert bool
	// by is the tool or the policy, in Markdown.
	by string
	// node is nil in a policy.
	node *syntax.Node
}

func marksIn(release *workspace.Release) (uses []markUse) {
	for _, each := range stringsHolding(release.Manifest, markTags...) {
		n := each.node
		uses = append(uses, markUse{
			Location: Location{File: n.File(), Span: n.TextSpan()}, name: n.Text, sets: each.holds == manifest.HoldsMark, by: "the tool " + code(each.owner), node: n,
		})
	}
	for _, named := range release.PolicyPaths {
		uses = append(uses, marksInPolicies(named.Set)...)
	}
	return uses
}

// everyUse is of this mark and all others.
func (m *mark) everyUse() []markUse {
	uses := marksInPolicies(m.policy)
	for _, release := range m.releases {
		uses = append(uses, marksIn(release)...)
	}
	return uses
}

func (m *mark) uses() []markUse {
	return slices.DeleteFunc(m.everyUse(), func(use markUse) bool { return use.name != m.name })
}

// widened adds each release that shares a rules file or a policy in which the mark stands, since it means the same there.
func (m *mark) widened(s *search) *mark {
	wide := *m
	wide.releases = slices.Clone(m.releases)
	hasMark, isAdded := map[string]bool{}, map[string]bool{}
	for _, release := range m.releases {
		isAdded[release.Manifest.Report.File.Path] = true
	}
	for searched := -1; searched < len(wide.releases); {
		searched = len(wide.releases)
		isShared := false
		for _, use := range wide.uses() {
			hasMark[s.identity(use.File)] = true
			isShared = isShared || use.node == nil || manifest.IsRulesFile(use.File.Path)
		}
		if !isShared {
			break
		}
		for _, other := range s.allReleases() {
			path := other.Manifest.Report.File.Path
			if !isAdded[path] && slices.ContainsFunc(other.Reports, func(report diag.Report) bool { return hasMark[s.identity(report.File)] }) {
				isAdded[path] = true
				wide.releases = append(wide.releases, other)
			}
		}
	}
	return &wide
}

func (m *mark) usage() (u Usage) {
	for _, use := range m.widened(newSearch(m.workspace)).uses() {
		if use.sets {
			u.Declarations = append(u.Declarations, use.Location)
		} else {
			u.Uses = append(u.Uses, use.Location)
		}
	}
	return Usage{Declarations: sorted(u.Declarations), Uses: sorted(u.Uses)}
}

func (m *mark) describe() string { return describeMark(m.name, m.uses()) }

func describeMark(name string, uses []markUse) string {
	sentence := func(sets bool, verb, passive string) string {
		var all []string
		for _, use := range uses {
			if use.sets == sets && !use.isInert && !slices.Contains(all, use.by) {
				all = append(all, use.by)
			}
		}
		if all == nil {
			return "Nothing " + verb + " it."
		}
		return "It is " + passive + " by " + diag.List(all, "and") + "."
	}
	return paragraphs(code(name)+" is a mark. A task carries it for good, once a call that sets it has been forwarded.",
		bullets([]string{sentence(true, "sets", "set"), sentence(false, "reads", "read")}))
}

// offers are the marks in use, but for the one that is being typed. A place that reads is offered only those that something sets.
func (m *mark) offers(typed Location, isRead bool) (offers []Completion) {
	byName := map[string][]markUse{}
	var names []string
	for _, use := range m.everyUse() {
		if isTyped := use.File == typed.File && use.Span.Touches(typed.Span.Start); !isTyped && lang.IsMark(use.name) {
			byName[use.name] = append(byName[use.name], use)
			if use.sets && !use.isInert || !isRead {
				names = append(names, use.name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		offers = append(offers, Completion{Label: name, Kind: KindMark, Detail: "mark", Doc: describeMark(name, byName[name])})
	}
	return offers
}

func (g *gateManifest) mark(name string) *mark {
	return &mark{workspace: g.workspace, releases: g.users(), name: name}
}

func (g *gateManifest) completeMark(isRead bool) func(typing) []Completion {
	return func(at typing) []Completion {
		return at.distinct(g.mark("").offers(cursorIn(g.file, at.Offset), isRead))
	}
}

// renameGroup checks what forbids a rename, whatever the new name. It gives the mark with all the releases that must change.
func (m *mark) renameGroup() (*mark, *renameGroup, error) {
	group := emptyRenameGroup(m.workspace, m.name)
	wide, isRenamed, isSeen := m.widened(group.search), map[*syntax.Node]bool{}, map[Location]bool{}
	for _, use := range wide.uses() {
		isRenamed[use.node], isSeen[use.Location] = true, true
	}
	errs := []error{group.checkMarksTraced(m.policy, isSeen)}
	for _, release := range wide.releases {
		r := &renaming{target: target{workspace: m.workspace, release: release}, group: group}
		for _, file := range release.Manifest.Files() {
			errs = append(errs, r.checkPathsRead(file))
		}
		for _, named := range release.PolicyPaths {
			errs = append(errs, r.checkPolicyRead(named), group.checkMarksTraced(named.Set, isSeen))
		}
		if n := meantOtherwise(release.Manifest, isRenamed, markTags...); n != nil {
			errs = append(errs, sharedWithOtherMeaning(n))
		}
	}
	return wide, group, cmp.Or(errs...)
}

func (m *mark) rename(name string) ([]FileEdit, error) {
	wide, group, err := m.renameGroup()
	switch {
	case err != nil || name == m.name:
		return nil, err
	case !lang.IsMark(name):
		return nil, errors.New(lang.NotAMark(name))
	}
	var edits []FileEdit
	for _, use := range wide.everyUse() {
		switch {
		case use.name == name:
			return nil, fmt.Errorf("there is already a mark %s, at %s", diag.Quote(name), placeIn(use.File, use.Span.Start))
		case use.name != m.name:
		case use.node != nil:
			edits = append(edits, FileEdit{File: use.File, Edits: use.node.ReplaceText(name)})
		default:
			edits = append(edits, FileEdit{File: use.File, Edits: []diag.Edit{{Span: use.Span, Text: name}}})
		}
	}
	return group.merge(edits)
}
