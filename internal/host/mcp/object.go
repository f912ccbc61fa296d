// Package mcp reads, writes and edits the JSON-RPC messages of the Model Context Protocol (MCP), by which an agent calls
// a server's tools. Whatever it does not change keeps its exact text.
package mcp

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Servers cut strings in the middle of a character, and their answers must still arrive.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Member is a name with its value as it was written.
type Member struct {
	Name  string
	Value jsontext.Value
	spelt jsontext.Value
}

// Object is a JSON object's members, in order.
type Object []Member

// Members splits an object, without copying. It gives nil for all else, and for what is not JSON.
func Members(text []byte) (members Object) {
	split(text, '{', func(values []jsontext.Value) {
		members = make(Object, len(values)/2)
		for i := range members {
			name, _ := String(values[2*i])
			members[i] = Member{Name: name, spelt: values[2*i], Value: values[2*i+1]}
		}
	})
	return members
}

// Items splits an array as Members does an object.
func Items(text []byte) (items []jsontext.Value) {
	split(text, '[', func(values []jsontext.Value) { items = append([]jsontext.Value{}, values...) })
	return items
}

// splitter is kept for the next text, since making a decoder costs more than reading a short message.
type splitter struct {
	source  bytes.Buffer
	decoder jsontext.Decoder
	// room holds the values of a text that has few.
	room [16]jsontext.Value
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

func (s *splitter) reset(text []byte) {
	s.source = *bytes.NewBuffer(text)
	s.decoder.Reset(&s.source, lenient...)
	clear(s.room[:])
}

// split lends the values inside a bracket to use, if the text is JSON that starts with that bracket.
func split(text []byte, bracket jsontext.Kind, use func([]jsontext.Value)) {
	if jsontext.Value(text).Kind() != bracket {
		return
	}
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	defer s.reset(nil) // so that the pool keeps no message alive
	s.reset(text)
	decoder, values := &s.decoder, s.room[:0]
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var value jsontext.Value
		value, err = decoder.ReadValue()
		end := int(decoder.InputOffset())
		values = append(values, text[end-len(value):end:end])
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	if err == nil && isBlank(text[decoder.InputOffset():]) {
		use(values)
	}
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

// String is the text of a JSON string.
func String(value jsontext.Value) (text string, isString bool) {
	if value.Kind() != '"' {
		return "", false
	}
	unquoted, _ := jsontext.AppendUnquote(make([]byte, 0, 64), value) // what it cannot read it replaces
	return string(unquoted), true
}

// Quote is a JSON string.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // what it cannot write it replaces
	return quoted
}

// Get is a member's value, or nil. Of two it takes the last, as most readers do.
func (o Object) Get(name string) jsontext.Value {
	for _, member := range slices.Backward(o) {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// With is a copy in which a member has a value.
func (o Object) With(name string, value jsontext.Value) Object {
	if o.Get(name) == nil {
		return append(slices.Clip(o), Member{Name: name, spelt: Quote(name), Value: value})
	}
	return o.Map(name, func(jsontext.Value) jsontext.Value { return value })
}

// Map is a copy in which every member of a name has been changed.
func (o Object) Map(name string, change func(jsontext.Value) jsontext.Value) Object {
	changed := slices.Clone(o)
	for i, member := range changed {
		if member.Name == name {
			changed[i].Value = change(member.Value)
		}
	}
	return changed
}

// Text is the object's JSON.
func (o Object) Text() jsontext.Value {
	text := []byte{'{'}
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, member.spelt...), ':'), member.Value...)
	}
	return append(text, '}')
}

// Array is the JSON of a list of values.
func Array(items []jsontext.Value) jsontext.Value {
	text := []byte{'['}
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, item...)
	}
	return append(text, ']')
}

// Within gives a function that changes a member of a value, if that is an object which has it.
func Within(name string, change func(jsontext.Value) jsontext.Value) func(jsontext.Value) jsontext.Value {
	return func(value jsontext.Value) jsontext.Value {
		if object := Members(value); object.Get(name) != nil {
			return object.Map(name, change).Text()
		}
		return value
	}
}
