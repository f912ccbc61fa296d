package jsonval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Canonical is value in RFC 8785, except that an integer literal beyond ±2^53 keeps its digits,
// so that two different values never share a digest.
func Canonical(value Value) []byte { return format(value, Number.String) }

// Exact is like Canonical, but keeps the digits that a float64 loses, so that the text gets the same verdict as value.
// It is not for digests.
func Exact(value Value) []byte { return format(value, Number.Exact) }

// ByValue is like Canonical, but gives a whole number all its digits however it is written, so that equal values have one text.
func ByValue(value Value) []byte { return format(value, Number.byValue) }

func format(value Value, spell func(Number) string) []byte {
	text := jsontext.Value(appendValue(nil, value, spell))
	if err := text.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)); err != nil {
		panic(fmt.Sprintf("jsonval: a value that no parser makes: %v", err))
	}
	return text
}

// Digest is "sha256:" and the hex SHA-256 of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

func appendValue(text []byte, value Value, spell func(Number) string) []byte {
	switch value := value.(type) {
	case bool:
		return strconv.AppendBool(text, value)
	case string:
		text, _ = jsontext.AppendQuote(text, value) // parsers let only UTF-8 through
		return text
	case Number:
		return append(text, spell(value)...)
	case Array:
		text = append(text, '[')
		for _, item := range value {
			text = append(appendValue(text, item, spell), ',')
		}
		return closeWith(text, ']')
	case Object:
		text = append(text, '{')
		for name, member := range value {
			text = append(appendValue(text, name, spell), ':')
			text = append(appendValue(text, member, spell), ',')
		}
		return closeWith(text, '}')
	case nil:
		return append(text, "null"...)
	default:
		panic(fmt.Sprintf("jsonval: %T is no JSON value", value))
	}
}

func closeWith(text []byte, bracket byte) []byte {
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return append(text, bracket)
}
