package ide

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

const hashDoc = "The SHA-256 of the value, in hex. It keeps a long or private value out of the key."

// ruleSummary is a few plain words, for a list.
func ruleSummary(r *rule.Rule) string {
	summary := cmp.Or(string(r.Type), "any type")
	if rule.Get[manifest.Listed](r).Enum != nil {
		summary = "enum"
	}
	if !r.Required {
		summary += ", optional"
	}
	return summary
}

// describeRule says in Markdown which values pass.
func describeRule(r *rule.Rule) string {
	presence := "It may be left out."
	if r.Required {
		presence = "It is required."
	}
	return paragraphs(fmt.Sprintf("%s is %s. %s", code(r.Key.Text), kindOfValue(r), presence), bullets(demands(r)))
}

func kindOfValue(r *rule.Rule) string {
	kind := map[rule.Type]string{
		rule.Any: "a value", rule.String: "a string", rule.Number: "a number", rule.Integer: "an integer",
		rule.Boolean: "`true` or `false`", rule.Object: "an object", rule.Array: "an array", rule.Null: "`null`",
	}[r.Type]
	for _, constraint := range r.Constraints {
		if phrase := constraint.Describe(r.Type, code).Phrase; phrase != "" {
			kind += " " + phrase
		}
	}
	if r.Nullable {
		kind += ", or `null`"
	}
	return kind
}

func demands(r *rule.Rule) (lines []string) {
	for _, constraint := range r.Constraints {
		lines = append(lines, constraint.Describe(r.Type, code).Sentences...)
	}
	if r.Context != nil {
		lines = append(lines, describeBinding(r))
	}
	if r.Items != nil {
		lines = append(lines, strings.Join(append([]string{"Each item is " + kindOfValue(r.Items) + "."}, demands(r.Items)...), " "))
	}
	if r.Type == rule.Object {
		lines = append(lines, describeMembers(r, "member"))
	}
	return lines
}

func describeBinding(r *rule.Rule) string {
	line := "It must be what the task context holds at " + codeList(r.ContextPaths(), "or")
	if r.OrPattern != nil {
		line += ", or else contain a match of " + code(r.OrPattern.String())
	}
	return line + "."
}

func describeMembers(r *rule.Rule, noun string) string {
	var names []string
	for _, member := range r.InFileOrder() {
		names = append(names, member.Key.Text)
	}
	switch {
	case r.Open && names == nil:
		return "It takes any " + noun + ", unchecked."
	case r.Open:
		return "It takes " + codeList(names, "and") + ", and any other " + noun + " unchecked."
	case names == nil:
		return "It takes no " + noun + "s."
	}
	return "It takes " + codeList(names, "and") + ", and no other " + noun + "."
}

var repeatWords = map[manifest.Repeat]string{
	"":              "The same call again gets the stored result if it is a quick retry, and is otherwise refused.",
	manifest.Replay: "The same call again always gets the stored result.",
	manifest.Run:    "The same call again runs again.",
}

func describeTool(release *workspace.Release, tool *manifest.Tool) string {
	headline := fmt.Sprintf("%s is a tool with the effect `%s`.", code(tool.Name), tool.Effect)
	for _, choice := range tool.Effect.Choices() {
		if choice.Name == string(tool.Effect) {
			headline += " " + choice.Doc
		}
	}
	lines := []string{describeMembers(tool.Args, "argument"), describeApproval(tool.Approval)}
	if tool.IdempotencyKey != nil {
		lines = append(lines, "Calls with the same "+code(tool.IdempotencyKey.Node.Text)+" run once.")
	} else if tool.Effect != manifest.Read {
		lines = append(lines, repeatWords[tool.Repeat])
	}
	if tool.Effect != manifest.Read && tool.RunsAgainAfterError() {
		lines = append(lines, "A call that ended in an error may run again.")
	}
	return paragraphs(headline, bullets(lines), describePolicies(release, tool))
}

func describeApproval(approval *manifest.Approval) string {
	if approval == nil {
		return "The manifest asks for no approval."
	}
	text := "Every call needs approval"
	if approval.When != nil {
		text = "A call needs approval when " + code(strings.Join(strings.Fields(approval.When.Node.Text), " "))
	}
	if approval.Approvers != nil {
		text += ", from " + codeList(approval.Approvers, "or")
	}
	if approval.TTL > 0 {
		text += ". An approval lasts at most " + duration.Format(approval.TTL)
	}
	return text + "."
}

func describePolicies(release *workspace.Release, tool *manifest.Tool) string {
	if release.Policy == nil {
		return ""
	}
	var lines []string
	for _, p := range release.Policy.Policies {
		if !p.Reaches(p.Span.End, release.Manifest.Release, tool.Name) {
			continue
		}
		line := code(p.ID) + " forbids"
		if p.Permits() {
			line = code(p.ID) + " permits"
		}
		if _, asks := p.Annotation("approval"); asks && p.Permits() {
			line += " with approval"
		}
		if len(p.Clauses) > 0 {
			line += " under a condition"
		}
		lines = append(lines, line)
	}
	if lines == nil {
		return "No policy applies to it, so every call is refused."
	}
	return "These policies apply:\n\n" + bullets(lines)
}
