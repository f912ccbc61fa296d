// Package draft writes manifests from what servers say of their tools. All that a server wrote stays text.
package draft

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const maxDescribed = 160

// described is the start of a server's description, as one note.
func described(value jsonval.Value) []string {
	text, _ := value.(string)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > maxDescribed {
		runes = append(runes[:maxDescribed], '…')
	}
	if len(runes) == 0 {
		return nil
	}
	return []string{"> " + string(runes)}
}

// Comments turns notes into YAML comments. A note can neither break out of its line nor act as an `ignore` comment.
func Comments(notes ...string) (lines []string) {
	for _, note := range notes {
		lines = append(lines, "# "+strings.ReplaceAll(diag.Printable(note), "cloakpipe:", "cloakpipe :"))
	}
	return lines
}

// Indented moves lines of YAML one level in.
func Indented(lines []string) []string {
	moved := make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			moved[i] = "  " + line
		}
	}
	return moved
}

// Entry is the rule as lines of YAML, from its name on. It is nil for an argument that is left out.
func (r *Rule) Entry() []string {
	if r.own == nil {
		return nil
	}
	name := manifest.SpellName(r.Name) + ":"
	if r.fitsOneLine() {
		return []string{name + " " + r.oneLine()}
	}
	return append([]string{name}, Indented(r.body())...)
}

func (r *Rule) fitsOneLine() bool {
	return r.items == nil && r.others == nil && r.alternatives == nil && !r.hasProperties()
}

// hasProperties is true for a closed object without members too: `properties: {}` shows that this is meant.
func (r *Rule) hasProperties() bool {
	return r.members != nil || r.own.Type == rule.Object && !r.own.Open
}

func (r *Rule) oneLine() string { return "{ " + strings.Join(r.body(), ", ") + " }" }

// body is the rule's entries, as lines of a block.
func (r *Rule) body() []string {
	own := *r.own
	own.Open = own.Open && r.others == nil
	lines := manifest.RuleKeywords(&own)
	if r.hasProperties() {
		lines = append(lines, mapping("properties", r.members)...)
	}
	for _, inner := range []*Rule{r.items, r.others} {
		if inner != nil {
			lines = slices.Concat(lines, Comments(inner.notes...), inner.Entry())
		}
	}
	if r.alternatives != nil {
		lines = append(lines, "any_of:")
	}
	for _, alternative := range r.alternatives {
		lines = append(lines, Indented(append(Comments(alternative.notes...), alternative.listItem()...))...)
	}
	return lines
}

// listItem is for an alternative, whose first line is always a keyword.
func (r *Rule) listItem() []string {
	if r.fitsOneLine() {
		return []string{"- " + r.oneLine()}
	}
	body := r.body()
	return append([]string{"- " + body[0]}, Indented(body[1:])...)
}

func mapping(key string, members []*Rule) (lines []string) {
	for _, member := range members {
		lines = append(append(lines, Comments(member.notes...)...), member.Entry()...)
	}
	if !slices.ContainsFunc(members, func(member *Rule) bool { return member.own != nil }) {
		return append(lines, key+": {}")
	}
	return append([]string{key + ":"}, Indented(lines)...)
}

// Tool is a server's tool, with its place in a manifest.
type Tool struct {
	Placement
	Definition toolset.Definition
}

// Entry is the tool as lines of YAML, from its key on.
func (t Tool) Entry() []string {
	d := t.Definition
	lines, hints := append(Comments(described(d["description"])...), t.Lines()...), d.Annotations()
	if arguments := Arguments(d); arguments != nil {
		lines = append(lines, mapping("args", arguments)...)
	}
	if branches := d.Arguments().Branches(); len(branches) > 1 {
		lines = append(lines, "# The server takes several sets of arguments; this draft lets a call mix them.")
	}
	if slices.ContainsFunc(d.Arguments().Branches(), toolset.Schema.TakesOthers) {
		lines = append(lines, "# The server takes arguments of any name; only those that `args` declares will pass.")
	}
	isRead := hints["readOnlyHint"] == true
	switch {
	case isRead:
		lines = append(lines, "effect: read")
	case hints["idempotentHint"] == true:
		lines = append(lines, "effect: write", "repeat: run")
	default:
		lines = append(lines, "effect: write",
			"# The same call again in one task gets the stored result if it is a quick retry, and is otherwise refused.",
			"# Add `repeat: run` if it must run again, or `repeat: replay` if it must always get the stored result.")
	}
	if !isRead && hints["destructiveHint"] != false {
		lines = append(lines, "# An approver's key opens all the arguments. Others see only those that `show` lists, as in `approval: { show: [path] }`.", "approval: {}")
	}
	return append([]string{manifest.SpellName(t.Key) + ":"}, Indented(lines)...)
}
