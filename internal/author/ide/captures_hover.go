package ide

import (
	"fmt"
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

// A hover shows this many rules, samples of each, and characters of each sample.
const (
	maxRulesShown   = 5
	maxSamplesShown = 5
	maxSampleShown  = 80
)

// refusing is a rule that refuses captured calls.
type refusing struct {
	*replay.RuleTally
	release *workspace.Release
	tool    *manifest.Tool
	// chain leads from the tool's Args to the rule, and has both.
	chain []*rule.Rule
}

func (r refusing) rule() *rule.Rule { return r.chain[len(r.chain)-1] }

// name is the tool's, or else the rule's path in it.
func (r refusing) name() string {
	names := make([]string, len(r.Steps))
	for i, step := range r.Steps {
		names[i] = step[len(step)-1]
	}
	if r.Steps == nil {
		return r.tool.Name
	}
	return strings.Join(names, ".")
}

// chainOf gives nil if an edit has taken the rule away.
func chainOf(tool *manifest.Tool, steps []replay.Step) []*rule.Rule {
	chain := []*rule.Rule{tool.Args}
	for i, step := range steps {
		chain = append(chain, step.From(chain[i]))
		if chain[i+1] == nil {
			return nil
		}
	}
	return chain
}

// IsOnRule reports whether an offset is on a rule of a tool, on a named rule, or on the line of a tool's name or of its `args`.
func IsOnRule(d Document, offset int) bool {
	g, is := d.(*gateManifest)
	return is && g.innermostRule(offset) != nil
}

// innermostRule takes a line's indentation and its end for the rule that starts on it, since an editor's cursor is often there.
func (g *gateManifest) innermostRule(offset int) *rule.Rule {
	line := g.file.Line(g.file.LineOf(offset))
	indent := line.Len() - len(strings.TrimLeft(line.In(g.file.Text), " \t"))
	var outermost []*rule.Rule
	for _, named := range g.release.Manifest.Rules {
		outermost = append(outermost, named.Rule)
	}
	for _, tool := range g.release.Manifest.OwnTools() {
		outermost = append(outermost, tool.Args)
	}
	for _, at := range []int{offset, line.Start + indent} {
		var found *rule.Rule
		path := g.cursor(at)
		entries := entriesAt(path)
		if entries == nil {
			entries = path.Path
		}
		candidates := outermost
		for i, entry := range entries {
			if next := slices.IndexFunc(candidates, func(r *rule.Rule) bool { return r.Key == entry.Key }); next >= 0 {
				found, candidates = candidates[next], candidates[next].Inner()
			} else if i == 2 && entries[0].Key == g.release.Manifest.ToolsKey && (entry.Key == nil || entry.Key.Text != manifest.MembersKey(true)) {
				return nil
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// refusingAt are the rules that refuse calls among one and those inside it, wherever it is used.
func (g *gateManifest) refusingAt(at *rule.Rule, tallies Tallies) (found []refusing) {
	isNamed := slices.ContainsFunc(g.release.Manifest.Rules, func(named *manifest.NamedRule) bool { return named.Rule == at })
	isMeant := func(r *rule.Rule) bool { return r.Key == at.Key || isNamed && r.Written == at.Written }
	for _, each := range tallies {
		release, err := g.workspace.Release(each.Path)
		if err != nil {
			continue
		}
		for _, tool := range g.workspace.Recovered(release).Manifest.Tools {
			tally := each.Tools[tool.Name]
			if tally == nil {
				continue
			}
			for _, counts := range tally.Rules {
				if chain := chainOf(tool, counts.Steps); slices.ContainsFunc(chain, isMeant) {
					found = append(found, refusing{RuleTally: counts, release: release, tool: tool, chain: chain})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b refusing) int { return b.Calls - a.Calls })
	return found
}

// HoverWithCaptures is the document's Hover, with the captured values that the rule at offset would refuse above it.
func HoverWithCaptures(d Document, offset int, tallies Tallies) (markdown string, about source.Span) {
	markdown, about = d.Hover(offset)
	g, is := d.(*gateManifest)
	if !is || tallies == nil {
		return markdown, about
	}
	at, c := g.innermostRule(offset), g.cursor(offset)
	if at == nil || !c.IsOn() || c.Side == syntax.Nowhere {
		return markdown, about
	}
	var parts []string
	for _, each := range tallies {
		if tool := g.release.Manifest.Tool(at.Key.Text); tool != nil && tool.Args == at && each.Tools[tool.Name] != nil {
			if why := whyRefused(each.Tools[tool.Name], code); why != "" {
				parts = append(parts, passing(each.Tools[tool.Name])+"."+why)
			}
		}
	}
	found := g.refusingAt(at, tallies)
	for _, r := range found[:min(len(found), maxRulesShown)] {
		parts = append(parts, r.describe())
	}
	if len(found) > maxRulesShown {
		parts = append(parts, "Calls are also refused by "+counted(len(found)-maxRulesShown, "more rule")+".")
	}
	switch {
	case parts == nil:
		return markdown, about
	case markdown == "":
		return paragraphs(parts...), c.Node.Span()
	}
	return paragraphs(append(parts, "---", markdown)...), about
}

func (r refusing) describe() string {
	subject := code(r.name())
	if r.Steps != nil {
		subject += " of " + code(r.tool.Name)
	}
	var lines []string
	for _, sample := range r.Samples[:min(len(r.Samples), maxSamplesShown)] {
		lines = append(lines, r.describeSample(sample))
	}
	if len(r.Samples) > maxSamplesShown {
		lines = append(lines, "and more")
	}
	return paragraphs(fmt.Sprintf("%s would **refuse** %s:", subject, counted(r.Calls, "captured call")), bullets(lines))
}

func (r refusing) describeSample(sample *replay.Sample) string {
	shown := func(text string) string { return render.Code(render.Shortened(text, maxSampleShown)) }
	calls := " in " + counted(sample.Calls, "call")
	switch sample.Kind {
	case replay.Missing:
		return "no value" + calls + ", since it is required"
	case replay.Undeclared:
		return "the undeclared " + shown(asJSON(sample.Name)) + calls + ", first with " + shown(sample.JSON)
	default:
	}
	text := shown(sample.JSON) + calls
	if value, isWhole := valueOf(sample); isWhole {
		// Why quotes no value, but may name a path of the manifest's.
		if violation := r.rule().CheckIn(value, sample.Environment); violation != nil {
			text += ": " + plainWords(violation.Why)
		}
	}
	return text
}

// plainWords puts a sentence in backticks if Markdown could take some of it for more than words.
func plainWords(text string) string {
	if strings.ContainsAny(text, "[<&*") || strings.Contains(text, "://") {
		return code(text)
	}
	return diag.Printable(text)
}

func valueOf(sample *replay.Sample) (value jsonval.Value, isWhole bool) {
	value, err := jsonval.Parse(sample.JSON)
	return value, err == nil && !sample.IsCut
}
