// Package jsonval represents JSON values, and defines how the gate parses, compares and hashes them.
package jsonval

import (
	"maps"
	"slices"
)

// Value is nil, a bool, a string, a Number, an Array or an Object.
type Value = any

// Array is a JSON array.
type Array = []Value

// Object is a JSON object.
type Object = map[string]Value

// Equal is JSON equality, with numbers compared by value: they must be equal in each reading.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case Number:
		b, ok := b.(Number)
		return ok && a.Compare(b) == 0 && a.CompareText(b) == 0
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, Equal)
	case Object:
		b, ok := b.(Object)
		return ok && maps.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}

// Contains reports whether one of items equals value.
func Contains(items Array, value Value) bool {
	return slices.ContainsFunc(items, func(item Value) bool { return Equal(item, value) })
}

// Lookup follows a path through objects. A null is present.
func Lookup(object Object, path []string) (Value, bool) {
	var value Value = object
	for _, name := range path {
		parent, _ := value.(Object)
		var present bool
		value, present = parent[name]
		if !present {
			return nil, false
		}
	}
	return value, true
}

// Overflows reports whether value holds, at any depth, a number beyond the range of a float64.
func Overflows(value Value) bool { return HasNumber(value, Number.Overflows) }

// HasNumber reports whether value holds, at any depth, a number that passes a test.
func HasNumber(value Value, test func(Number) bool) bool {
	switch value := value.(type) {
	case Number:
		return test(value)
	case Array:
		return slices.ContainsFunc(value, func(item Value) bool { return HasNumber(item, test) })
	case Object:
		for _, member := range value {
			if HasNumber(member, test) {
				return true
			}
		}
	}
	return false
}

// With returns a copy of object with a value set at a path. It replaces anything on the path that is not an object.
func With(object Object, path []string, value Value) Object {
	if len(path) > 1 {
		inner, _ := object[path[0]].(Object)
		value = With(inner, path[1:], value)
	}
	changed := Object{}
	maps.Copy(changed, object)
	changed[path[0]] = value
	return changed
}

// Merged has the members of both objects, at every depth. Where they clash, it has those of over.
func Merged(under, over Object) Object {
	all := Object{}
	maps.Copy(all, under)
	for name, value := range over {
		inner, isObject := value.(Object)
		if below, isToo := all[name].(Object); isObject && isToo {
			value = Merged(below, inner)
		}
		all[name] = value
	}
	return all
}
