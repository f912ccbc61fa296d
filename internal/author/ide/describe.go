package ide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

const hashDoc = "The SHA-256 of the value, in hex. It keeps a long or private value out of the key."

// ruleSummary is a few plain words, for a list.
func ruleSummary(r *rule.Rule) string {
	var kinds []string
	for _, alternative := range r.Alternatives() {
		if kind := kindSummary(alternative); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	summary := strings.Join(kinds, " or ")
	if !r.Required {
		summary += ", optional"
	}
	return summary
}

func kindSummary(r *rule.Rule) string {
	switch {
	case rule.Get[manifest.Listed](r).Enum != nil:
		return "enum"
	case r.Others != nil && len(r.Members) == 0:
		return "map"
	}
	return cmp.Or(string(manifest.StringTypeOf(r)), string(r.Type), "any type")
}

// describeRule says in Markdown which values pass.
func describeRule(r *rule.Rule) string {
	presence := "It may be left out."
	if r.Required {
		presence = "It is required."
	}
	return paragraphs(fmt.Sprintf("%s is %s. %s", code(r.Key.Text), kindOfValue(r), presence), bullets(demands(r)), passingValue(r), describeHint(r))
}

// passingValue shows a value of a union or a map, whose shape is hard to picture from words. It is "" for any other rule.
func passingValue(r *rule.Rule) string {
	if r.AnyOf == nil && r.Others == nil {
		return ""
	}
	if value, found := analysis.PassingValue(r); found {
		return "For example, " + code(render.Shortened(asJSON(value), maxDescription)) + " passes."
	}
	return ""
}

func describeHint(r *rule.Rule) string {
	if r.Hint == "" {
		return ""
	}
	return "A refusal tells the model: " + code(r.Hint)
}

// inSentences describes a rule on one line, after some first words.
func inSentences(start string, r *rule.Rule) string {
	return strings.Join(append([]string{start + kindOfValue(r) + "."}, demands(r)...), " ")
}

func kindOfValue(r *rule.Rule) string {
	kind := map[rule.Type]string{
		rule.Any: "a value", rule.String: "a string", rule.Number: "a number", rule.Integer: "an integer",
		rule.Boolean: "`true` or `false`", rule.Object: "an object", rule.Array: "an array", rule.Null: "`null`",
	}[r.Type]
	if r.AnyOf != nil {
		kind = "one of " + strconv.Itoa(len(r.AnyOf)) + " kinds of value"
	}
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
	if r.Context != nil || r.Sources != nil {
		lines = append(lines, describeBinding(r))
	}
	if example := describeExample(r); example != "" {
		lines = append(lines, example)
	}
	if r.Items != nil {
		lines = append(lines, inSentences("Each item is ", r.Items))
	}
	for _, alternative := range r.AnyOf {
		lines = append(lines, inSentences("It may be ", alternative))
	}
	if r.Type == rule.Object {
		lines = append(lines, describeMembers(r, "member"))
	}
	return lines
}

func describeBinding(r *rule.Rule) string {
	var origins []string
	if r.Context != nil {
		origins = append(origins, "what the task context holds at "+codeList(r.ContextPaths(), "or"))
	}
	if r.Sources != nil {
		origins = append(origins, describeSources(r))
	}
	line := "It must be " + strings.Join(origins, ", or ")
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
	case r.Others != nil && names == nil:
		return inSentences("It takes members of any name, and each is ", r.Others)
	case r.Others != nil:
		return inSentences("It takes "+codeList(names, "and")+", and any other member that is ", r.Others)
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
	if tool.Approval == nil && tool.HistoryMayAskApproval() {
		lines = lines[:1]
	}
	lines = slices.Concat(describePlacement(tool), lines, describeHistory(tool))
	if tool.IdempotencyKey != nil {
		lines = append(lines, "Calls with the same "+code(tool.IdempotencyKey.Node.Text)+" run once.")
	} else if tool.Effect != manifest.Read {
		lines = append(lines, repeatWords[tool.Repeat])
	}
	if tool.Effect != manifest.Read && tool.RunsAgainAfterError() {
		lines = append(lines, "A call that ended in an error may run again.")
	}
	return paragraphs(headline, bullets(lines), describeHint(tool.Args), describePolicies(release, tool))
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
