package hostconfig

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// This file reads and edits the syntax tree. Each insertion has a removal that restores every byte.

// kindOf is 0 for a value that is absent.
func kindOf(v *hujson.Value) hujson.Kind {
	if v == nil {
		return 0
	}
	return v.Value.Kind()
}

// textOf is "" for all but a string.
func textOf(v *hujson.Value) string {
	if kindOf(v) != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

func nameOf(member *hujson.ObjectMember) string { return textOf(&member.Name) }

// membersOf gives none for all but an object.
func membersOf(v *hujson.Value) (members []*hujson.ObjectMember) {
	if kindOf(v) == '{' {
		object := v.Value.(*hujson.Object)
		for i := range object.Members {
			members = append(members, &object.Members[i])
		}
	}
	return members
}

// elementsOf gives none for all but an array.
func elementsOf(v *hujson.Value) []hujson.Value {
	if kindOf(v) != '[' {
		return nil
	}
	return v.Value.(*hujson.Array).Elements
}

// wordsOf has "" for an element that is no string.
func wordsOf(array *hujson.Value) (words []string) {
	for _, element := range elementsOf(array) {
		words = append(words, textOf(&element))
	}
	return words
}

func indexOf(object *hujson.Value, name string) int {
	return slices.IndexFunc(membersOf(object), func(member *hujson.ObjectMember) bool { return nameOf(member) == name })
}

// lookup is the value of an object's member, or nil. It is good until a member is added or removed.
func lookup(object *hujson.Value, name string) *hujson.Value {
	if i := indexOf(object, name); i >= 0 {
		return &membersOf(object)[i].Value
	}
	return nil
}

// copyOf is a value without what stands around it. hujson's own Clone drops trailing commas.
func copyOf(v *hujson.Value) *hujson.Value {
	copied, _ := hujson.Parse(hujson.Value{Value: v.Value}.Pack()) // it has been parsed before
	return &copied
}

func rename(object *hujson.Value, from, to string) {
	membersOf(object)[indexOf(object, from)].Name.Value = hujson.String(to)
}

// spacingLike is the white space for a token that follows one with extra before it: a line of its own if that has one.
func spacingLike(extra hujson.Extra) hujson.Extra {
	end := bytes.LastIndexByte(extra, '\n')
	if end < 0 || len(bytes.TrimSpace(extra[end:])) > 0 {
		return hujson.Extra(" ")
	}
	if end > 0 && extra[end-1] == '\r' {
		end--
	}
	return slices.Clone(extra[end:])
}

// addMember puts a member after the one that is named.
func addMember(to *hujson.Value, after, name string, value hujson.ValueTrimmed) {
	object, i := to.Value.(*hujson.Object), indexOf(to, after)
	previous := &object.Members[i]
	member := newMember(spacingLike(previous.Name.BeforeExtra), name, value)
	if i == len(object.Members)-1 { // the last value says whether there is a trailing comma
		member.Value.AfterExtra, previous.Value.AfterExtra = previous.Value.AfterExtra, nil
	}
	object.Members = slices.Insert(object.Members, i+1, member)
}

// prependMember lays a member out as the first one is.
func prependMember(to *hujson.Value, name string, value hujson.ValueTrimmed) {
	object, spacing := to.Value.(*hujson.Object), hujson.Extra(" ")
	if len(object.Members) > 0 {
		spacing = spacingLike(object.Members[0].Name.BeforeExtra)
	}
	object.Members = slices.Insert(object.Members, 0, newMember(spacing, name, value))
}

func newMember(spacing hujson.Extra, name string, value hujson.ValueTrimmed) hujson.ObjectMember {
	return hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: spacing, Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
}

// removeMember keeps a comment that stands before the member, since it may be about the line above.
func removeMember(from *hujson.Value, name string) {
	object, i := from.Value.(*hujson.Object), indexOf(from, name)
	removed := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	following := &object.AfterExtra
	if i < len(object.Members) {
		following = &object.Members[i].Name.BeforeExtra
	} else if i > 0 {
		object.Members[i-1].Value.AfterExtra = removed.Value.AfterExtra
	}
	if !removed.Name.BeforeExtra.IsStandard() {
		*following = slices.Concat(removed.Name.BeforeExtra, *following)
	}
}

// prependWords lays words out as the array's first element is. On lines of their own, a flag and its value share one.
func prependWords(to *hujson.Value, words []hujson.Literal) {
	array, opening := to.Value.(*hujson.Array), hujson.Extra(nil)
	if len(array.Elements) > 0 {
		if first := &array.Elements[0]; len(first.BeforeExtra) == 0 {
			first.BeforeExtra = hujson.Extra(" ")
		} else {
			opening = spacingLike(first.BeforeExtra)
		}
	}
	elements := spaced(words, spacingLike(opening))
	elements[0].BeforeExtra = opening
	array.Elements = append(elements, array.Elements...)
}

// spaced puts spacing before each flag, and a space before any other word.
func spaced(words []hujson.Literal, spacing hujson.Extra) (elements []hujson.Value) {
	for _, word := range words {
		element := hujson.Value{BeforeExtra: hujson.Extra(" "), Value: word}
		if bytes.HasPrefix(word, []byte(`"--`)) {
			element.BeforeExtra = spacing
		}
		elements = append(elements, element)
	}
	return elements
}

func removeFirstWords(from *hujson.Value, count int) {
	array := from.Value.(*hujson.Array)
	opensTightly := len(array.Elements[0].BeforeExtra) == 0
	array.Elements = array.Elements[count:]
	if opensTightly && len(array.Elements) > 0 && string(array.Elements[0].BeforeExtra) == " " {
		array.Elements[0].BeforeExtra = nil
	}
}

func literals(words ...string) (quoted []hujson.Literal) {
	for _, word := range words {
		quoted = append(quoted, hujson.String(word))
	}
	return quoted
}
