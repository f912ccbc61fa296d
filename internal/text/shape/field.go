// Package shape describes a file format by its Go types, and decodes a syntax tree into those types.
// The same description supplies the keys for completion, the JSON Schema and the documentation.
//
// A record is a mapping with a fixed set of keys, declared as a struct of *Field members. Their tags say:
//
//	json:"name"      the key; required without omitempty
//	also:"a b"       synonyms; writing one is an error with a fix
//	example:"15m"    a value for messages
//	holds:"path"     what a string means, for an editor; each format has its own words
//	or:"word"        a string that may stand in place of a record; the compiler checks it
//	pattern:"^a$"    the pattern that the compiler checks in a string or a list's items, for the schema
//	shape:"…"        options: nullable, nonempty (a list, or a map's names), lazy (a map, or a list of Any), noquote, open (choices are only suggestions),
//	                 several (a list needs two items), orbool (true or false may stand in place of a record),
//	                 single (a list whose one item may stand without the brackets)
//
// The comment above a member is the key's documentation, in Markdown.
package shape

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Field is a decoded value with its place. A struct member that is nil was not written.
// T is string, bool, jsonval.Number, a type of this package, a Chooser or a Record.
type Field[T any] struct {
	Origin
	Value T
}

// Origin says where a value is written, and whether an error affects it.
type Origin struct {
	// Entry is the pair as written. An item of a list has no Key.
	Entry syntax.Pair
	// Node is the entry's value, or what it is an alias for.
	Node *syntax.Node
	// Under is the key of the format that the value stands at, or is an item of. It is "" in a map and at the root.
	Under string
	// Broken means that there is no value. The error has been reported.
	Broken bool
	// UncertainKey means that the key is misspelt or duplicated, so the value may not be what the author intended.
	UncertainKey bool
	// HasUnknownKey means that the record has a key that was not understood.
	HasUnknownKey bool
	// HasUncertainValue means that one of the record's own fields is Uncertain, or is a list with a broken item.
	HasUncertainValue bool
	isItem            bool
}

// HasValue reports whether f is written and has a value.
func (f *Field[T]) HasValue() bool { return f != nil && !f.Broken }

// Certain reports whether f has a value that no error affects. Only then may further errors be based on it.
func (f *Field[T]) Certain() bool { return f.HasValue() && !f.UncertainKey }

// Uncertain reports whether f is written, but with an error that leaves its meaning open.
func (f *Field[T]) Uncertain() bool { return f != nil && !f.Certain() }

// Get is the value, or the zero value if there is none.
func (f *Field[T]) Get() T {
	if f == nil {
		return *new(T)
	}
	return f.Value
}

// Where is f's origin, or nil if f is not written.
func (f *Field[T]) Where() *Origin {
	if f == nil {
		return nil
	}
	return &f.Origin
}

// JSONSchemaAlias has the schema describe the value and not its wrapping.
func (Field[T]) JSONSchemaAlias() any { return new(T) }

func (f *Field[T]) parts() (*Origin, any) { return &f.Origin, &f.Value }

type anyField interface{ parts() (*Origin, any) }

// List is a list of one type of item.
type List[T any] []Field[T]

// JSONSchemaAlias has the schema describe an array.
func (List[T]) JSONSchemaAlias() any { return []T{} }

// Map is a mapping whose keys are names that the author chooses, in the order of the document.
type Map[T any] []Field[T]

// JSONSchemaAlias has the schema describe an object.
func (Map[T]) JSONSchemaAlias() any { return map[string]T{} }

// NonBlank is a string with more than white space in it.
type NonBlank string

// Label is a NonBlank, or a number, which it spells in canonical JSON.
type Label string

// Count is a whole number from 0 up.
type Count int

// Any is any JSON value, null too.
type Any struct{ JSON jsonval.Value }

// Choice is one value of a Chooser.
type Choice struct {
	Name string
	// Also are synonyms. Writing one is an error with a fix.
	Also []string
	Doc  string
}

// Chooser is a string type with a fixed set of values.
type Chooser interface{ Choices() []Choice }

// Record is a struct of *Field members.
type Record interface {
	// Noun names the record in a message, without an article.
	Noun() string
}

// Sampler is a Record that an editor offers as a snippet.
type Sampler interface {
	// Sample is YAML: the record's entry in its parent or, for the root, its own entries.
	Sample() string
}

// CompatibilityChecker is a Record in which some keys exclude others. Completion does not offer an excluded key.
type CompatibilityChecker interface {
	// KeysAreCompatible reports whether the keys that are written may appear together. A key may have no value yet.
	KeysAreCompatible() bool
}

// Fixer is a Record that can suggest a fix when something other than a mapping is written in its place.
type Fixer interface {
	// SuggestFix returns advice for the message, and the replacement text if the author's intent is clear.
	SuggestFix(entry syntax.Pair) (advice, written string)
}

// ItemFixer is a Fixer for the items of a list, which have no key.
type ItemFixer interface {
	SuggestItemFix(list string, item *syntax.Node) (advice, written string)
}

// EntryImplier is a Record in which a synonym of a key can imply a second entry, so that renaming the key is not enough.
type EntryImplier interface {
	// ImpliedEntry returns the entry that the written key implies and the record lacks, or "".
	ImpliedEntry(written string) string
}
