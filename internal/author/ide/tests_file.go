package ide

import (
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// testsFile is a file of tests.
type testsFile struct {
	plainDocument
	workspace *workspace.Workspace
	run       *workspace.Run
	// release is the one under test, from its recovered tree, or nil.
	release *workspace.Release
}

func newTestsFile(w *workspace.Workspace, run *workspace.Run) *testsFile {
	file := run.Report.File
	t := &testsFile{plainDocument: *newPlainDocument(run.Report, suite.Format), workspace: w, run: run}
	t.completeName = t.completeMember
	t.completeFree = t.completeListed
	t.languages = map[string]language{
		suite.HoldsManifest: {complete: t.completeManifest},
		suite.HoldsPointer:  {complete: t.completePointer},
		suite.HoldsTool:     {complete: t.completeTool, tokens: wholeToken(KindTool)},
	}
	written := suite.DefaultManifest
	if n := t.root.Lookup("manifest"); n != nil {
		written = n.Text
	}
	if path := w.Beside(file.Path, written); path != file.Path {
		if release, err := w.Release(path); err == nil {
			t.release = w.Recovered(release)
		}
	}
	return t
}

func (t *testsFile) Links() []Link {
	if n := t.root.Lookup("manifest"); n != nil && t.release != nil {
		return []Link{{Span: n.TextSpan(), Path: t.release.Manifest.Report.File.Path}}
	}
	return nil
}

func (t *testsFile) nameAt(offset int) *name {
	for _, link := range t.Links() {
		if link.Span.Touches(offset) {
			return &name{span: link.Span, places: []Location{{File: t.release.Manifest.Report.File}}}
		}
	}
	if t.release == nil {
		return t.anchorAt(offset)
	}
	for _, m := range mentionsInTests(t.file, t.root, t.release.Manifest) {
		if tool := t.release.Manifest.Tool(m.tool); m.span().Touches(offset) && tool != nil && ruleAt(tool, m.path) != nil {
			return &name{span: m.span(), targets: []target{{workspace: t.workspace, release: t.release, tool: tool, path: m.path}}}
		}
	}
	return t.anchorAt(offset)
}

func (t *testsFile) Hover(offset int) (string, source.Span) {
	if named := t.nameAt(offset); named != nil && named.targets != nil {
		return named.targets[0].describe(), named.span
	}
	return t.plainDocument.Hover(offset)
}

// toolAt is the tool that the test around a cursor calls, or nil.
func (t *testsFile) toolAt(path []syntax.Pair) *manifest.Tool {
	if t.release == nil || len(path) < 3 || path[1].Value.Lookup("tool") == nil {
		return nil
	}
	return t.release.Manifest.Tool(path[1].Value.Lookup("tool").Text)
}

// ruleAt is the rule for a place under a test's `args`, or nil.
func (t *testsFile) ruleAt(path []syntax.Pair) *rule.Rule {
	tool := t.toolAt(path)
	if tool == nil || path[2].Key == nil || path[2].Key.Text != "args" {
		return nil
	}
	var names []string
	for _, entry := range path[3:] {
		names = append(names, eachItem)
		if entry.Key != nil {
			names[len(names)-1] = entry.Key.Text
		}
	}
	return ruleAt(tool, declaredPath(tool, append(names, ""))[:len(names)])
}

func (t *testsFile) completeMember(c syntax.Cursor, k newKey) (offers []Completion) {
	if r := t.ruleAt(c.Path); r != nil {
		for _, member := range r.InFileOrder() {
			offer := k.name(member.Key.Text, KindArgument, false)
			offer.Detail, offer.Doc = ruleSummary(member), describeRule(member)
			offers = append(offers, offer)
		}
	} else if t.release != nil && len(c.Path) == 3 && c.Path[2].Key != nil && c.Path[2].Key.Text == "counters" {
		for _, tool := range t.release.Manifest.Tools {
			for _, counter := range policy.CounterNames(tool.Name) {
				offers = append(offers, k.name(counter, KindMember, false))
			}
		}
	}
	return slices.DeleteFunc(offers, func(offer Completion) bool { return k.has(offer.Label) })
}

func (t *testsFile) completeListed(at typing) (offers []Completion) {
	r := t.ruleAt(at.Path)
	if r == nil {
		return nil
	}
	listed := rule.Get[manifest.Listed](r).Enum
	if r.Type == rule.Boolean {
		listed = jsonval.Array{true, false}
	}
	for _, value := range listed {
		if text, isText := value.(string); isText {
			offers = append(offers, at.whole(Completion{Label: text, Kind: KindChoice}))
		} else {
			offers = append(offers, at.raw(Completion{Label: asJSON(value), Kind: KindChoice}))
		}
	}
	return offers
}

func (t *testsFile) completeTool(at typing) (offers []Completion) {
	for i := 0; t.release != nil && at.isText() && i < len(t.release.Manifest.Tools); i++ {
		offers = append(offers, at.whole(Completion{Label: t.release.Manifest.Tools[i].Name, Kind: KindTool}))
	}
	return offers
}

func (t *testsFile) completePointer(at typing) (offers []Completion) {
	tool := t.toolAt(at.Path)
	if tool == nil || !at.isText() {
		return nil
	}
	for _, declared := range declarations(nil, tool.Args, nil) {
		offers = append(offers, at.whole(Completion{Label: pointerTo(declared.path), Kind: KindArgument}))
	}
	return offers
}

func (t *testsFile) completeManifest(at typing) (offers []Completion) {
	for _, release := range t.workspace.Releases() {
		if path, err := filepath.Rel(filepath.Dir(t.file.Path), release.Manifest.Report.File.Path); err == nil && at.isText() {
			if filepath.IsLocal(path) {
				path = "./" + path
			}
			offers = append(offers, at.whole(Completion{Label: filepath.ToSlash(path), Kind: KindFile}))
		}
	}
	return offers
}
