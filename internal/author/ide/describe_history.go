package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var consequenceWords = map[manifest.Consequence]string{manifest.Deny: "is refused", manifest.Approve: "needs approval"}

// describeHistory has a sentence for each of a tool's rules across calls, in the order in which they are checked.
func describeHistory(tool *manifest.Tool) (lines []string) {
	if len(tool.After) == 1 {
		lines = append(lines, "A call is refused until "+code(tool.After[0].Text)+" has answered with success in the same task.")
	} else if tool.After != nil {
		lines = append(lines, "A call is refused until "+codeList(manifest.Texts(tool.After), "and")+" have each answered with success in the same task.")
	}
	for _, flow := range tool.WhenMarked {
		lines = append(lines, describeFlow(flow))
	}
	for _, limit := range tool.Limits {
		lines = append(lines, describeLimit(limit))
	}
	if tool.Marks != nil {
		lines = append(lines, "Once a call is forwarded, the task carries "+codeList(manifest.Texts(tool.Marks), "and")+" for good.")
	}
	return lines
}

func describeFlow(flow manifest.Flow) string {
	return "A call " + consequenceWords[flow.Then] + " once the task carries " + codeList(manifest.Texts(flow.Marks), "and") + "."
}

func describeLimit(limit manifest.Limit) string {
	total := "the number of calls"
	if limit.Sum != nil {
		total = "the sum of " + code(limit.Sum.String())
	}
	text := "A call " + consequenceWords[limit.Then] + " if it would take " + total + " above " + jsonval.Decimal(limit.Max)
	if limit.Window == 0 {
		text += " in one task."
	} else {
		text += " within the last " + limit.Per + ", over all tasks."
	}
	if limit.By != nil {
		text += " Each value of " + code(limit.By.String()) + " has a total of its own."
	}
	return text
}

func describeSource(source rule.Source) string {
	return "one that " + code(source.Tool) + " has returned at " + code(source.Path)
}

func describeSources(r *rule.Rule) string {
	var each []string
	for _, source := range r.Sources {
		each = append(each, describeSource(source))
	}
	return strings.Join(each, ", or ") + ", earlier in the task"
}

// describeEntryAt is for a path to `limits` or `when_marked`, or into one of their entries. It is "" for any other.
func (g *gateManifest) describeEntryAt(path []syntax.Pair) string {
	tool := g.toolAt(path)
	if tool == nil {
		return ""
	}
	isMeant := func(key string, entry *syntax.Node) bool {
		return isKey(path, 2, key) && (len(path) == 3 || path[3].Value == entry)
	}
	var lines []string
	for _, flow := range tool.WhenMarked {
		if isMeant("when_marked", flow.Node) {
			lines = append(lines, describeFlow(flow))
		}
	}
	for _, limit := range tool.Limits {
		if isMeant("limits", limit.Node) {
			lines = append(lines, describeLimit(limit))
		}
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return bullets(lines)
}

func (g *gateManifest) explainGroup(_ syntax.Cursor, value *syntax.Node) string {
	if strings.HasPrefix(value.Text, template.TaskPrefix) {
		return g.describeTaskPath(value.Text)
	}
	return ""
}

func (g *gateManifest) explainResultPath(c syntax.Cursor, value *syntax.Node) string {
	tool := sourceToolAt(entriesAt(c))
	if tool == "" {
		return ""
	}
	text := "A value passes if it is " + describeSource(rule.Source{ResultPath: rule.ResultPath{Tool: tool, Path: value.Text}}) + ", earlier in the task."
	offers := g.resultOffers(tool)
	if i := slices.IndexFunc(offers, func(offer Completion) bool { return offer.Label == value.Text }); i >= 0 {
		return paragraphs(text, offers[i].Doc)
	}
	return text
}
