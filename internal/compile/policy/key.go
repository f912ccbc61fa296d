package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
)

// keyOf returns the hash that represents a value inside a set, where Cedar only tests for equality. Equal values have the same key,
// and so do 5 and decimal("5.0"). cedar-go's own hashes would let a caller choose items that collide,
// which makes building and searching a set quadratic.
func keyOf(value types.Value) types.Value {
	if _, isEntity := value.(types.EntityUID); isEntity {
		return value // `in` looks for entities in a set, and no caller can send one
	}
	sum := sha256.Sum256(appendIdentity(make([]byte, 0, 128), value))
	return types.String(sum[:])
}

// appendIdentity spells a value so that only an equal one is spelt the same.
func appendIdentity(text []byte, value types.Value) []byte {
	switch value := value.(type) {
	case types.String:
		return appendPart(text, 's', string(value))
	case types.Long, types.Decimal:
		return appendPart(text, 'n', strings.TrimSuffix(value.String(), ".0"))
	case types.Set:
		items := make([]string, 0, value.Len())
		for key := range value.All() {
			items = append(items, string(appendIdentity(nil, key)))
		}
		slices.Sort(items)
		return appendPart(text, '[', strings.Join(items, ""))
	case types.Record:
		text = append(text, '{')
		for _, name := range slices.Sorted(value.Keys()) {
			member, _ := value.Get(name)
			text = appendIdentity(appendIdentity(text, name), member)
		}
		return append(text, '}')
	default:
		return appendPart(text, 'c', string(value.MarshalCedar()))
	}
}

func appendPart(text []byte, kind byte, part string) []byte {
	text = binary.AppendUvarint(append(text, kind), uint64(len(part)))
	return append(text, part...)
}
