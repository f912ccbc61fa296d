package shape

import (
	"reflect"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Addable lists the keys that could be added to a record with these entries, for completion.
func (f *Format) Addable(t *Type, entries []syntax.Pair) []*Key {
	d, record := &Decoder{Format: f}, reflect.New(t.Go).Elem()
	for _, entry := range entries {
		if key := t.Key(entry.Key.Text); key != nil {
			d.fillKey(record, key, entry, false)
		}
	}
	return slices.DeleteFunc(slices.Clone(t.Keys), func(key *Key) bool { return !key.canAddTo(record) })
}

// canAddTo reports whether a record lacks the key, and has no other key that excludes it.
func (k *Key) canAddTo(record reflect.Value) bool {
	isCompatible := func() bool {
		checker, has := record.Interface().(CompatibilityChecker)
		return !has || checker.KeysAreCompatible()
	}
	member := k.in(record)
	if !member.IsNil() {
		return false
	}
	if !isCompatible() {
		return true // the record already has a conflict, and either key may be the wrong one
	}
	member.Set(reflect.New(k.field.Type.Elem()))
	defer member.SetZero()
	return isCompatible()
}

// Slot describes what a format expects at some position: a type, and the key whose value (or list item) it is.
// Type is nil at a position that the format does not define.
type Slot struct {
	Type *Type
	Key  *Key
}

// Child is the slot of an entry of a value in s. An item has no Key.
func (s Slot) Child(entry syntax.Pair) Slot {
	switch {
	case s.Type == nil:
	case entry.IsMerge():
		return s
	case entry.Key == nil && s.Type.Kind == KindList:
		return Slot{Type: s.Type.Elem, Key: s.Key}
	case entry.Key != nil && s.Type.Kind == KindMap:
		return Slot{Type: s.Type.Elem}
	case entry.Key != nil && s.Type.Key(entry.Key.Text) != nil:
		key := s.Type.Key(entry.Key.Text)
		if key.Single && (entry.Value == nil || entry.Value.Resolve().Kind != syntax.List) {
			return Slot{Type: key.Type.Elem, Key: key}
		}
		return Slot{Type: key.Type, Key: key}
	}
	return Slot{}
}

// Is reports whether the slot takes one of these kinds.
func (s Slot) Is(kinds ...Kind) bool { return s.Type != nil && slices.Contains(kinds, s.Type.Kind) }

// Holds is what a string in the slot means, or "".
func (s Slot) Holds() string {
	if s.Key == nil || s.Is(KindList) {
		return ""
	}
	return s.Key.Holds
}

// SlotAt follows a path from the root.
func (f *Format) SlotAt(path []syntax.Pair) Slot {
	s := Slot{Type: f.Root}
	for _, entry := range path {
		s = s.Child(entry)
	}
	return s
}
