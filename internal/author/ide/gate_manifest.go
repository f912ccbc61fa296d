package ide

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// gateManifest is a manifest or a rules file.
type gateManifest struct {
	structured
	workspace *workspace.Workspace
	// compiled is what the gate would see. release is the same file, compiled from its recovered tree.
	compiled, release *workspace.Release
	// claims is set if it only lends its languages to the claims of that file.
	claims *testsFile
}

func newGateManifest(w *workspace.Workspace, compiled *workspace.Release) *gateManifest {
	g := &gateManifest{workspace: w, compiled: compiled, release: w.Recovered(compiled)}
	m := g.release.Manifest
	g.structured = structured{file: m.Report.File, root: m.Root, format: m.Format, completeName: g.completeFromLock, samples: g.samplesAt, languages: map[string]language{
		manifest.HoldsRelease:   {explain: g.explainRelease},
		manifest.HoldsPolicy:    {complete: g.completePolicyPath},
		manifest.HoldsInclude:   {complete: g.completeIncludePath},
		manifest.HoldsRule:      {complete: g.completeRuleName, explain: g.explainUse, tokens: wholeToken(KindType)},
		manifest.HoldsTemplate:  {complete: g.completeTemplate, tokens: templateTokens},
		manifest.HoldsCondition: {complete: g.completeCondition, explain: g.explainCondition, tokens: conditionTokens},
		manifest.HoldsArgument:  {complete: g.completeShown, tokens: wholeToken(KindArgument)},
		manifest.HoldsPattern:   {explain: g.withExample(explainPattern), tokens: patternTokens},
		manifest.HoldsSearch:    {explain: g.withExample(explainSearch), tokens: patternTokens},
		manifest.HoldsForbidden: {explain: g.withExample(explainForbidden), tokens: patternTokens},
		manifest.HoldsTaskPath:  {complete: g.completeTaskPath, explain: g.explainTaskPath, tokens: wholeToken(KindVariable)},
		manifest.HoldsFolder:    {complete: g.completeFolder, explain: g.explainFolder, tokens: folderTokens},
		manifest.HoldsDuration:  {complete: completeDuration},
		manifest.HoldsRoute:     {complete: g.completeRoute},
		manifest.HoldsMethod:    {explain: explainMethod},

		manifest.HoldsServer:       {complete: g.completeServer, explain: g.explainServer},
		manifest.HoldsNameOnServer: {complete: g.completeNameOnServer},

		manifest.HoldsTool:        {complete: g.completeToolName, tokens: wholeToken(KindTool)},
		manifest.HoldsResultPath:  {complete: g.completeResultPath, explain: g.explainResultPath, tokens: wholeToken(KindMember)},
		manifest.HoldsMark:        {complete: g.completeMark(false), tokens: wholeToken(KindMark)},
		manifest.HoldsCarriedMark: {complete: g.completeMark(true), tokens: wholeToken(KindMark)},
		manifest.HoldsWindow:      {complete: completeWindow, tokens: windowTokens},
		manifest.HoldsSummand:     {complete: g.completeSummand, tokens: wholeToken(KindArgument)},
		manifest.HoldsGroup:       {complete: g.completeGroup, explain: g.explainGroup, tokens: groupTokens},
	}}
	return g
}

// taskSample is the task context that paths are completed from, or nil. origin names it, in Markdown.
func (g *gateManifest) taskSample() (sample jsonval.Object, origin string) {
	if g.claims != nil {
		return g.claims.taskContext(), "`task_context`"
	}
	return taskSampleFor(g.workspace, g.file.Path), sampleOrigin
}

const sampleOrigin = "`task-context.json`"

// toolAt is the tool that a path from the root leads into, or nil.
func (g *gateManifest) toolAt(path []syntax.Pair) *manifest.Tool {
	if len(path) < 2 || path[0].Key == nil || path[0].Key != g.release.Manifest.ToolsKey || path[1].Key == nil {
		return nil
	}
	return g.release.Manifest.Tool(path[1].Key.Text)
}

func (g *gateManifest) completeShown(at typing) (offers []Completion) {
	tool := g.toolAt(at.Path)
	if tool == nil {
		return nil
	}
	for _, argument := range tool.Args.InFileOrder() {
		offers = append(offers, argumentOffer(argument))
	}
	return at.distinct(offers)
}

func (g *gateManifest) Hints(within source.Span) (hints []Hint) {
	placed := map[int]bool{}
	add := func(hint Hint) {
		if within.Touches(hint.Offset) && !placed[hint.Offset] {
			hints, placed[hint.Offset] = append(hints, hint), true
		}
	}
	for _, tool := range g.release.Manifest.OwnTools() {
		if tool.Approval == nil {
			continue
		}
		if value := tool.Approval.Value; tool.Approval.IsForEveryCall {
			hint := Hint{Offset: value.Span().End, Label: "every call", Why: "With no `when`, every call needs approval."}
			if value.Style == syntax.Block {
				hint.Offset = g.afterColon(tool.Approval.Key)
			}
			add(hint)
		}
		for _, path := range conditionPaths(tool) {
			for _, optional := range optionalOn(tool, path) {
				if optional.Key.File() == g.file {
					add(Hint{Offset: g.afterColon(optional.Key), Label: "optional", Why: "The condition reads this argument, so a call without it needs approval."})
				}
			}
		}
	}
	return hints
}

func (g *gateManifest) afterColon(key *syntax.Node) int {
	end := key.Span().End
	if rest := strings.TrimLeft(g.file.Text[end:], " \t"); strings.HasPrefix(rest, ":") {
		return len(g.file.Text) - len(rest) + 1
	}
	return end
}

func isPathRune(r rune) bool { return r == '.' || lang.IsNameRune(r) }

// lastWord is the longest ending of text that consists of a word's characters.
func lastWord(text string, belongs func(rune) bool) string {
	return text[len(strings.TrimRightFunc(text, belongs)):]
}
