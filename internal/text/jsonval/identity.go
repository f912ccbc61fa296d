package jsonval

import "reflect"

// Identity tells one object or array in memory from another, even from an equal one. It can be a map's key.
type Identity struct {
	address any
	length  int
}

// IdentityOf gives the identity of an object or an array that is not empty. No other value has one.
func IdentityOf(value Value) (identity Identity, hasParts bool) {
	switch value.(type) {
	case Object, Array:
		parts := reflect.ValueOf(value)
		return Identity{address: parts.UnsafePointer(), length: parts.Len()}, parts.Len() > 0
	}
	return Identity{}, false
}
