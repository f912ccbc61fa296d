package shape

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Kind is what a Type takes.
type Kind uint8

// The kinds of Type.
const (
	KindString Kind = iota
	KindNonBlank
	KindLabel
	KindBool
	KindNumber
	KindCount
	KindAny
	KindChoice
	KindList
	KindMap
	KindRecord
)

// String names the kind as a message does.
func (k Kind) String() string {
	return [...]string{
		KindString: "a string", KindNonBlank: "a string", KindLabel: "a string or a number", KindBool: "true or false",
		KindNumber: "a number", KindCount: "a whole number", KindAny: "any value", KindChoice: "a name",
		KindList: "a list", KindMap: "a mapping", KindRecord: "a mapping",
	}[k]
}

// Type describes one of a format's Go types.
type Type struct {
	Kind Kind
	Go   reflect.Type
	// Noun and Keys are a record's.
	Noun    string
	Keys    []*Key
	Choices []Choice
	// Elem is the type of a list's items or a map's values.
	Elem   *Type
	format *Format
}

// Key is one key of a record.
type Key struct {
	Name        string
	Type        *Type
	Required    bool
	Also        []string
	Example     string
	Holds       string
	Or, Pattern string
	// Open means that the choices are only suggestions.
	Open bool
	// Nullable means that null is the same as leaving the key out.
	Nullable bool
	// NonEmpty means that a list needs an item, and that a map's names cannot be empty.
	NonEmpty bool
	// Several means that a list needs two items.
	Several bool
	// OrBool means that true or false may stand in place of a record. The field's Node tells which it is.
	OrBool bool
	// Single means that one item may stand in place of the list.
	Single bool

	// lazy means that the caller decodes the values: a map's because it may have them cached, and a list's because they may be a million.
	lazy bool
	// noQuote means that quoting a number or a boolean is no fix, because the string has a syntax of its own.
	noQuote bool
	field   reflect.StructField
	owner   *Type
}

// Key is the record's key of that name, or nil.
func (t *Type) Key(name string) *Key {
	for _, key := range t.Keys {
		if key.Name == name {
			return key
		}
	}
	return nil
}

// KeyNames lists a record's keys.
func (t *Type) KeyNames() []string {
	names := make([]string, len(t.Keys))
	for i, key := range t.Keys {
		names[i] = key.Name
	}
	return names
}

// ChoiceNames lists a choice's values.
func (t *Type) ChoiceNames() []string {
	names := make([]string, len(t.Choices))
	for i, choice := range t.Choices {
		names[i] = choice.Name
	}
	return names
}

// Format describes a file format.
type Format struct {
	Root *Type
	// Records are the root and all the records under it, outermost first.
	Records []*Type
	// IsLenient means that an unknown key is only a warning, and its value is ignored.
	IsLenient bool
	isTOML    bool

	types map[reflect.Type]*Type
	docs  func() map[member]string
}

// Describe reads a format from its root type. goSources are the files that declare its records.
func Describe[Root Record](goSources ...string) *Format {
	f := &Format{types: map[reflect.Type]*Type{}, docs: lazyDocs(goSources)}
	f.Root = f.describe(reflect.TypeFor[Root]())
	return f
}

// InTOML makes messages use TOML's words and syntax.
func (f *Format) InTOML() *Format {
	f.isTOML = true
	return f
}

// WarningOfUnknownKeys makes an unknown key a warning, and not an error.
func (f *Format) WarningOfUnknownKeys() *Format {
	f.IsLenient = true
	return f
}

// KeyOf is a key of one of the format's records, or nil.
func KeyOf[T Record](f *Format, name string) *Key { return f.TypeOf(reflect.TypeFor[T]()).Key(name) }

// Takes says what kind of value a key has.
func (k *Key) Takes() string {
	takes := k.owner.format.word(k.Type.Kind.String())
	if k.OrBool {
		return "true, false or " + takes
	}
	if k.Single {
		return k.Type.Elem.Kind.String() + " or " + takes
	}
	if k.Or != "" {
		return `"` + k.Or + `" or ` + takes
	}
	return takes
}

// word translates the name of a kind of value: TOML calls a mapping a table.
func (f *Format) word(kind string) string {
	if f.isTOML && kind == KindMap.String() {
		return "a table"
	}
	return kind
}

// TypeOf is the description of one of the format's Go types, or nil.
func (f *Format) TypeOf(goType reflect.Type) *Type { return f.types[goType] }

var leafKinds = map[reflect.Type]Kind{
	reflect.TypeFor[string](): KindString, reflect.TypeFor[NonBlank](): KindNonBlank, reflect.TypeFor[Label](): KindLabel,
	reflect.TypeFor[bool](): KindBool, reflect.TypeFor[jsonval.Number](): KindNumber, reflect.TypeFor[Count](): KindCount,
	reflect.TypeFor[Any](): KindAny,
}

func (f *Format) describe(goType reflect.Type) *Type {
	if known := f.types[goType]; known != nil {
		return known
	}
	kind, isLeaf := leafKinds[goType]
	t := &Type{Kind: kind, Go: goType, format: f}
	f.types[goType] = t
	switch zero := reflect.Zero(goType).Interface().(type) {
	case Chooser:
		t.Kind, t.Choices = KindChoice, zero.Choices()
	case Record:
		t.Kind, t.Noun = KindRecord, zero.Noun()
		f.Records = append(f.Records, t)
		for field := range goType.Fields() {
			t.Keys = append(t.Keys, f.describeKey(t, field))
		}
	case interface{ JSONSchemaAlias() any }:
		alias := reflect.TypeOf(zero.JSONSchemaAlias())
		t.Kind, t.Elem = map[reflect.Kind]Kind{reflect.Slice: KindList, reflect.Map: KindMap}[alias.Kind()], f.describe(alias.Elem())
	default:
		if !isLeaf {
			panic(fmt.Sprintf("shape: a format cannot hold a %s", goType))
		}
	}
	return t
}

func (f *Format) describeKey(owner *Type, field reflect.StructField) *Key {
	name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
	options := strings.Split(field.Tag.Get("shape"), ",")
	value, _ := field.Type.Elem().FieldByName("Value")
	return &Key{
		Name: name, Type: f.describe(value.Type), Required: !optional,
		Also: strings.Fields(field.Tag.Get("also")), Example: field.Tag.Get("example"), Holds: field.Tag.Get("holds"),
		Or: field.Tag.Get("or"), Pattern: field.Tag.Get("pattern"), Open: slices.Contains(options, "open"),
		Nullable: slices.Contains(options, "nullable"), NonEmpty: slices.Contains(options, "nonempty"),
		Several: slices.Contains(options, "several"), OrBool: slices.Contains(options, "orbool"), Single: slices.Contains(options, "single"),
		lazy: slices.Contains(options, "lazy"), noQuote: slices.Contains(options, "noquote"),
		field: field, owner: owner,
	}
}
