package policy

import (
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

func failure(policies []*Policy, why func(*Policy) string) Decision {
	said := decided(Failed, policies)
	said.WhyFailed = why
	return said
}

func whyUnconverted(*Policy) string {
	return "it reads a number that Cedar cannot hold: one with more than four decimal places, or beyond 64 bits"
}

// whyFailed evaluates a policy again, part by part, to name the expression that fails. cedar-go's own error has no place.
func (e *entities) whyFailed(p *Policy) string {
	for _, clause := range p.Clauses {
		if why := e.whyNoBoolean(p, clause.Body); why != "" {
			return why
		}
	}
	return "its scope cannot be evaluated"
}

// valueOf is nil for an expression that fails.
func (e *entities) valueOf(expr *cedar.Expr) types.Value {
	var l lowering
	lowered := l.expr(expr)
	own := &entities{resource: e.resource, computed: l.computed, env: e.env}
	own.env.Entities = own
	value, err := eval.Eval(lowered.AsIsNode(), own.env)
	if err != nil {
		return nil
	}
	return value
}

// whyNoBoolean is "" for an expression that is true or false.
func (e *entities) whyNoBoolean(p *Policy, expr *cedar.Expr) string {
	switch value := e.valueOf(expr); value.(type) {
	case nil:
		return e.whyNoValue(p, expr)
	case types.Boolean:
		return ""
	default:
		return p.Excerpt(expr) + " is " + kindOf(value) + ", and not true or false"
	}
}

func (e *entities) whyNoValue(p *Policy, expr *cedar.Expr) string {
	var kinds []string
	for i, operand := range expr.Operands {
		if expr.Form == cedar.And || expr.Form == cedar.Or || expr.Form == cedar.If && i == 0 {
			if why := e.whyNoBoolean(p, operand); why != "" {
				return why
			}
			continue
		}
		if expr.Form == cedar.If && (i == 1) != (e.valueOf(expr.Operands[0]) == types.True) {
			continue
		}
		value := e.valueOf(operand)
		if value == nil {
			return e.whyNoValue(p, operand)
		}
		kinds = append(kinds, kindOf(value))
	}
	switch {
	case expr.Form == cedar.Access && slices.Contains([]string{aRecord, anEntity}, kinds[0]):
		return p.Excerpt(expr) + " is missing or null; test it first with `has`"
	case expr.Form == cedar.Access, expr.Form == cedar.Has:
		return p.Excerpt(expr) + " looks for an attribute of something that is not a record"
	case kinds == nil:
		return p.Excerpt(expr) + " is given no value"
	}
	return p.Excerpt(expr) + " fails when it is given " + diag.List(kinds, "and")
}

const aRecord, anEntity = "a record", "an entity"

func kindOf(value types.Value) string {
	switch value.(type) {
	case types.Boolean:
		return "a boolean"
	case types.Long:
		return "a whole number"
	case types.Decimal:
		return "a decimal"
	case types.String:
		return "a string"
	case types.Set:
		return "a set"
	case types.Record:
		return aRecord
	case types.EntityUID:
		return anEntity
	case types.IPAddr:
		return "an IP address"
	case types.Datetime:
		return "a datetime"
	}
	return "a duration"
}

const longestExcerpt = 80

// Excerpt is an expression of the policy as it is written, on one line and in backquotes, for a message.
func (p *Policy) Excerpt(e *cedar.Expr) string {
	text := []rune(strings.Join(strings.Fields(e.Span.In(p.File.Text)), " "))
	if len(text) > longestExcerpt {
		text = append(text[:longestExcerpt], '…')
	}
	return "`" + diag.Printable(string(text)) + "`"
}
