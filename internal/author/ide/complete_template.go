package ide

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
)

func (g *gateManifest) completeTemplate(at typing) (offers []Completion) {
	tool := g.toolAt(at.Path)
	if tool == nil {
		return nil
	}
	typed := lastWord(at.before, isPathRune)
	lead := strings.TrimSuffix(at.before, typed)
	inHash := strings.HasSuffix(lead, "{"+template.Hash+"(")
	if !inHash && !strings.HasSuffix(lead, "{") {
		return placeholderOffers(at, tool)
	}
	if path, isTask := strings.CutPrefix(typed, template.TaskPrefix); isTask {
		for _, offer := range g.taskOffers(tool, lang.IsName) {
			offers = append(offers, at.word(offer, path, offer.Label, isPathRune))
		}
		return offers
	}
	offers = memberOffers(at, tool, typed, func(*rule.Rule) bool { return true })
	if strings.Contains(typed, ".") {
		return offers
	}
	for _, offer := range g.taskOffers(tool, lang.IsName) {
		offer.Label = template.TaskPrefix + offer.Label
		offers = append(offers, at.word(offer, typed, offer.Label, isPathRune))
	}
	if !inHash {
		offers = append(offers, hashOffer(at, typed))
	}
	return offers
}

// placeholderOffers are for a cursor outside of any braces.
func placeholderOffers(at typing, tool *manifest.Tool) (offers []Completion) {
	if strings.LastIndexByte(at.before, '{') > strings.LastIndexByte(at.before, '}') {
		return nil
	}
	for _, argument := range tool.Args.InFileOrder() {
		if name := argument.Key.Text; lang.IsName(name) {
			offers = append(offers, at.word(argumentOffer(argument), lastWord(at.before, lang.IsNameRune), "{"+name+"}", lang.IsNameRune))
		}
	}
	return offers
}

func hashOffer(at typing, typed string) Completion {
	offer := Completion{Label: template.Hash, Kind: KindFunction, Doc: hashDoc}
	if strings.HasPrefix(at.file.Text[at.wordEnd(lang.IsNameRune):], "(") {
		return at.word(offer, typed, template.Hash, lang.IsNameRune)
	}
	call := template.Hash + "()"
	offer = at.word(offer, typed, call, lang.IsNameRune)
	if offer.Edit.Text == call {
		offer.Snippet = template.Hash + "($0)"
	}
	return offer
}

// memberOffers are the names that can complete the path in typed.
func memberOffers(at typing, tool *manifest.Tool, typed string, fits func(*rule.Rule) bool) (offers []Completion) {
	names := strings.Split(typed, ".")
	parent, depth := tool.Args.Follow(names[:len(names)-1])
	if depth < len(names)-1 {
		return nil
	}
	for _, member := range parent.InFileOrder() {
		if lang.IsName(member.Key.Text) && fits(member) {
			offers = append(offers, at.word(argumentOffer(member), names[depth], member.Key.Text, lang.IsNameRune))
		}
	}
	return offers
}

func argumentOffer(r *rule.Rule) Completion {
	return Completion{Label: r.Key.Text, Kind: KindArgument, Detail: ruleSummary(r), Doc: describeRule(r)}
}

func (g *gateManifest) completeTaskPath(at typing) (offers []Completion) {
	if !at.isText() {
		return nil
	}
	for _, offer := range g.taskOffers(nil, isStep) {
		// A leading "task." is dropped, so a member that is itself named task needs the prefix written out.
		if strings.HasPrefix(at.before, template.TaskPrefix) || strings.HasPrefix(offer.Label, template.TaskPrefix) {
			offer.Label = template.TaskPrefix + offer.Label
		}
		offers = append(offers, at.whole(offer))
	}
	return offers
}

const maxTaskPaths = 1000

// taskOffers are the paths of the sample task context, and those that the arguments of tool, if any, are bound to.
func (g *gateManifest) taskOffers(tool *manifest.Tool, canSpell func(name string) bool) (offers []Completion) {
	details := map[string]string{}
	if tool != nil {
		for _, argument := range tool.Args.Members {
			for _, path := range argument.Context {
				if !slices.ContainsFunc(path, func(name string) bool { return !canSpell(name) }) {
					details[strings.Join(path, ".")] = ""
				}
			}
		}
	}
	var add func(prefix string, object jsonval.Object)
	add = func(prefix string, object jsonval.Object) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if inner, isObject := object[name].(jsonval.Object); isObject && canSpell(name) {
				add(prefix+name+".", inner)
			} else if canSpell(name) && len(details) < maxTaskPaths {
				details[prefix+name] = sampleDetail(object[name])
			}
		}
	}
	sample, _ := g.taskSample()
	add("", sample)
	for _, path := range slices.Sorted(maps.Keys(details)) {
		offers = append(offers, Completion{Label: path, Kind: KindVariable, Detail: details[path]})
	}
	return offers
}

func sampleDetail(value jsonval.Value) string {
	return "such as " + render.Shortened(asJSON(value), maxDetail)
}
