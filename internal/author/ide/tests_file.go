package ide

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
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
	t.completeFree = t.completeKnown
	t.samples = t.samplesAt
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
			maps.Copy(t.languages, t.claimLanguages())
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
		found := target{workspace: t.workspace, release: t.release, path: m.path, isRule: m.usedAt != nil}
		if !found.isRule {
			found.tool = t.release.Manifest.Tool(m.tool)
		} else if named := t.release.Manifest.NamedRule(m.tool); named != nil {
			found.tool = asTool(named)
		}
		if m.span().Touches(offset) && found.tool != nil && ruleAt(found.tool, m.path) != nil {
			return &name{span: m.span(), targets: []target{found}}
		}
	}
	return t.anchorAt(offset)
}

func (t *testsFile) Hover(offset int) (string, source.Span) {
	if named := t.nameAt(offset); named != nil && named.targets != nil {
		return named.targets[0].describe(), named.span
	}
	for _, outcome := range t.run.Outcomes {
		if outcome.Claim != nil && outcome.Name.Touches(offset) {
			text := describeVerdict(outcome.Claim.Verdict)
			if outcome.IsStale {
				text = paragraphs("An error keeps this claim from being judged. This was its last verdict.", text)
			}
			return text, outcome.Name
		}
	}
	return t.plainDocument.Hover(offset)
}

// Complete leaves out the keys that a claim's rules cannot have.
func (t *testsFile) Complete(offset int) []Completion {
	inAlternative := isInAlternative(t.cursor(offset).Path)
	return slices.DeleteFunc(t.structured.Complete(offset), func(offer Completion) bool {
		return offer.Kind == KindKey && (offer.Label == "one_of_result" || inAlternative && offer.Label == "required")
	})
}

// callAt is the tool of the test, the earlier call or the claim around a cursor, or nil. inside is the rest of the path.
func (t *testsFile) callAt(path []syntax.Pair) (tool *manifest.Tool, inside []syntax.Pair) {
	depth := 1
	if isKey(path, 2, "before") {
		depth = 3
	}
	if t.release == nil || len(path) < depth+2 || path[depth].Value.Lookup("tool") == nil {
		return nil, nil
	}
	return t.release.Manifest.Tool(path[depth].Value.Lookup("tool").Text), path[depth+1:]
}

// ruleAt is the tool's rule for a place under `args`, or nil.
func (t *testsFile) ruleAt(path []syntax.Pair) *rule.Rule {
	tool, inside := t.callAt(path)
	if tool == nil || !isKey(inside, 0, "args") {
		return nil
	}
	names, ok := valuePath(inside[1:]), true
	if isKey(path, 0, claimsKey) {
		names, ok = claimedPath(inside[1:])
	}
	if !ok {
		return nil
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
	offers = append(offers, t.taskMemberOffers(c.Path, k)...)
	return slices.DeleteFunc(offers, func(offer Completion) bool { return k.has(offer.Label) })
}

func (t *testsFile) completeTool(at typing) []Completion {
	var offers []Completion
	for i := 0; t.release != nil && i < len(t.release.Manifest.Tools); i++ {
		offers = append(offers, Completion{Label: t.release.Manifest.Tools[i].Name, Kind: KindTool})
	}
	return at.distinct(offers)
}

func (t *testsFile) completePointer(at typing) (offers []Completion) {
	tool, _ := t.callAt(at.Path)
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
