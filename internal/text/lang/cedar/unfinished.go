package cedar

import (
	"slices"
	"strings"
)

// startsPolicy reports whether a token looks like the start of a policy, or of one of its annotations.
func (p *parser) startsPolicy(token Token) bool {
	following := codeAt(p.text, token.Span.End)
	return slices.Contains(Effects, token.Text) && following.Text == "(" || token.Text == "@" && following.Kind == Word
}

// unfinished reads a failed policy again, if it has run on into a line that starts the next one, so that the error is its own.
// It gives nil if the policy has not.
func (p *parser) unfinished(first Token) *Policy {
	var next Token
	for last, token := first, codeAt(p.text, first.Span.End); token.Kind != End && token.Span.Start <= p.resume; last, token = token, codeAt(p.text, token.Span.End) {
		if strings.Contains(p.text[last.Span.End:token.Span.Start], "\n") && p.startsPolicy(token) {
			next = token
		}
	}
	if next.Kind == End {
		return nil
	}
	alone := parser{text: p.text[:next.Span.Start], token: first, isCut: true}
	// After whole annotations, that line is still the policy's own.
	probe := alone
	probe.annotations()
	if probe.failure == nil && probe.token.Kind == End {
		return nil
	}
	policy := alone.policy()
	if alone.failure == nil {
		return nil
	}
	p.failure, p.last, p.resume = alone.failure, alone.last, next.Span.Start
	return policy
}
