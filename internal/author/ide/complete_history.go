package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// distinct writes each offer as the whole value. It leaves out repeats, and what the list at the cursor has already.
func (t typing) distinct(given []Completion) (offers []Completion) {
	if !t.isText() {
		return nil
	}
	isTaken := map[string]bool{}
	if t.Parent != nil {
		for _, item := range t.Parent.Items {
			isTaken[item.Text] = isTaken[item.Text] || item != t.Node
		}
	}
	for _, offer := range given {
		if !isTaken[offer.Label] {
			isTaken[offer.Label] = true
			offers = append(offers, t.whole(offer))
		}
	}
	return offers
}

// completeToolName leaves a tool out of its own `after`, which it could never meet.
func (g *gateManifest) completeToolName(at typing) []Completion {
	var offers []Completion
	for _, release := range g.users() {
		for _, tool := range release.Manifest.Tools {
			if !isKey(at.Path, 2, "after") || !isKey(at.Path, 1, tool.Name) {
				offers = append(offers, Completion{Label: tool.Name, Kind: KindTool, Detail: string(tool.Effect)})
			}
		}
	}
	return at.distinct(offers)
}

var windows = []shape.Choice{
	{Name: "task", Doc: "One total for each task."},
	{Name: "1m", Doc: "The last minute, over all tasks."},
	{Name: "1h", Doc: "The last hour, over all tasks."},
	{Name: "24h", Doc: "The last 24 hours, over all tasks."},
	{Name: "7d", Doc: "The last 7 days, over all tasks."},
	{Name: "30d", Doc: "The last 30 days, over all tasks."},
}

func completeWindow(at typing) []Completion {
	var offers []Completion
	for _, window := range windows {
		offers = append(offers, Completion{Label: window.Name, Kind: KindChoice, Doc: window.Doc})
	}
	return at.distinct(offers)
}

// Named rules can double a rule's members at each level.
const maxOperands = 1000

// operandOffers are the dotted paths to the arguments and members that fit. Optional ones come last, since a limit needs them made required.
func operandOffers(tool *manifest.Tool, fits func(*rule.Rule) bool) []Completion {
	if tool == nil {
		return nil
	}
	var required, optional []Completion
	var add func(prefix string, parent *rule.Rule, isRequired bool)
	add = func(prefix string, parent *rule.Rule, isRequired bool) {
		for _, member := range parent.InFileOrder() {
			if len(required)+len(optional) >= maxOperands {
				return
			}
			offer, hasDot := argumentOffer(member), strings.Contains(member.Key.Text, ".")
			offer.Label = prefix + offer.Label
			switch {
			case !fits(member), hasDot && prefix != "":
			case isRequired && member.Required:
				required = append(required, offer)
			default:
				optional = append(optional, offer)
			}
			if !hasDot {
				add(offer.Label+".", member, isRequired && member.Required)
			}
		}
	}
	add("", tool.Args, true)
	return append(required, optional...)
}

func (g *gateManifest) completeSummand(at typing) []Completion {
	return at.distinct(operandOffers(g.toolAt(at.Path), func(r *rule.Rule) bool { return r.IsAlwaysLike(jsonval.Number{}) }))
}

func (g *gateManifest) completeGroup(at typing) []Completion {
	tool := g.toolAt(at.Path)
	offers := slices.DeleteFunc(operandOffers(tool, func(*rule.Rule) bool { return true }),
		func(offer Completion) bool { return strings.HasPrefix(offer.Label, template.TaskPrefix) })
	for _, offer := range g.taskOffers(tool, isStep) {
		offer.Label = template.TaskPrefix + offer.Label
		offers = append(offers, offer)
	}
	return at.distinct(offers)
}

// isStep reports whether a name can stand in a dotted path.
func isStep(name string) bool { return name != "" && !strings.Contains(name, ".") }

func groupTokens(text string) []Token {
	if strings.HasPrefix(text, template.TaskPrefix) {
		return wholeToken(KindVariable)(text)
	}
	return wholeToken(KindArgument)(text)
}

func windowTokens(text string) []Token {
	if strings.ContainsAny(text, "0123456789") {
		return wholeToken(KindNumber)(text)
	}
	return wholeToken(KindKeyword)(text)
}

// sourceToolAt is the tool's name in the entry of `one_of_result` whose `path` a cursor is in, or "".
func sourceToolAt(path []syntax.Pair) string {
	if len(path) < 2 || path[len(path)-2].Value.Lookup("tool") == nil {
		return ""
	}
	return path[len(path)-2].Value.Lookup("tool").Text
}

// resultOffers are the paths into a tool's results that its output schema in the lock describes.
func (g *gateManifest) resultOffers(tool string) (offers []Completion) {
	lock := lockFor(g.workspace, g.file.Path)
	if lock == nil {
		return nil
	}
	type place struct {
		path   string
		schema toolset.Schema
	}
	d, _ := lock.Find("", tool)
	if declared := g.release.Manifest.Tool(tool); declared != nil {
		d, _ = lock.Find(declared.Server, declared.NameOnServer())
	}
	pending := []place{{schema: d.Result()}}
	for i := 0; i < len(pending) && i < maxOperands; i++ {
		at := pending[i]
		for _, branch := range at.schema.Branches() {
			members := slices.DeleteFunc(branch.Members(), func(name string) bool { return !isStep(name) })
			for _, name := range members {
				pending = append(pending, place{strings.TrimPrefix(at.path+"."+name, "."), branch.Member(name)})
			}
			if items := branch.Keywords["items"]; items != nil {
				pending = append(pending, place{at.path, branch.At(items)})
			} else if len(members) == 0 && at.path != "" && !branch.IsOnlyNull() && !at.schema.IsOpaque {
				description, _ := branch.Keywords["description"].(string)
				offers = append(offers, Completion{Label: at.path, Kind: KindMember, Detail: string(branch.Type()), Doc: quotedFromServer(description)})
			}
		}
	}
	return offers
}

// completeResultPath also offers the paths that other rules read from the same tool, which need no lock.
func (g *gateManifest) completeResultPath(at typing) []Completion {
	tool := sourceToolAt(at.Path)
	offers := g.resultOffers(tool)
	for _, source := range g.release.Manifest.Sources() {
		if source.Tool == tool && source.PathNode != at.Node {
			offers = append(offers, Completion{Label: source.Path, Kind: KindMember})
		}
	}
	return at.distinct(offers)
}
