package ide

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// cedarCursor is the word or string that is being typed, or the empty place for one.
type cedarCursor struct {
	text   string
	offset int
	token  cedar.Token
	before cedar.Token
}

func (p *policyFile) Complete(offset int) []Completion {
	c, ok := cedarCursorAt(p.File().Text, offset)
	if c.token.Kind == cedar.Comment {
		return ignoreOffers(p.File(), offset, true)
	}
	if !ok {
		return nil
	}
	if marks, isMark := p.completeMark(c); isMark {
		return marks
	}
	if names := p.nameOffers(c); len(names) > 0 {
		return names
	}
	return p.placeAt(c).offers()
}

// nameOffers continue a path, or give the id of an entity whose type has been written.
func (p *policyFile) nameOffers(c cedarCursor) (offers []Completion) {
	each := p.policyAt(c.offset)
	if each == nil || c.before.Text == ";" || c.before.Kind == cedar.End {
		return nil
	}
	// With a letter at the cursor, the last reference ends in the name that is being typed.
	typed := c.text[each.Span.Start:c.offset] + "x"
	if (c.before.Text == "::" || c.before.Text == "[") && c.token.Kind != cedar.Quoted {
		typed = c.text[each.Span.Start:c.token.Span.Start] + `"x`
	}
	found := cedar.References(typed, source.Span{End: len(typed)})
	if last := len(found) - 1; last >= 0 && found[last].Names[len(found[last].Names)-1].Span.End == len(typed) && (found[last].Type != "" || len(found[last].Names) > 1) {
		r := reference{Reference: found[last], policy: each}
		r.Names[0].Span = r.Names[0].Span.Shift(each.Span.Start)
		r.Names = r.Names[:max(len(r.Names)-1, 1)]
		seen := map[string]bool{}
		for _, offer := range p.namesAfter(r) {
			offer = c.name(offer, r)
			if !seen[offer.Label] && offer.Edit.Text != "" {
				offers, seen[offer.Label] = append(offers, offer), true
			}
		}
	}
	return offers
}

func cedarCursorAt(text string, offset int) (c cedarCursor, ok bool) {
	c = cedarCursor{text: text, offset: offset, token: cedar.Token{Span: source.At(offset)}}
	for token := range cedar.Tokens(text) {
		isOpen := token.Kind == cedar.Quoted && !isClosed(token) || token.Kind == cedar.Comment && token.Text[1] == '/'
		isInside := token.Span.Start < offset && (offset < token.Span.End || offset == token.Span.End && isOpen)
		switch {
		case token.Kind == cedar.Word && token.Span.Touches(offset), isInside:
			c.token = token
			return c, token.Kind == cedar.Word || token.Kind == cedar.Quoted
		case token.Span.Start >= offset:
			return c, true
		case token.Kind != cedar.Comment:
			c.before = token
		}
	}
	return c, true
}

func isClosed(quoted cedar.Token) bool {
	return len(quoted.Text) > 1 && strings.HasSuffix(quoted.Text, `"`)
}

// namesAfter are the ids of an entity's type, or the members of a path.
func (p *policyFile) namesAfter(r reference) (offers []Completion) {
	path, isPath := r.under(nil)
	for _, builtin := range policy.Builtins {
		if name, is := builtin.Under(path); is && isPath {
			offers = append(offers, Completion{Label: name, Kind: KindMember, Doc: builtin.Doc})
		}
	}
	for _, release := range p.releases {
		m := release.Manifest
		if r.Type == policy.ReleaseType && m.Release != "" {
			offers = append(offers, Completion{Label: m.Release, Kind: KindRelease})
		}
		if !r.policy.IsForRelease(m.Release) {
			continue
		}
		if rest, is := r.under(policy.TaskPath); is {
			value, _ := jsonval.Lookup(p.workspace.TaskSample(m.Report.File.Path), rest)
			members, _ := value.(jsonval.Object)
			for _, name := range slices.Sorted(maps.Keys(members)) {
				offers = append(offers, Completion{Label: name, Kind: KindVariable, Detail: sampleDetail(members[name])})
			}
		}
		for _, tool := range m.Tools {
			offers = append(offers, toolOffers(r, target{release: release, tool: tool})...)
		}
	}
	return offers
}

func toolOffers(r reference, t target) (offers []Completion) {
	if policy.NamesTool(r.Type) {
		return []Completion{{Label: t.tool.Name, Kind: KindTool, Detail: string(t.tool.Effect)}}
	}
	if rest, is := r.under(policy.CountersPath); is && len(rest) == 0 {
		for _, name := range policy.CounterNames(t.tool.Name) {
			counter, _ := policy.ParseCounter(name)
			offers = append(offers, Completion{Label: name, Kind: KindMember, Doc: describeCounter(counter)})
		}
	}
	if rest, is := r.under(policy.ArgumentsPath); is && t.tool.Args.At(rest) != nil && r.reaches(t) {
		for _, member := range t.tool.Args.At(rest).InFileOrder() {
			offers = append(offers, argumentOffer(member))
		}
	}
	return offers
}

// name gives an offer the form that fits where it stands: bare, in quotes, or in brackets in place of the dot.
func (c cedarCursor) name(offer Completion, r reference) Completion {
	span, escaped := c.token.Span, cedar.Escape(offer.Label)
	offer.Filter = offer.Label
	switch {
	case c.token.Kind == cedar.Quoted && isClosed(c.token) && !strings.ContainsAny(c.text[c.offset:span.End], ",:"):
		offer.Edit = diag.Edit{Span: source.Span{Start: span.Start + 1, End: span.End - 1}, Text: escaped}
	case c.token.Kind == cedar.Quoted:
		offer.Edit = diag.Edit{Span: source.Span{Start: span.Start + 1, End: c.offset}, Text: escaped + `"` + c.missingBracket(r, c.offset)}
	case r.Type == "" && cedar.IsIdentifier(offer.Label) && c.before.Text != "[":
		offer.Edit = diag.Edit{Span: span, Text: offer.Label}
	case c.before.Text != ".":
		offer.Edit = diag.Edit{Span: span, Text: `"` + escaped + `"` + c.missingBracket(r, span.End)}
	case r.Tested == 0 && c.before.Span.End == span.Start:
		offer.Edit, offer.Filter = diag.Edit{Span: c.before.Span.To(span), Text: `["` + escaped + `"]`}, "."+offer.Label
	}
	return offer
}

// missingBracket ends an access such as ["name"], unless that is done at offset.
func (c cedarCursor) missingBracket(r reference, offset int) string {
	if r.Type == "" && c.before.Text == "[" && !strings.HasPrefix(strings.TrimSpace(c.text[offset:]), "]") {
		return "]"
	}
	return ""
}
