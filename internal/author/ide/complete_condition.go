package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var operatorWords = map[condition.Operator]string{
	condition.Equal: "is", condition.NotEqual: "is not", condition.Above: "is above", condition.AtLeast: "is at least",
	condition.Below: "is below", condition.AtMost: "is at most",
}

func (g *gateManifest) completeCondition(at typing) []Completion {
	tool := g.toolAt(at.Path)
	if tool == nil {
		return nil
	}
	tokens := condition.Tokens(at.before)
	roles, current := condition.Roles(tokens), len(tokens)-1
	if last := current - 1; last >= 0 && tokens[last].Span.End == len(at.before) && isUnfinished(tokens[last]) {
		current = last
	}
	typed, subject := tokens[current].Text, &rule.Rule{}
	for i, role := range roles[:current] {
		if role == condition.AsPath {
			names := strings.Split(tokens[i].Text, ".")
			subject = tool.Args.At(names)
			if subject == nil {
				subject = &rule.Rule{}
			}
		}
	}
	switch roles[current] {
	case condition.AsPath:
		return memberOffers(at, tool, typed, func(r *rule.Rule) bool {
			return r.Type != rule.Array && (strings.Contains(typed, ".") || condition.CanStartPath(r.Key.Text))
		})
	case condition.AsOperator:
		return operatorOffers(at, subject, typed)
	case condition.AsLiteral:
		return literalOffers(at, subject, typed)
	case condition.AsJoin:
		return []Completion{
			at.word(Completion{Label: "&&", Kind: KindOperator, Detail: "and"}, typed, "&&", isSign),
			at.word(Completion{Label: "||", Kind: KindOperator, Detail: "or"}, typed, "||", isSign),
		}
	case condition.AsBracket:
	}
	return nil
}

// isUnfinished reports whether text typed directly after a token would continue that token.
func isUnfinished(token condition.Token) bool {
	if token.Kind == condition.Quoted {
		return len(token.Text) == 1 || !strings.HasSuffix(token.Text, token.Text[:1])
	}
	return token.Kind == condition.Word || slices.Contains([]string{"=", "!", "&", "|", "<", ">"}, token.Text)
}

func isSign(r rune) bool { return strings.ContainsRune("<>=!&|", r) }

func operatorOffers(at typing, subject *rule.Rule, typed string) (offers []Completion) {
	for _, operator := range condition.Operators {
		if slices.ContainsFunc(subject.Alternatives(), (*rule.Rule).IsSingle) && (!operator.Orders() || subject.CanBe(rule.Number)) {
			offer := Completion{Label: string(operator), Kind: KindOperator, Detail: operatorWords[operator]}
			offers = append(offers, at.word(offer, typed, offer.Label, isSign))
		}
	}
	return offers
}

func literalOffers(at typing, subject *rule.Rule, typed string) (offers []Completion) {
	var values jsonval.Array
	for _, alternative := range subject.Alternatives() {
		own := alternative.Values()
		if own == nil && alternative.Type == rule.Boolean {
			own = jsonval.Array{true, false}
		}
		values = append(values, slices.DeleteFunc(slices.Clone(own), func(value jsonval.Value) bool { return jsonval.Contains(values, value) })...)
	}
	for _, value := range values {
		switch value := value.(type) {
		case string:
			offers = append(offers, textOffer(at, value, typed))
		case bool, jsonval.Number:
			if text := asJSON(value); openingQuote(typed) == "" && (rule.TypeOf(value) == rule.Boolean || condition.IsNumber(text)) {
				offers = append(offers, at.word(Completion{Label: text, Kind: KindChoice}, typed, text, isPathRune))
			}
		}
	}
	return offers
}

// textOffer writes a value in the quotes that have been opened, or in those that need no escape.
func textOffer(at typing, value, typed string) Completion {
	offer, quote := Completion{Label: value, Kind: KindChoice}, openingQuote(typed)
	if quote == "" {
		quote = "'"
		if strings.Contains(value, quote) || at.Node.Style == syntax.SingleQuoted && !strings.Contains(value, `"`) {
			quote = `"`
		}
		if strings.Contains(value, quote) {
			return offer
		}
		return at.word(offer, typed, quote+value+quote, isPathRune)
	}
	if strings.Contains(value, quote) {
		return offer
	}
	// A quote that is followed by a word opens the next literal, and does not close this one.
	rest := strings.TrimPrefix(at.Node.Text, at.before)
	inside, after, isClosed := strings.Cut(rest, quote)
	if !isClosed || len(rest) == len(at.Node.Text) || strings.ContainsAny(inside, "&|") || after != "" && lang.IsNameRune(rune(after[0])) {
		return at.word(offer, typed[1:], value+quote, lang.IsNameRune)
	}
	return at.word(offer, typed[1:], value, func(r rune) bool { return strings.ContainsRune(inside, r) })
}
