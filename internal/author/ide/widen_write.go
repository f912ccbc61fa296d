package ide

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// ruleChange is an edit to one key of a rule. It only adds text or replaces a scalar, so comments stay. The zero value is one that cannot be made.
type ruleChange struct {
	// node is the mapping that gets a key, or the value that changes.
	node *syntax.Node
	edit diag.Edit
	says string
}

func ownPair(mapping *syntax.Node, key string) (pair syntax.Pair, has bool) {
	for _, pair := range mapping.Pairs {
		if pair.Key.Text == key {
			return pair, true
		}
	}
	return pair, false
}

// setting gives a key a boolean, a number or a word. It overrides a key that comes through a merge, which other rules may share.
func setting(mapping *syntax.Node, key string, value jsonval.Value) ruleChange {
	text, fits := spelt(value)
	if mapping == nil || mapping.Kind != syntax.Map || !fits {
		return ruleChange{}
	}
	says := "set " + key + " to " + text
	pair, has := ownPair(mapping, key)
	if !has {
		return ruleChange{mapping, mapping.Append(mapping.File(), syntax.Sample(key+": "+text)), says}
	}
	if word, isWord := value.(string); isWord {
		text = mapping.Layout().Spell(word)
	}
	return ruleChange{pair.Value, pair.Replaced(text), says}
}

// adding puts an item in a rule's list. Where the rule has no such list, it writes one that starts with the default.
func adding(mapping *syntax.Node, key string, item jsonval.Value, defaults ...jsonval.Value) ruleChange {
	text, fits := spelt(item)
	list, says := mapping.Lookup(key), "add "+text+" to "+key
	switch {
	case !fits:
		return ruleChange{}
	case list == nil:
		whole, _ := spelt(append(defaults, item))
		return ruleChange{mapping, mapping.Append(mapping.File(), syntax.Sample(key+": "+whole)), says}
	}
	return ruleChange{list, list.AppendItems(list.File(), syntax.Sample("["+text+"]").Items...), says}
}

// constToEnum takes only a scalar on the key's line, where no comment can stand between the two.
func constToEnum(mapping *syntax.Node, item jsonval.Value) ruleChange {
	pair, has := ownPair(mapping, "const")
	text, fits := spelt(item)
	if !has || !fits || !pair.Value.IsScalar() || strings.Contains(pair.Span().In(mapping.File().Text), "\n") {
		return ruleChange{}
	}
	both, _ := spelt(jsonval.Array{pair.Value.Value(), item})
	return ruleChange{pair.Value, mapping.ReplacePair(mapping.File(), pair, syntax.Sample("enum: "+both)), "turn const into an enum that also has " + text}
}

// waysToDeclare list an optional member in a tool's or an object rule's mapping: for just this value, or for all of its type.
func waysToDeclare(mapping *syntax.Node, membersKey, name string, value jsonval.Value) (all []ruleChange) {
	key, fits := spelt(name)
	if !fits || mapping == nil {
		return nil
	}
	declare := func(written, takes string) {
		entry, says := key+": { "+written+" }", "declare "+key+", for "+takes
		members := mapping.Lookup(membersKey)
		switch {
		case members == nil && mapping.Kind == syntax.Map:
			all = append(all, ruleChange{mapping, mapping.Append(mapping.File(), syntax.Sample(membersKey+":\n  "+entry)), says})
		case members != nil && members.Kind == syntax.Map:
			all = append(all, ruleChange{members, members.Append(members.File(), syntax.Sample(entry)), says})
		}
	}
	if text, fits := spelt(value); fits {
		declare("enum: ["+text+"]", "only "+text)
	}
	typ := rule.TypeOf(value)
	if number, is := value.(jsonval.Number); is && number.IsWhole() {
		typ = rule.Integer
	}
	switch typ {
	case rule.Null:
	case rule.Object:
		declare("type: object, additional_properties: true", "any object")
	default:
		declare("type: "+string(typ), "any "+string(typ))
	}
	return all
}
