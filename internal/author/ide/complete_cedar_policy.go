package ide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// offers finds the part of the policy that the cursor is in, and gives what fits there.
func (c cedarPlace) offers() []Completion {
	effect := slices.IndexFunc(c.passed, func(token cedar.Token) bool { return slices.Contains(cedar.Effects, token.Text) })
	if effect < 0 {
		return c.beforeEffect()
	}
	rest := c.passed[effect+1:]
	body := slices.IndexFunc(rest, func(token cedar.Token) bool { return token.Text == "{" })
	open, _ := cutLast(rest, onlyBrackets)
	switch {
	case body >= 0 && open != nil:
		return c.inExpression()
	case c.token.Kind == cedar.Quoted:
	case open != nil:
		return c.inScope(rest[1:])
	case len(rest) == 0 && c.next() != "(":
		return []Completion{c.write(Completion{Label: "(principal, action, resource)", Kind: KindSnippet}, "(principal, ${1:action}, resource)")}
	case c.before.Text == ")", c.before.Text == "}":
		return c.afterScope()
	}
	return nil
}

func (c cedarPlace) beforeEffect() (offers []Completion) {
	switch {
	case c.before.Text == "(" && fromEnd(c.passed, 2).Text == "approval":
		return c.routeOffers()
	case c.token.Kind == cedar.Quoted:
		return nil
	case c.before.Text == "@":
		return c.annotationOffers("")
	case len(c.passed) > 0 && c.before.Text != ")":
		return nil
	case c.next() == "(":
		return c.words(KindKeyword, cedar.Effects...)
	}
	return slices.Concat(c.words(KindKeyword, cedar.Effects...), c.policySnippets(), c.annotationOffers("@"))
}

var annotations = []struct{ name, example, doc string }{
	{"id", "name", "The name by which messages speak of this policy."},
	{"approval", "%1", "Makes a `permit` depend on a person's approval. The text says whom to ask."},
	{"hint", "Ask the user first.", "A sentence for the model, which a refusal by this `forbid` carries."},
	{"marks", "private", "The marks, with spaces between them, that the task carries once this `permit` has let a call through."},
}

// ownAhead are the annotations after the cursor. Those beyond a blank line belong to the next policy.
func (c cedarPlace) ownAhead() []cedar.Token {
	own, _ := cutFirst(c.ahead, func(text string) bool { return slices.Contains(cedar.Effects, text) })
	if len(own) > 0 && c.file.File().LineOf(own[0].Span.Start) > c.file.File().LineOf(c.offset)+1 {
		return nil
	}
	return own
}

func hasAnnotation(tokens []cedar.Token, name string) bool {
	for i := range tokens {
		if startsWithTexts(tokens[i:], "@", name) {
			return true
		}
	}
	return false
}

func (c cedarPlace) annotationOffers(sign string) (offers []Completion) {
	route, written := c.someRoute(), slices.Concat(c.passed, c.ownAhead())
	for _, annotation := range annotations {
		snippet := sign + annotation.name
		if c.next() != "(" {
			snippet += `("${1:` + annotation.example + `}")`
		}
		if !hasAnnotation(written, annotation.name) {
			offers = append(offers, c.write(Completion{Label: sign + annotation.name, Kind: KindKeyword, Doc: annotation.doc}, snippet, route))
		}
	}
	return offers
}

func (c cedarPlace) routes() []string {
	return routesInUse(c.file.releases, c.file.set, func(file *source.File, written source.Span) bool {
		return file.Path == c.file.File().Path && written.Touches(c.offset)
	})
}

func (c cedarPlace) someRoute() string {
	return cedar.Escape(append(c.routes(), "slack:#channel")[0])
}

func (c cedarPlace) routeOffers() (offers []Completion) {
	closer := ")"
	if c.next() == closer {
		closer = ""
	}
	for _, route := range c.routes() {
		offer := Completion{Label: route, Kind: KindChoice}
		if c.token.Kind == cedar.Quoted {
			offers = append(offers, c.inString(offer, closer))
		} else if !strings.HasPrefix(c.next(), `"`) {
			offers = append(offers, c.write(offer, `"%1"`+closer, cedar.Escape(route)))
		}
	}
	return offers
}

// someTool prefers a tool with a side effect, which is what most policies are about.
func (c cedarPlace) someTool() (name string) {
	for _, release := range c.file.releases {
		for _, tool := range release.Manifest.Tools {
			if tool.Effect == manifest.Write || tool.Effect == manifest.Irreversible {
				return tool.Name
			}
			name = cmp.Or(name, tool.Name)
		}
	}
	return cmp.Or(name, "tool_name")
}

func (c cedarPlace) policySnippets() (offers []Completion) {
	const scope = ` (principal, action == Action::"${3:%1}", resource)`
	tool, route, counter := c.someTool(), c.someRoute(), `["${3:%1}_${4:1h}"]`
	if cedar.IsIdentifier(tool) {
		counter = ".${3:%1}_${4:1h}"
	}
	for _, each := range []struct{ name, detail, snippet string }{
		{"permit", "allow a tool", "permit" + scope + ";"},
		{"forbid", "refuse some calls to a tool", "forbid" + scope + "\nwhen { ${4:context.time.weekday >= 6} };"},
		{"budget", "limit the calls to a tool", "forbid" + scope + "\nwhen { context.counters" + counter + " >= ${5:10} };"},
		{"approval", "allow a tool once a person approves", "@approval(\"${2:%2}\")\npermit" + scope + ";"},
	} {
		if hasAnnotation(c.passed, each.name) {
			continue
		}
		if !hasAnnotation(c.passed, "id") {
			each.snippet = `@id("${1:` + each.name + "-%1}\")\n" + each.snippet
		}
		offer := c.write(Completion{Label: each.name + "…", Kind: KindSnippet, Detail: each.detail}, each.snippet, cedar.Escape(tool), route)
		offer.Edit.Text = strings.ReplaceAll(offer.Edit.Text, "\n", c.file.File().Newline())
		offers = append(offers, offer)
	}
	return offers
}

var scopeVariables = []string{"principal", "action", "resource"}

// inScope is given the tokens after the scope's parenthesis.
func (c cedarPlace) inScope(tokens []cedar.Token) (offers []Completion) {
	index := 0
	part, rest := cutFirst(tokens, isComma)
	for ; len(rest) > 0; index++ {
		part, rest = cutFirst(rest[1:], isComma)
	}
	if index >= len(scopeVariables) {
		return nil
	}
	variable := scopeVariables[index]
	list, _ := cutLast(part, onlyBrackets)
	switch {
	case len(part) == 0:
		return c.words(KindVariable, variable)
	case c.before.Text == "is":
		return c.words(KindType, entityOfVariable[variable])
	case slices.Contains([]string{"==", "in", "[", ","}, c.before.Text):
		return c.entityOffers(entityOfVariable[variable])
	case list != nil, !endsOperand(c.before):
		return nil
	case len(part) == 1 && variable == "principal":
		offers = c.words(KindOperator, "==")
	case len(part) == 1 && variable == "action":
		offers = c.words(KindOperator, "==", "in")
	}
	switch {
	case c.token.Kind == cedar.Sign, c.next() == ",", c.next() == ")" && variable == "resource":
		return offers
	case variable == "resource":
		return c.words(KindOperator, ")")
	}
	return append(offers, c.afterComma(c.words(KindVariable, scopeVariables[index+1])[0]))
}

// afterComma adds the comma that is missing before an offer.
func (c cedarPlace) afterComma(offer Completion) Completion {
	if c.before.Span.End == offer.Edit.Span.Start {
		offer.Edit.Text = ", " + offer.Edit.Text
	} else {
		offer.Also = []diag.Edit{{Span: source.At(c.before.Span.End), Text: ","}}
	}
	return offer
}

func (c cedarPlace) afterScope() (offers []Completion) {
	if c.next() == "{" {
		return c.words(KindKeyword, "when", "unless")
	}
	offers = []Completion{
		c.write(Completion{Label: "when", Kind: KindKeyword, Detail: "the policy applies only if this holds"}, "when { $0 }"),
		c.write(Completion{Label: "unless", Kind: KindKeyword, Detail: "the policy does not apply if this holds"}, "unless { $0 }"),
	}
	if !slices.Contains([]string{";", "when", "unless"}, c.next()) {
		offers = append(offers, c.words(KindOperator, ";")...)
	}
	return offers
}

// entityOffers are whole values such as Action::"read", but not those that the list at the cursor has already.
func (c cedarPlace) entityOffers(entityType string) (offers []Completion) {
	span, isTaken := c.token.Span, c.listed()
	if startsWithTexts(c.ahead, "::") && len(c.ahead) > 1 && isClosed(c.ahead[1]) && !isLong(c.file.File(), span.To(c.ahead[1].Span)) {
		span = span.To(c.ahead[1].Span)
		delete(isTaken, c.ahead[1].Text)
	}
	add := func(name string, kind Kind, detail string) {
		if id := `"` + cedar.Escape(name) + `"`; !isTaken[id] {
			text := entityType + "::" + id
			isTaken[id] = true
			offers = append(offers, Completion{Label: text, Filter: text, Kind: kind, Detail: detail, Edit: diag.Edit{Span: span, Text: text}})
		}
	}
	for _, release := range c.file.releases {
		m := release.Manifest
		if entityType == policy.ReleaseType && m.Release != "" {
			add(m.Release, KindRelease, "")
		}
		for i := 0; entityType == policy.ActionType && i < len(m.Tools) && c.policy.IsForRelease(m.Release); i++ {
			add(m.Tools[i].Name, KindTool, string(m.Tools[i].Effect))
		}
	}
	return offers
}

// listed has the texts of the other tokens in the list that the cursor is in, if it is in one.
func (c cedarPlace) listed() map[string]bool {
	texts := map[string]bool{}
	if open, earlier := cutLast(c.passed, onlyBrackets); fromEnd(open, 1).Text == "[" {
		later, _ := cutFirst(c.ahead, func(text string) bool { return slices.Contains(cedar.Effects, text) })
		for _, token := range slices.Concat(earlier, later) {
			texts[token.Text] = true
		}
	}
	return texts
}
