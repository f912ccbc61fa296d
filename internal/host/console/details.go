package console

import (
	"html/template"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const (
	// Arguments with more values, or deeper ones, are shown as JSON text, which a browser can still draw and a phone can still fit.
	maxValues, maxDepth = 2000, 4
	// A text with more characters or lines scrolls in a box, and a note says so.
	longText, manyLines = 1200, 16
)

// details are a call's arguments, laid out for reading. Nothing is left out.
type details struct {
	Fields []field
	// HasHidden says that they hold characters which cannot normally be seen.
	HasHidden bool
}

type field struct {
	Label template.HTML
	Value value
	// Checked says what the gate has found out about the value, or is "".
	Checked string
}

// value has one of Text, Items and Fields.
type value struct {
	Text template.HTML
	// Kind is the style of Text: "text", "long", "number", or "word" for our own word for a value.
	Kind          string
	Note, Warning string
	Items         []value
	Fields        []field
}

// layOut takes a JSON object, or nil. With a tool, the arguments come in the manifest's order.
func layOut(text jsontext.Value, tool *manifest.Tool) details {
	parsed, _ := jsonval.Parse(string(text))
	arguments, _ := parsed.(jsonval.Object)
	var v revealer
	if len(arguments) > maxValues {
		whole := []field{{Label: "All details", Value: v.asJSON(arguments)}}
		return details{Fields: whole, HasHidden: v.foundHidden}
	}
	var names []string
	if tool != nil {
		for _, member := range tool.Args.InFileOrder() {
			if _, isGiven := arguments[member.Key.Text]; isGiven {
				names = append(names, member.Key.Text)
			}
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(arguments)), func(name string) bool { return slices.Contains(names, name) })
	if tool == nil {
		// A long text must not push an amount or an address out of sight.
		slices.SortStableFunc(others, func(a, b string) int { return bulk(arguments[a]) - bulk(arguments[b]) })
	}
	names = append(names, others...)
	fields := v.labelled(names)
	for i, name := range names {
		if countValues(arguments[name]) > maxValues/len(names) {
			fields[i].Value = v.asJSON(arguments[name])
		} else {
			fields[i].Value = v.value(arguments[name], 1)
		}
		if tool != nil && arguments[name] != nil && fields[i].Value.Text != "" && countValues(arguments[name]) == 1 {
			fields[i].Checked = describeOrigin(tool.Args.Member(name))
		}
	}
	return details{Fields: fields, HasHidden: v.foundHidden}
}

// bulk is 0 for a value that fits on a line, and else 1.
func bulk(of jsonval.Value) int {
	if text, _ := of.(string); len(text) > 80 || strings.Contains(text, "\n") || countValues(of) > 1 {
		return 1
	}
	return 0
}

func countValues(of jsonval.Value) int {
	count := 1
	switch of := of.(type) {
	case jsonval.Array:
		for _, item := range of {
			count += countValues(item)
		}
	case jsonval.Object:
		for _, member := range of {
			count += countValues(member)
		}
	}
	return count
}

// describeOrigin speaks only where a rule leaves the agent no other choice of value.
func describeOrigin(r *rule.Rule) string {
	switch {
	case r == nil || r.OrPattern != nil || r.Type == rule.Array:
	case r.Context != nil && r.Sources == nil:
		return "Matches the task's own data"
	case r.Context == nil && r.Sources != nil:
		return "Came from an earlier result in this task"
	}
	return ""
}

// labelled turns names into words, unless two of them would then look alike.
func (v *revealer) labelled(names []string) []field {
	uses := map[string]int{}
	for _, name := range names {
		uses[inWords(name)]++
	}
	fields := make([]field, len(names))
	for i, name := range names {
		if words := inWords(name); words != "" && uses[words] == 1 {
			fields[i].Label = v.line(words)
		} else {
			fields[i].Label = "<code>“" + v.line(name) + "”</code>"
		}
	}
	return fields
}

func (v *revealer) value(of jsonval.Value, depth int) value {
	if depth > maxDepth && countValues(of) > 1 {
		return v.asJSON(of)
	}
	switch of := of.(type) {
	case string:
		return v.textValue(of)
	case jsonval.Number:
		return value{Kind: "number", Text: v.text(of.Exact())}
	case bool:
		return value{Kind: "word", Text: map[bool]template.HTML{true: "yes", false: "no"}[of]}
	case jsonval.Array:
		if len(of) == 0 {
			return value{Kind: "word", Text: "an empty list"}
		}
		items := make([]value, len(of))
		for i, item := range of {
			items[i] = v.value(item, depth+1)
		}
		return value{Items: items}
	case jsonval.Object:
		if len(of) == 0 {
			return value{Kind: "word", Text: "an empty group"}
		}
		names := slices.Sorted(maps.Keys(of))
		fields := v.labelled(names)
		for i, name := range names {
			fields[i].Value = v.value(of[name], depth+1)
		}
		return value{Fields: fields}
	}
	return value{Kind: "word", Text: "no value"}
}

func (v *revealer) textValue(text string) value {
	if text == "" {
		return value{Kind: "word", Text: "empty text"}
	}
	shown := value{Kind: "text", Text: v.text(text)}
	if length := utf8.RuneCountInString(text); length > longText || strings.Count(string(shown.Text), "\n") >= manyLines {
		shown.Kind = "long"
		shown.Note = counted(length, "character") + " on " + counted(strings.Count(text, "\n")+1, "line") + ". Scroll in the box to read to the end."
	}
	if mixesAlphabets(text) {
		shown.Warning = "This mixes letters of different alphabets, so it may only look like something that you know."
	}
	return shown
}

func (v *revealer) asJSON(of jsonval.Value) value {
	shown := v.textValue(string(jsonval.Exact(of)))
	shown.Note = strings.TrimSpace("Shown as JSON, because it has so many parts. " + shown.Note)
	return shown
}
