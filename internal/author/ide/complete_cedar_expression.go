package ide

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// inExpression gives what fits in a condition, other than the names of members and entities.
func (c cedarPlace) inExpression() []Completion {
	switch {
	case c.before.Text == "::", c.before.Text == "has", c.before.Kind == cedar.Digits && c.before.Span.End == c.offset:
	case c.isAtRecordKey(), c.isInIndex():
	case c.token.Kind == cedar.Quoted:
		return c.valueOffers(c.wanted())
	case c.before.Text == ".":
		return c.afterDot()
	case c.before.Text == "is":
		return c.words(KindType, policy.ActionType, policy.ReleaseType, policy.CallType)
	case c.before.Text == "like":
		return []Completion{c.write(Completion{Label: `"*"`, Kind: KindSnippet, Detail: "a pattern, where * is any text"}, `"${1:*}"`)}
	case endsOperand(c.before):
		return c.afterOperand()
	default:
		return c.operandOffers(c.wanted())
	}
	return nil
}

// isInIndex reports whether the cursor is in the brackets of an access such as args["a"], which hold only a name.
func (c cedarPlace) isInIndex() bool {
	open, _ := cutLast(c.passed, onlyBrackets)
	return fromEnd(open, 1).Text == "[" && endsOperand(fromEnd(open, 2))
}

// isAtRecordKey reports whether the cursor is in a record, before the colon of a member.
func (c cedarPlace) isAtRecordKey() bool {
	open, inside := cutLast(c.passed, onlyBrackets)
	_, member := cutLast(inside, isComma)
	return fromEnd(open, 1).Text == "{" && fromEnd(open, 2).Text != "when" && fromEnd(open, 2).Text != "unless" && len(member) < 2
}

// operandBefore is the one that ends where the last token starts.
func (c cedarPlace) operandBefore(tokens []cedar.Token, stops func(string) bool) operand {
	_, own := cutLast(tokens[:len(tokens)-1], stops)
	return c.operandOf(own)
}

func (c cedarPlace) afterDot() []Completion {
	if before, _ := cutLast(c.passed, partsSums); slices.Contains([]string{"has", "is", "like"}, fromEnd(before, 1).Text) {
		return nil
	}
	return c.methodOffers(c.operandBefore(c.passed, partsOperands), "")
}

func (c cedarPlace) methodOffers(receiver operand, dot string) (offers []Completion) {
	for _, call := range cedarCalls {
		if receiver.canBe(call.on) {
			offers = append(offers, c.callOffer(call, dot))
		}
	}
	return offers
}

func (c cedarPlace) callOffer(call cedarCall, dot string) Completion {
	snippet := dot + call.name
	if c.next() != "(" || c.token.Kind != cedar.Word {
		snippet += "(" + call.parameter + ")"
	}
	return c.write(Completion{Label: call.name, Kind: KindFunction, Detail: call.detail}, snippet)
}

// afterOperand offers operators, and methods with their dot.
func (c cedarPlace) afterOperand() (offers []Completion) {
	before, sum := cutLast(c.passed, partsSums)
	relation, left := fromEnd(before, 1).Text, c.operandOf(sum)
	if slices.Contains([]string{"has", "is", "like", "in"}, relation) {
		left = operand{}
	}
	for _, each := range cedarRelations {
		if left.canBe(each.on) && !isRelation(relation) {
			offers = append(offers, c.write(Completion{Label: each.text, Kind: KindOperator, Detail: each.detail}, each.text))
		}
	}
	isTest := isRelation(relation) || left.canBe(cedarBool)
	if isTest {
		offers = append(offers, c.words(KindOperator, "&&", "||")...)
	}
	if left.canBe(cedarLong) {
		offers = append(offers, c.words(KindOperator, arithmetic...)...)
	}
	if awaited := c.awaitedKeyword(); awaited == "else" || awaited == "then" && isTest {
		offers = append(offers, c.words(KindKeyword, awaited)...)
	}
	gap := source.Span{Start: c.before.Span.End, End: c.token.Span.Start}
	for _, offer := range c.methodOffers(left, ".") {
		if gap.Len() > 0 && strings.Trim(gap.In(c.text), " \t") == "" {
			offer.Also = []diag.Edit{{Span: gap}}
		}
		offers = append(offers, offer)
	}
	return offers
}

// awaitedKeyword is the `then` or the `else` that the nearest unfinished `if` lacks, or "".
func (c cedarPlace) awaitedKeyword() string {
	finished := 0
	for rest := c.passed; ; rest = rest[:len(rest)-1] {
		rest, _ = cutLast(rest, func(text string) bool { return text == "if" || text == "then" || text == "else" })
		switch keyword := fromEnd(rest, 1).Text; {
		case keyword == "else":
			finished++
		case keyword == "if" && finished > 0:
			finished--
		case keyword == "if":
			return "then"
		case keyword != "then":
			return ""
		case finished == 0:
			return "else"
		}
	}
}

// wanted is what the place asks of the operand that starts at the cursor.
func (c cedarPlace) wanted() operand {
	open, _ := cutLast(c.passed, onlyBrackets)
	switch {
	case isRelation(c.before.Text):
		left := c.operandBefore(c.passed, partsSums)
		if c.before.Text == "like" {
			left.values = nil
		}
		return left
	case slices.Contains(arithmetic, c.before.Text):
		return operand{types: cedarLong}
	case c.next() == "==", c.next() == "!=":
		right, _ := cutFirst(c.ahead[1:], partsSums)
		other := c.operandOf(right)
		return operand{types: anyCedar, values: other.values}
	case c.before.Text == "(" && cedar.IsIdentifier(fromEnd(c.passed, 2).Text):
		if fromEnd(c.passed, 2).Text == "contains" {
			return c.itemOf(c.passed)
		}
		return operand{types: callNamed(fromEnd(c.passed, 2).Text).takes}
	case fromEnd(open, 1).Text == "[" && (c.before.Text == "[" || c.before.Text == ","):
		return c.wantedInList(open[:len(open)-1])
	}
	return operand{types: anyCedar}
}

// itemOf is an item of the set on which a method is called. The tokens end with the dot, the method and its parenthesis.
func (c cedarPlace) itemOf(tokens []cedar.Token) operand {
	if fromEnd(tokens, 3).Text != "." {
		return operand{types: anyCedar}
	}
	return operand{types: anyJSON, values: c.operandBefore(tokens[:len(tokens)-2], partsOperands).items}
}

// wantedInList is given the tokens before the list's bracket.
func (c cedarPlace) wantedInList(before []cedar.Token) operand {
	switch fromEnd(before, 1).Text {
	case "in":
		return c.operandBefore(before, partsSums)
	case "==", "!=":
		return operand{types: anyJSON, values: c.operandBefore(before, partsSums).items}
	case "(":
		if strings.HasPrefix(fromEnd(before, 2).Text, "contains") {
			return c.itemOf(before)
		}
	}
	_, rest := cutFirst(c.ahead, onlyBrackets)
	if !startsWithTexts(rest, "]", ".") || len(rest) < 4 {
		return operand{types: anyCedar}
	}
	parameter, _ := cutFirst(rest[4:], partsTests)
	sought := c.operandOf(parameter)
	if rest[2].Text == "contains" {
		return sought
	}
	return operand{types: anyJSON, values: sought.items}
}

func (c cedarPlace) operandOffers(wanted operand) (offers []Completion) {
	if wanted.entity != "" {
		return c.entityOffers(wanted.entity)
	}
	if wanted.types == 0 {
		return nil
	}
	if wanted.types == cedarBool && wanted.values == nil || wanted.types == anyCedar {
		wanted.values = append(wanted.values, knownValues(jsonval.Array{true, false}, "")...)
	}
	offers = append(c.valueOffers(wanted), c.words(KindVariable, "resource", "context")...)
	if wanted.canBe(cedarEntity) {
		offers = append(offers, c.words(KindVariable, "action", "principal")...)
	}
	for _, call := range cedarCalls {
		if call.on == 0 && wanted.canBe(call.gives) {
			offers = append(offers, c.callOffer(call, ""))
		}
	}
	if wanted.types == anyCedar && !partsOperands(c.before.Text) || slices.Contains([]string{"if", "then", "else"}, c.before.Text) {
		offers = append(offers, c.words(KindKeyword, "if")...)
	}
	return offers
}

// valueOffers leaves out repeats, and the values that the list at the cursor has already.
func (c cedarPlace) valueOffers(wanted operand) (offers []Completion) {
	isTaken := c.listed()
	for _, known := range wanted.values {
		label, literal := cedarLiteral(known.value)
		if literal == "" || isTaken[literal] {
			continue
		}
		isTaken[literal] = true
		offer := Completion{Label: label, Filter: label, Kind: KindChoice, Detail: known.detail, Edit: diag.Edit{Span: c.token.Span, Text: literal}}
		if c.token.Kind != cedar.Quoted {
			offers = append(offers, offer)
		} else if literal[0] == '"' {
			offers = append(offers, c.inString(offer, ""))
		}
	}
	return offers
}

// cedarLiteral spells a string, a boolean or a number. The literal is "" for any other value, and for one that Cedar cannot hold.
func cedarLiteral(value jsonval.Value) (label, literal string) {
	switch value := value.(type) {
	case string:
		if value != "" {
			return value, `"` + cedar.Escape(value) + `"`
		}
	case bool:
		return asJSON(value), asJSON(value)
	case jsonval.Number:
		if whole, fits := value.Int64(); fits {
			return strconv.FormatInt(whole, 10), strconv.FormatInt(whole, 10)
		}
		if text := asJSON(value); policy.CanParse("decimal", text) {
			return text, `decimal("` + text + `")`
		}
	}
	return "", ""
}
