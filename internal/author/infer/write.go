package infer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
)

// This file writes the drafted rules as YAML.

// maxFlowWidth is the most characters of a rule or a list on one line.
const maxFlowWidth = 100

// body is the manifest without the review at its top.
func (d *drafter) body() []string {
	d.remarks = nil
	release, version := d.Release, "0.1"
	if d.old != nil {
		release, version = cmp.Or(release, d.old.Release), d.old.Version
	}
	lines := []string{"release: " + manifest.SpellName(cmp.Or(release, draft.ReleaseName(absolute(d.Files, filepath.Dir(d.Path))))), "version: " + manifest.SpellName(version)}
	lines = append(lines, d.namedFiles()...)
	var tools, prompts, resources, methods []string
	for _, tool := range d.subjectsOf(capture.CallTool) {
		if arguments, isDrafted := d.rules[tool]; isDrafted && !d.isIncluded(tool.old) {
			keys := slices.Concat(d.placementOf(tool).Lines(), argumentLines(arguments), d.keysOf(tool, arguments))
			tools = slices.Concat(tools, []string{""}, d.heading(tool), block(manifest.SpellName(tool.key), keys))
		}
	}
	for _, prompt := range d.subjectsOf(capture.GetPrompt) {
		if arguments, isDrafted := d.rules[prompt]; isDrafted {
			prompts = slices.Concat(prompts, d.heading(prompt), block(manifest.SpellName(prompt.name), argumentLines(arguments)))
		}
	}
	for _, s := range d.subjects {
		rules, isDrafted := d.rules[s]
		switch {
		case !isDrafted, s.method == capture.CallTool, s.method == capture.GetPrompt:
		case s.method == capture.ReadResource:
			resources = itemLines(rules)
		default:
			methods = slices.Concat(methods, draft.Comments(render.Counted(len(s.calls), "call")+". Its parameters pass unchecked."), []string{"- " + manifest.SpellName(s.method)})
		}
	}
	if tools != nil {
		tools = tools[1:]
	}
	lines = slices.Concat(lines, []string{""}, block("tools", tools))
	for i, section := range [][]string{resources, prompts, methods} {
		if section != nil {
			lines = slices.Concat(lines, []string{""}, block([]string{"resources", "prompts", "methods"}[i], section))
		}
	}
	return lines
}

// namedFiles keeps the old manifest's `include` and `policy`.
func (d *drafter) namedFiles() (lines []string) {
	if d.old == nil {
		return nil
	}
	var includes, policies []string
	for _, include := range d.old.Includes {
		includes = append(includes, include.Node.Text)
	}
	for _, policy := range d.old.Policies {
		policies = append(policies, policy.Text)
	}
	if includes != nil {
		lines = append(lines, "include: "+manifest.SpellValue(list(includes)))
	}
	if slices.ContainsFunc(d.old.Tools, d.isIncluded) {
		d.remark("The tools of the included files keep their rules, whether or not they were called.")
	}
	switch len(policies) {
	case 0:
		return lines
	case 1:
		return append(lines, "policy: "+manifest.SpellName(policies[0]))
	}
	return append(lines, "policy: "+manifest.SpellValue(list(policies)))
}

// heading is for a subject without arguments, whose calls no rule's comment counts.
func (d *drafter) heading(s *subject) []string {
	if d.rules[s] != nil {
		return nil
	}
	return draft.Comments(render.Counted(s.arguments.kept().calls(), "call") + ", with no arguments.")
}

func block(key string, lines []string) []string {
	if lines == nil {
		return []string{key + ": {}"}
	}
	return append([]string{key + ":"}, draft.Indented(lines)...)
}

func argumentLines(arguments []*drafted) []string {
	if arguments == nil {
		return nil
	}
	return block("args", memberLines(arguments))
}

func memberLines(members []*drafted) (lines []string) {
	for _, member := range members {
		lines = append(lines, member.entry(manifest.SpellName(member.name))...)
	}
	return lines
}

func itemLines(rules []*drafted) (lines []string) {
	for _, r := range rules {
		body, isFlow := r.body()
		if isFlow {
			body = []string{"{ " + strings.Join(body, ", ") + " }"}
		}
		lines = slices.Concat(lines, r.comment(), []string{"- " + body[0]}, draft.Indented(body[1:]))
	}
	return lines
}

func (r *drafted) comment() []string {
	if r.evidence == "" {
		return nil
	}
	return draft.Comments(render.Counted(r.calls, "call") + ", " + r.evidence + ".")
}

func (r *drafted) entry(key string) []string {
	body, isFlow := r.body()
	if isFlow {
		return append(r.comment(), key+": { "+strings.Join(body, ", ")+" }")
	}
	return append(r.comment(), block(key, body)...)
}

// body gives the rule's entries. isFlow says that they fit on one line.
func (r *drafted) body() (lines []string, isFlow bool) {
	lines = slices.Clone(r.keywords)
	if r.isRequired {
		lines = append(lines, "required: true")
	}
	if r.isClosed {
		lines = append(lines, block("properties", memberLines(r.members))...)
	}
	if r.items != nil {
		lines = append(lines, r.items.entry("items")...)
	}
	if r.others != nil {
		lines = append(lines, r.others.entry("additional_properties")...)
	}
	if r.alternatives != nil {
		lines = append(block("any_of", itemLines(r.alternatives)), lines...)
	}
	isFlow = r.members == nil && r.items == nil && r.others == nil && r.alternatives == nil && len(strings.Join(lines, ", ")) <= maxFlowWidth
	if isFlow {
		return lines, true
	}
	var wrapped []string
	for _, line := range lines {
		if items := r.longLists[line]; items != nil {
			key, _, _ := strings.Cut(line, ":")
			wrapped = append(wrapped, block(key, items)...)
		} else {
			wrapped = append(wrapped, line)
		}
	}
	return wrapped, false
}

// thinRules names the rules that few calls stand behind, for a subject that has more.
func thinRules(prefix string, rules []*drafted) (labels []string) {
	for _, r := range rules {
		switch {
		case r == nil:
		case r.calls < enoughCalls:
			labels = append(labels, prefix+r.name+" ("+render.Counted(r.calls, "call")+")")
		default:
			for _, entry := range r.thinEntries[:min(len(r.thinEntries), enoughCalls)] {
				labels = append(labels, prefix+r.name+" "+shown(entry.name)+" ("+render.Counted(entry.calls(), "call")+")")
			}
			labels = append(labels, thinRules(prefix+r.name+".", r.members)...)
			labels = append(labels, thinRules(prefix, append([]*drafted{r.items, r.others}, r.alternatives...))...)
		}
	}
	return labels
}
