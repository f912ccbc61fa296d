// Package yamlgen generates YAML in every style, and typing mistakes in it, for property tests.
package yamlgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Text is a string that is rich in what YAML gives a meaning.
var Text = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"a", "b", "word", "x y", " ", " ", "é", "日本", "😀", "\n", "\t", "\\", "\"", "'", ":", ": ", "#", " #", "-", "- ", "---", "...",
	"[", "]", "{", "}", ",", "&", "*", "!", "|", ">", "%", "@", "?", "? ", "<<", "12", "true", "\r", "\x1b", "\u00a0", "\u2028",
}), 0, 8), func(parts []string) string { return strings.Join(parts, "") })

// Value is any JSON value.
func Value(t *rapid.T, depth int) jsonval.Value {
	child := rapid.Custom(func(t *rapid.T) jsonval.Value { return Value(t, depth-1) })
	kind := rapid.IntRange(0, 6).Draw(t, "kind")
	switch {
	case kind >= 4 && depth > 0:
		return rapid.MapOfN(Text, child, 0, 4).Draw(t, "object")
	case kind == 3 && depth > 0:
		return append(jsonval.Array{}, rapid.SliceOfN(child, 0, 3).Draw(t, "array")...)
	case kind == 2:
		return rapid.SampledFrom([]jsonval.Value{nil, true, false, jsonval.ParseNumber("-1.5"), jsonval.ParseNumber("31")}).Draw(t, "atom")
	}
	return Text.Draw(t, "string")
}

// Document writes value with a random choice of styles, comments, anchors, merge keys and line ends.
func Document(t *rapid.T, value jsonval.Object) string {
	w := writer{t: t, newline: rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"), anchors: map[string]string{}}
	w.out.WriteString(w.pick("", "# title"+w.newline, "---"+w.newline))
	if len(value) == 0 || w.oneIn(8) {
		w.flow(value, "  ")
	} else {
		w.blockMap(value, "", true)
	}
	return w.out.String() + w.newline
}

type writer struct {
	t       *rapid.T
	newline string
	out     strings.Builder
	anchors map[string]string // canonical JSON to name
	inBlock bool              // the last thing written is a block scalar, which would take a comment in
}

func (w *writer) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(w.t, "chance") == n }

func (w *writer) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(w.t, "pick") }

func (w *writer) lineBreak(indent string) {
	if !w.inBlock {
		w.out.WriteString(w.pick("", "", "", "  ", " # it's {", w.newline, w.newline+"# a: \"b"))
	}
	w.out.WriteString(w.newline + indent)
	w.inBlock = false
}

// aliasOr writes an alias to an equal value, or has write write the value and perhaps anchors it.
func (w *writer) aliasOr(value jsonval.Value, write func()) {
	canonical := string(jsonval.Canonical(value))
	if name, known := w.anchors[canonical]; known && w.oneIn(2) {
		w.out.WriteString(" *" + name)
		return
	}
	name := ""
	if w.oneIn(4) {
		name = fmt.Sprintf("a%d", w.out.Len())
		w.out.WriteString(" &" + name)
	}
	write()
	if name != "" {
		w.anchors[canonical] = name
	}
}

func (w *writer) blockMap(object jsonval.Object, indent string, onLine bool) {
	for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(object))).Draw(w.t, "order") {
		if !onLine {
			w.lineBreak(indent)
		}
		onLine = false
		w.out.WriteString(String(w.t, name, Place{IsKey: true}).Written + ":")
		w.aliasOr(object[name], func() { w.blockValue(object[name], indent, true) })
	}
}

func (w *writer) blockValue(value jsonval.Value, indent string, afterKey bool) {
	object, _ := value.(jsonval.Object)
	array, _ := value.(jsonval.Array)
	text, isText := value.(string)
	switch {
	case len(object) > 0 && !w.oneIn(3):
		compact := strings.HasSuffix(w.out.String(), "-") && w.oneIn(2)
		if compact {
			w.out.WriteString(" ")
		}
		w.blockMap(object, indent+"  ", compact)
	case len(array) > 0 && !w.oneIn(2):
		if !afterKey || w.oneIn(2) {
			indent += w.pick(" ", "  ", "    ")
		}
		for _, item := range array {
			w.lineBreak(indent)
			w.out.WriteString("-")
			w.aliasOr(item, func() { w.blockValue(item, indent, false) })
		}
	case isText:
		written := String(w.t, text, Place{Indent: indent + "  ", Newline: w.newline}).Written
		w.out.WriteString(" " + written)
		w.inBlock = written[0] == '|' || written[0] == '>'
	case value != nil || w.oneIn(2):
		w.out.WriteString(" ")
		w.flow(value, indent+"  ")
	}
}

func (w *writer) flow(value jsonval.Value, indent string) {
	child := func(value jsonval.Value) {
		w.aliasOr(value, func() { w.out.WriteString(" "); w.flow(value, indent) })
	}
	gap := func(i int) {
		if i > 0 {
			w.out.WriteString(",")
		}
		if w.oneIn(4) {
			w.lineBreak(indent)
		}
	}
	switch value := value.(type) {
	case string:
		w.out.WriteString(String(w.t, value, Place{Indent: indent, Newline: w.newline, InFlow: true}).Written)
	case jsonval.Array:
		w.out.WriteString("[")
		for i, item := range value {
			gap(i)
			child(item)
		}
		w.out.WriteString("]")
	case jsonval.Object:
		w.out.WriteString("{")
		for i, name := range slices.Sorted(maps.Keys(value)) {
			gap(i)
			member := String(w.t, name, Place{IsKey: true, InFlow: true}).Written + ":"
			merged := w.oneIn(8) && i == 0
			w.out.WriteString(map[bool]string{true: "<<: {"}[merged] + member)
			child(value[name])
			w.out.WriteString(map[bool]string{true: "}"}[merged])
		}
		w.out.WriteString(w.pick("}", " }"))
	default:
		w.out.Write(jsonval.Canonical(value))
	}
}

// Mistype returns text after one random keystroke, cut or paste.
func Mistype(t *rapid.T, text string) string {
	start := rapid.IntRange(0, 1<<20).Draw(t, "at") * 7919 % (len(text) + 1)
	end := min(start+rapid.SampledFrom([]int{0, 0, 1, 1, 5, 30}).Draw(t, "cut"), len(text))
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:start] + rapid.SampledFrom([]string{
		"", "", " ", "  ", "\n", "\n  ", ":", ": ", ",", "\"", "'", "{", "}", "[", "]", "#", " #", "&x ", "*x", "<<: ", "!!str ", "- ", "? ", "|", ">-\n",
		"😀", "a", "\\", "\t", "---\n", "...\n", "%",
	}).Draw(t, "typed") + text[end:]
}
