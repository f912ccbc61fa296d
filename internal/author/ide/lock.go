package ide

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const maxDescription = 1000

// serverSays is the description in the tools lock, of a tool or an argument.
func (t target) serverSays() string {
	lock := lockFor(t.workspace, t.file().Path)
	if lock == nil {
		return ""
	}
	d, _ := lock.Find(t.tool.Server, t.tool.NameOnServer())
	text, schema := d.Description(), d.Arguments()
	for _, name := range t.path {
		switch name {
		case eachItem:
			schema = schema.At(schema.Keywords["items"])
		case eachOther:
			schema = schema.Others()
		default:
			schema = schema.Member(name)
		}
		text, _ = schema.Keywords["description"].(string)
	}
	return quotedFromServer(text)
}

func quotedFromServer(description string) string {
	if description == "" {
		return ""
	}
	return "The server says: " + render.Code(render.Shortened(strings.Join(strings.Fields(description), " "), maxDescription))
}

// completeFromLock offers the server's tools and arguments, as `init` would draft them.
func (g *gateManifest) completeFromLock(c syntax.Cursor, k newKey) (offers []Completion) {
	isTool, tool := len(c.Path) == 1 && c.Path[0].Key != nil && c.Path[0].Key.Text == "tools", g.toolAt(c.Path)
	if !isTool && (tool == nil || len(c.Path) != 3) {
		return nil
	}
	lock := lockFor(g.workspace, g.file.Path)
	switch {
	case lock == nil:
	case isTool:
		for _, place := range undeclaredPlaces(g.release.Manifest, lock, k.has) {
			offer := k.name(place.Key, KindTool, true)
			if d, _ := lock.Find(place.Server, place.Name); d != nil {
				offer = k.drafted(offer, draft.Tool{Placement: *place, Definition: d}.Entry())
				offer.Doc = quotedFromServer(d.Description())
			}
			offers = append(offers, offer)
		}
	default:
		d, _ := lock.Find(tool.Server, tool.NameOnServer())
		for _, argument := range draft.Arguments(d) {
			if !k.has(argument.Name) {
				offer := k.drafted(k.name(argument.Name, KindArgument, false), argument.Entry())
				offer.Doc = target{workspace: g.workspace, release: g.release, tool: tool, path: []string{argument.Name}}.serverSays()
				offers = append(offers, offer)
			}
		}
	}
	return offers
}

// drafted extends the completion of a key to a whole entry, given as lines of YAML.
func (k newKey) drafted(offer Completion, lines []string) Completion {
	offer.Detail = "from the tools lock"
	if k.hasColon || lines == nil {
		return offer
	}
	if k.layout.Flow {
		lines = []string{syntax.Writer{Layout: k.layout}.Entries(syntax.Sample(strings.Join(lines, "\n"))) + k.comma}
	}
	indent := k.file.Text[k.file.Line(k.file.LineOf(k.span.Start)).Start:k.span.Start]
	offer.Edit.Text, offer.Snippet = strings.Join(lines, k.file.Newline()+indent), snippetEscapes.Replace(strings.Join(lines, "\n"))
	return offer
}
