package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// cedarPlace is a cursor among the tokens of its policy. Tokens, unlike a tree, are all there in an unfinished policy.
type cedarPlace struct {
	cedarCursor
	file *policyFile
	// policy is nil before the first one.
	policy *policy.Policy
	// passed and ahead leave out comments, and the token that is being typed.
	passed, ahead []cedar.Token
}

const maxTokensAhead = 2000

func (p *policyFile) placeAt(cursor cedarCursor) cedarPlace {
	c := cedarPlace{cedarCursor: cursor, file: p, policy: p.policyAt(cursor.offset)}
	if c.policy != nil {
		start := min(c.policy.Span.Start, c.token.Span.Start)
		for token := range cedar.Tokens(c.text[start:c.token.Span.Start]) {
			token.Span = token.Span.Shift(start)
			if token.Text == ";" {
				c.passed = nil
			} else if token.Kind != cedar.Comment {
				c.passed = append(c.passed, token)
			}
		}
	}
	c.takeInUnfinishedSign()
	end := c.token.Span.End
	if c.token.Kind == cedar.Quoted && !c.isStringClosed() {
		end = c.offset
	}
	for token := range cedar.Tokens(c.text[end:]) {
		token.Span = token.Span.Shift(end)
		if token.Kind != cedar.Comment {
			c.ahead = append(c.ahead, token)
		}
		if token.Text == ";" || len(c.ahead) == maxTokensAhead {
			break
		}
	}
	return c
}

// takeInUnfinishedSign makes the first half of `==`, `!=`, `&&`, `||` or `Action::` the token that is being typed.
func (c *cedarPlace) takeInUnfinishedSign() {
	last, earlier := fromEnd(c.passed, 1), fromEnd(c.passed, 2)
	switch {
	case c.token.Kind != cedar.End || last.Span.End != c.offset:
		return
	case last.Text == "=", last.Text == "&", last.Text == "|", last.Text == "!" && endsOperand(earlier):
		c.token, c.passed = last, c.passed[:len(c.passed)-1]
	case last.Text == ":" && earlier.Span.End == last.Span.Start && (earlier.Text == policy.ActionType || earlier.Text == policy.ReleaseType):
		c.token, c.passed = cedar.Token{Kind: cedar.Word, Span: earlier.Span.To(last.Span)}, c.passed[:len(c.passed)-2]
	}
	c.before = fromEnd(c.passed, 1)
}

// isStringClosed is false where what looks like the closing quote opens the next string.
func (c cedarCursor) isStringClosed() bool {
	rest, after := c.text[c.offset:c.token.Span.End], c.text[c.token.Span.End:]
	return isClosed(c.token) && !strings.Contains(rest, "&&") && !strings.Contains(rest, "||") && (after == "" || !lang.IsNameRune(rune(after[0])))
}

// fromEnd is the last token for 1, and so on. It is the zero Token before the first.
func fromEnd(tokens []cedar.Token, count int) cedar.Token {
	if count > len(tokens) {
		return cedar.Token{}
	}
	return tokens[len(tokens)-count]
}

// next is the text of the token after the one that is being typed, or "".
func (c cedarPlace) next() string {
	if len(c.ahead) == 0 {
		return ""
	}
	return c.ahead[0].Text
}

func endsOperand(token cedar.Token) bool {
	if token.Kind == cedar.Word {
		return cedar.IsIdentifier(token.Text) || token.Text == "true" || token.Text == "false"
	}
	return token.Kind == cedar.Digits || token.Kind == cedar.Quoted || nesting[token.Text] < 0
}

var nesting = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

// cutLast cuts tokens after the last bracket that is still open, or after the last token outside of brackets that stops.
func cutLast(tokens []cedar.Token, stops func(text string) bool) (before, after []cedar.Token) {
	depth := 0
	for i, token := range slices.Backward(tokens) {
		depth -= nesting[token.Text]
		if depth < 0 || depth == 0 && stops(token.Text) {
			return tokens[:i+1], tokens[i+1:]
		}
	}
	return nil, tokens
}

// cutFirst cuts tokens before the first bracket that closes an earlier one, or before the first token outside of brackets that stops.
func cutFirst(tokens []cedar.Token, stops func(text string) bool) (before, after []cedar.Token) {
	depth := 0
	for i, token := range tokens {
		depth += nesting[token.Text]
		if depth < 0 || depth == 0 && stops(token.Text) {
			return tokens[:i], tokens[i:]
		}
	}
	return tokens, nil
}

func onlyBrackets(string) bool { return false }

func isComma(text string) bool { return text == "," }

// partsTests reports whether a token stands between two tests, each of which may have one relation.
func partsTests(text string) bool {
	return slices.Contains([]string{"&&", "||", ",", ":", ";", "if", "then", "else"}, text)
}

func partsSums(text string) bool { return partsTests(text) || isRelation(text) }

func partsOperands(text string) bool {
	return partsSums(text) || text == "!" || slices.Contains(arithmetic, text)
}

func startsWithTexts(tokens []cedar.Token, texts ...string) bool {
	return len(tokens) >= len(texts) && slices.EqualFunc(tokens[:len(texts)], texts, func(token cedar.Token, text string) bool { return token.Text == text })
}

// write puts a snippet in place of the token that is being typed. See filled for its values.
func (c cedarCursor) write(offer Completion, snippet string, values ...string) Completion {
	offer.Filter, offer.Edit.Span = offer.Label, c.token.Span
	offer.Edit.Text, offer.Snippet = filled(snippet, values...)
	return offer
}

func (c cedarCursor) words(kind Kind, words ...string) (offers []Completion) {
	for _, word := range words {
		offer := c.write(Completion{Label: word, Kind: kind}, word)
		if i := slices.IndexFunc(policy.Builtins, func(b policy.Builtin) bool { return b.Path == word }); i >= 0 {
			offer.Doc = policy.Builtins[i].Doc
		}
		offers = append(offers, offer)
	}
	return offers
}

// inString makes the label the value of the string that is being typed. closer follows the quote, if that has to be added.
func (c cedarCursor) inString(offer Completion, closer string) Completion {
	inside := source.Span{Start: c.token.Span.Start + 1, End: c.token.Span.End - 1}
	offer.Filter, offer.Edit = offer.Label, diag.Edit{Span: inside, Text: cedar.Escape(offer.Label)}
	if !c.isStringClosed() {
		offer.Edit.Span.End = c.offset
		offer.Edit.Text += `"` + closer
	}
	return offer
}
