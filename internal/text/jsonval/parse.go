package jsonval

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a call or a task context may nest.
const MaxDepth = 128

// ErrUnreadable is the only error of Parse. A more detailed one would repeat what a caller sent.
var ErrUnreadable = errors.New("not strict JSON")

// Parse accepts only unambiguous JSON: no duplicate member, bad UTF-8 or lone surrogate.
func Parse(text string) (Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBufferString(text)) // which it reads in place
	value, ok := readValue(decoder)
	if _, err := decoder.ReadToken(); !ok || !errors.Is(err, io.EOF) {
		return nil, ErrUnreadable
	}
	return value, nil
}

func readValue(decoder *jsontext.Decoder) (Value, bool) {
	token, err := decoder.ReadToken()
	if err != nil || decoder.StackDepth() > MaxDepth {
		return nil, false
	}
	switch token.Kind() {
	case '"':
		return token.String(), true
	case '0':
		return ParseNumber(token.String()), true
	case 't', 'f':
		return token.Bool(), true
	case '[':
		return readArray(decoder)
	case '{':
		return readObject(decoder)
	default:
		return nil, true
	}
}

func readArray(decoder *jsontext.Decoder) (Value, bool) {
	items := Array{}
	for decoder.PeekKind() != ']' {
		item, ok := readValue(decoder)
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	_, err := decoder.ReadToken()
	return items, err == nil
}

func readObject(decoder *jsontext.Decoder) (Value, bool) {
	members := Object{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name, ok := token.String(), false
		members[name], ok = readValue(decoder)
		if !ok {
			return nil, false
		}
	}
	_, err := decoder.ReadToken()
	return members, err == nil
}
