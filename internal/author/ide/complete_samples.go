package ide

import (
	"reflect"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// valueSample is a whole mapping that can be written as a value.
type valueSample struct {
	label, detail string
	// entries are in flow style, without the braces.
	entries string
	// isLong makes it a block where it is an item of one.
	isLong bool
}

var ruleSamples = []valueSample{
	{label: "string", detail: "text of a limited length", entries: "type: string, max_len: 200"},
	{label: "integer", detail: "a whole number in a range", entries: "type: integer, min: 1, max: 100"},
	{label: "number", detail: "a number in a range", entries: "type: number, min: 0, max: 100"},
	{label: "boolean", detail: "true or false", entries: "type: boolean"},
	{label: "enum", detail: "one of some values", entries: "enum: [open, closed]"},
	{label: "pattern", detail: "text that matches a regular expression", entries: "type: string, pattern: 'T-[0-9]+'"},
	{label: "one_of_context", detail: "a value of the task context", entries: "one_of_context: [ticket.id]"},
	{label: "path", detail: "a path in some folders", entries: "type: path, under: [/srv/app]"},
	{label: "url", detail: "a URL at some hosts", entries: "type: url, hosts: [example.com]"},
	{label: "email", detail: "an address at some domains", entries: "type: email, domains: [example.com]"},
	{label: "command", detail: "one of some commands", entries: "type: command, commands: [git status]"},
	{label: "array", detail: "a list of values", entries: "type: array, max_len: 20, items: { type: string, max_len: 200 }"},
	{label: "object", detail: "an object with listed members", entries: "type: object, properties: { name: { type: string, max_len: 200 } }"},
}

var manifestSamples = map[reflect.Type][]valueSample{
	reflect.TypeFor[manifest.RuleSpec](): ruleSamples,
	reflect.TypeFor[manifest.LimitSpec](): {
		{label: "limit", detail: "a number of calls", entries: "max: 10, per: task"},
		{label: "limit on a sum", detail: "a total of an argument", entries: "max: 1000, per: 24h, sum: amount"},
	},
	reflect.TypeFor[manifest.FlowSpec]():   {{label: "flow rule", detail: "what becomes of a call in a marked task", entries: "marks: [private], then: deny"}},
	reflect.TypeFor[manifest.SourceSpec](): {{label: "source", detail: "a place in a tool's results", entries: "tool: tool_name, path: id"}},
}

// samplesAt makes the rule of an argument or a member a required one.
func (g *gateManifest) samplesAt(path []syntax.Pair, t *shape.Type) (samples []valueSample) {
	if isKey(path, 0, "resources") && t.Go == reflect.TypeFor[manifest.RuleSpec]() {
		return []valueSample{{label: "resource", detail: "URIs that match a regular expression", entries: "pattern: 'docs://public/[a-z0-9-]+'"}}
	}
	isMember := len(path) > 2 && (isKey(path, len(path)-2, "args") || isKey(path, len(path)-2, "properties"))
	for _, sample := range manifestSamples[t.Go] {
		if isMember && t.Go == reflect.TypeFor[manifest.RuleSpec]() {
			sample.entries += ", required: true"
		}
		samples = append(samples, sample)
	}
	return samples
}

// sampleSite is a place for a sample: a value, an item, or a list that has yet to be opened.
type sampleSite struct {
	path   []syntax.Pair
	slot   shape.Slot
	layout syntax.Layout
	// opener and closer surround the sample.
	opener, closer string
	// place gives an offer the edit that writes text.
	place func(offer Completion, text string) Completion
}

func (s *structured) sampleOffers(c syntax.Cursor) (offers []Completion) {
	site, ok := s.nextItemSite(c.Offset)
	if !ok {
		site, ok = s.valueSite(c)
	}
	if !ok || site.slot.Type == nil {
		return nil
	}
	for _, sample := range s.samples(site.path, site.slot.Type) {
		offers = append(offers, s.sampleOffer(site, sample))
	}
	return offers
}

func (s *structured) valueSite(c syntax.Cursor) (site sampleSite, ok bool) {
	at, ok := typingAt(s.file, c)
	if !ok || c.Side != syntax.AtValue || c.Parent == nil || !at.isGap() && c.Node.Style != syntax.Plain {
		return site, false
	}
	site = sampleSite{path: c.Path, slot: s.format.SlotAt(c.Path), layout: at.layout(), place: at.replace}
	isOnOwnLine, isItem := startsLine(s.file, at.written().Start) && !site.layout.Flow, c.Parent.Kind == syntax.List
	switch isList := site.slot.Is(shape.KindList); {
	case isList && isOnOwnLine:
		site.slot, site.opener = site.slot.Child(syntax.Pair{}), "- "
	case isList:
		site.slot, site.opener, site.closer, site.layout.Flow = site.slot.Child(syntax.Pair{}), "[", "]", true
	case isOnOwnLine:
		return site, false // the keys of a block are offered here
	case !isItem:
		site.layout.Flow = true
	}
	return site, true
}

// nextItemSite is a line that has at most a word, in the column of the dashes of the list above it.
func (s *structured) nextItemSite(offset int) (site sampleSite, ok bool) {
	word, line := wordAround(s.file, offset, lang.IsNameRune), s.file.LineOf(offset)
	if !startsLine(s.file, word.Start) || strings.TrimSpace(s.file.Line(line).In(s.file.Text)) != word.In(s.file.Text) {
		return site, false
	}
	margin := lineBefore(s.file, word.Start)
	for line--; line >= 0; line-- {
		above := s.file.Line(line)
		text := above.In(s.file.Text)
		if code := strings.TrimSpace(text); code == "" || code[0] == '#' || strings.HasPrefix(text, margin+" ") {
			continue
		}
		if !strings.HasPrefix(text, margin+"- ") {
			break
		}
		item := s.cursor(above.End - len(strings.TrimLeft(text[len(margin)+1:], " ")))
		return sampleSite{path: item.Path, slot: s.format.SlotAt(item.Path), opener: "- ", place: func(offer Completion, text string) Completion {
			offer.Edit, offer.Filter = diag.Edit{Span: word, Text: text}, offer.Label
			return offer
		}}, len(item.Path) > 0 && item.Path[len(item.Path)-1].Key == nil
	}
	return site, false
}

func (s *structured) sampleOffer(site sampleSite, sample valueSample) Completion {
	root, offer := syntax.Sample("{ "+sample.entries+" }"), Completion{Label: sample.label + "…", Kind: KindSnippet, Detail: sample.detail}
	// With a letter for the text, the edit shows what goes around it, such as a space or a comma.
	offer = site.place(offer, "x")
	lead, trail, _ := strings.Cut(offer.Edit.Text, "x")
	lead, trail = lead+site.opener, site.closer+trail
	before := lineBefore(s.file, offer.Edit.Span.Start)
	margin, inset := leadingSpaces(before), ""
	if site.layout.Flow || !sample.isLong {
		lead, trail, site.layout.Flow = lead+"{ ", " }"+trail, true
	} else {
		inset = strings.Repeat(" ", len(before)-len(margin)+len(lead))
	}
	stop := tabStops(root, site.slot)
	wrap := func(n *syntax.Node, spelt string) string {
		if n == root.Lookup("type") {
			return spelt
		}
		return stop(n, spelt)
	}
	offer.Edit.Text = lead + syntax.Writer{Layout: site.layout, Newline: s.file.Newline() + margin + inset}.Entries(root) + trail
	offer.Snippet = lead + syntax.Writer{Layout: site.layout, Newline: "\n" + inset, Wrap: wrap}.Entries(root) + trail
	offer.Doc = code("{ " + sample.entries + " }")
	return offer
}
