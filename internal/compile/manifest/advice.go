package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// SuggestFix knows a tool with nothing after its name.
func (ToolSpec) SuggestFix(entry syntax.Pair) (advice, written string) {
	if entry.Value.Kind == syntax.Null && toolType.Key(entry.Key.Text) == nil {
		return "for a tool that takes no arguments, write {}", "{}"
	}
	return misplaced(entry, toolType), ""
}

// explainUnindented removes the fix from a bare tool that is followed by one of its own keys, not indented.
// With {} it would compile, as a tool without that approval or effect.
func (c compiler) explainUnindented(tools []syntax.Pair) {
	if !diag.Has(c.Diagnostics, diag.WrongType) {
		return
	}
	followers := map[source.Span]string{}
	for i := 1; i < len(tools); i++ {
		if bare := tools[i-1]; bare.Value.Kind == syntax.Null && toolType.HasKeyLike(tools[i].Key.Text) {
			followers[bare.ValueSpan()] = tools[i].Key.Text
		}
	}
	for i, d := range c.Diagnostics {
		if follower, has := followers[d.Span]; has && d.Code == diag.WrongType {
			c.Diagnostics[i].Message += ", or indent " + diag.Quote(follower) + " if it is this tool's own key"
			c.Diagnostics[i].Fixes = nil
		}
	}
}

// SuggestFix knows an approval that is written as a switch.
func (ApprovalSpec) SuggestFix(entry syntax.Pair) (advice, written string) {
	n := entry.Value
	switch {
	case n.Kind == syntax.Null, n.Kind == syntax.Bool && n.Bool():
		return "write {} if every call needs approval, or remove the key if none does", "{}"
	case n.Kind == syntax.String:
		return "a condition goes under `when`", ""
	}
	return "write {} if every call needs approval, or remove the key if none does", ""
}

// SuggestFix knows a type's name in place of a rule.
func (RuleSpec) SuggestFix(entry syntax.Pair) (advice, written string) {
	advice, written = typeAsRule(entry.Value)
	if written == "" {
		return cmp.Or(misplaced(entry, toolType), advice), ""
	}
	return advice, written
}

func typeAsRule(n *syntax.Node) (advice, written string) {
	if !slices.ContainsFunc(TypeName("").Choices(), func(choice shape.Choice) bool { return choice.Name == n.Text }) {
		return "write it as in `{ type: string }`", ""
	}
	if k := stringTypeNamed(TypeName(n.Text)); k != nil && k.needs != "" {
		return fmt.Sprintf("write it as in `{ type: %s, %s: %s }`", n.Text, k.needs, ruleSpecType.Key(k.needs).Example), ""
	}
	if n.IsJSON() {
		return "", fmt.Sprintf(`{ "type": %q }`, n.Text)
	}
	return "", fmt.Sprintf("{ type: %s }", n.Text)
}

// misplaced explains a name that is one of a record's keys, at the wrong indentation.
func misplaced(entry syntax.Pair, record *shape.Type) string {
	if record.Key(entry.Key.Text) == nil {
		return ""
	}
	return fmt.Sprintf("if this is the %s's own key, line it up with the others", record.Noun)
}

// ImpliedEntry knows maxItems and minItems: with no type, a length is a string's.
func (spec RuleSpec) ImpliedEntry(written string) string {
	if spec.Type == nil && strings.HasSuffix(strings.ToLower(written), "items") && strings.HasPrefix(strings.ToLower(written), "m") {
		return "type: array"
	}
	return ""
}
