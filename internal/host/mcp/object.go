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
func Members(text []byte) Object {
	values, kind := split(text, make([]jsontext.Value, 0, 16))
	if kind != '{' {
		return nil
	}
	members := make(Object, 0, len(values)/2)
	for pair := range slices.Chunk(values, 2) {
		name, _ := String(pair[0])
		members = append(members, Member{Name: name, spelt: pair[0], Value: pair[1]})
	}
	return members
}

// Items splits an array as Members does an object.
func Items(text []byte) []jsontext.Value {
	if jsontext.Value(text).Kind() != '[' {
		return nil
	}
	values, _ := split(text, []jsontext.Value{})
	return values
}

// splitter is kept for the next text, since making a decoder costs more than reading a short message.
type splitter struct {
	source  bytes.Buffer
	decoder jsontext.Decoder
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

func (s *splitter) reset(text []byte) {
	s.source = *bytes.NewBuffer(text)
	s.decoder.Reset(&s.source, lenient...)
}

// split appends the values inside a bracket, and gives that bracket.
func split(text []byte, values []jsontext.Value) (_ []jsontext.Value, bracket jsontext.Kind) {
	bracket = jsontext.Value(text).Kind()
	if bracket != '{' && bracket != '[' {
		return nil, 0
	}
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	defer s.reset(nil) // so that the pool keeps no message alive
	s.reset(text)
	decoder := &s.decoder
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
	if err != nil || !isBlank(text[decoder.InputOffset():]) {
		return nil, 0
	}
	return values, bracket
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

// String is the text of a JSON string.
func String(value jsontext.Value) (text string, isString bool) {
	if value.Kind() != '"' {
		return "", false
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // what it cannot read it replaces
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
