package syntax

import (
	"math/big"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// The forms of a number in YAML 1.2's core schema.
var (
	integerForm = lazy.Regexp(`^([-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)$`)
	floatForm   = lazy.Regexp(`^([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// Turning a longer hex or octal literal into decimal digits takes more than linear time.
const maxRadixDigits = 4096

// PlainKind is the kind that the core schema gives to text written without quotes.
func PlainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if strings.IndexByte("0123456789+-.", text[0]) >= 0 && (!strings.ContainsFunc(text, isNoDigit) || integerForm().MatchString(text) || floatForm().MatchString(text)) {
		return Number
	}
	return String
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }

// Bool is the value of a Bool.
func (n *Node) Bool() bool { return strings.EqualFold(n.Text, "true") }

// Number is the value of a Number, unless JSON has no such number: .inf, .nan or 1e999.
func (n *Node) Number() (jsonval.Number, bool) {
	literal := n.Text
	if strings.HasPrefix(literal, "0x") || strings.HasPrefix(literal, "0o") {
		if len(literal) > maxRadixDigits {
			return jsonval.Number{}, false
		}
		whole, _ := new(big.Int).SetString(literal, 0)
		return jsonval.ParseNumber(whole.String()), true
	}
	if strings.ContainsAny(literal, "nN") {
		return jsonval.Number{}, false
	}
	number := jsonval.ParseNumber(literal)
	return number, !number.Overflows() || !strings.ContainsAny(literal, ".eE")
}

// Value is the node as JSON, with aliases expanded. What is broken counts as null.
func (n *Node) Value() jsonval.Value {
	switch n.Kind {
	case Alias:
		return n.Resolve().Value()
	case Bool:
		return n.Bool()
	case Number:
		number, _ := n.Number()
		return number
	case String, Date:
		return n.Text
	case List:
		items := make(jsonval.Array, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		members := make(jsonval.Object, len(n.Entries()))
		for _, pair := range n.Entries() {
			members[pair.Key.Text] = pair.Value.Value()
		}
		return members
	case Null, Broken:
	}
	return nil
}
