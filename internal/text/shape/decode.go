package shape

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Decoder fills a format's types from one file's tree, and collects that file's diagnostics.
type Decoder struct {
	Format      *Format
	File        *source.File
	Diagnostics []diag.Diagnostic
	// ReportCount counts every report, including the duplicates that were dropped.
	ReportCount int

	reported map[reportKey]bool
}

// reportKey identifies a diagnostic, so that an error which many aliases lead to is reported once.
type reportKey struct {
	code   diag.Code
	span   source.Span
	node   *syntax.Node
	detail string
}

// Report adds a diagnostic, unless there is already one with the same code and span.
func (d *Decoder) Report(found diag.Diagnostic) {
	d.report(reportKey{code: found.Code, span: found.Span}, found)
}

// ReportOnce adds a diagnostic about a node, unless that node already has one with the same code.
func (d *Decoder) ReportOnce(about *syntax.Node, found diag.Diagnostic) {
	d.report(reportKey{code: found.Code, node: about}, found)
}

func (d *Decoder) report(id reportKey, found diag.Diagnostic) {
	d.ReportCount++
	if d.reported == nil {
		d.reported = map[reportKey]bool{}
	}
	if !d.reported[id] {
		d.reported[id] = true
		d.Diagnostics = append(d.Diagnostics, found)
	}
}

// Decode decodes a record: the document's root if the entry has no Key, or else an entry of a map that is tagged `lazy`.
func Decode[T Record](d *Decoder, entry syntax.Pair) *Field[T] {
	field := new(Field[T])
	d.decode(field, slot{entry: entry, typ: d.Format.TypeOf(reflect.TypeFor[T]())})
	return field
}

// slot is a value in the file, together with the type that it must have.
type slot struct {
	entry syntax.Pair
	typ   *Type
	// key is the format's key that the value stands at, or under if isItem. It is nil in a map and at the root.
	key    *Key
	isItem bool
}

func (d *Decoder) decode(field anyField, s slot) {
	origin, value := field.parts()
	origin.Entry, origin.Node, origin.isItem = s.entry, s.entry.Value.Resolve(), s.isItem
	origin.UncertainKey = origin.UncertainKey || s.entry.Duplicate
	if s.key != nil {
		origin.Under = s.key.Name
	}
	n := origin.Node
	switch {
	case n.Kind == syntax.Broken:
		origin.Broken = true
	case n.Kind == syntax.Null && s.key != nil && s.key.Nullable:
	case n.Kind == syntax.String && s.key != nil && s.key.Or != "":
	case s.isSwitch(n):
	case s.isSingleItem(n):
		origin.Broken = !d.fillSingle(origin, value, s)
	case s.fits(n):
		origin.Broken = !d.fill(origin, value, s)
	default:
		origin.Broken = true
		// If the key was only guessed, a value of the wrong type means that the guess was wrong, and is not an error of its own.
		if !origin.UncertainKey {
			d.ReportOnce(n, s.wrongType(n))
		}
	}
}

// isSwitch reports whether n is true or false, in place of a record that allows it.
func (s slot) isSwitch(n *syntax.Node) bool {
	return n.Kind == syntax.Bool && s.key != nil && s.key.OrBool
}

// isSingleItem reports whether n stands in place of a list with n as its only item.
func (s slot) isSingleItem(n *syntax.Node) bool {
	return s.key != nil && s.key.Single && s.typ.Kind == KindList && n.Kind != syntax.List
}

func (s slot) fits(n *syntax.Node) bool {
	switch s.typ.Kind {
	case KindString, KindNonBlank, KindChoice:
		return n.Kind == syntax.String
	case KindLabel:
		return n.Kind == syntax.String || n.Kind == syntax.Number
	case KindBool:
		return n.Kind == syntax.Bool
	case KindNumber, KindCount:
		return n.Kind == syntax.Number
	case KindList:
		return n.Kind == syntax.List
	case KindMap, KindRecord:
		return n.Kind == syntax.Map || s.isRoot() && n.IsEmpty()
	case KindAny:
	}
	return true
}

func (s slot) isRoot() bool { return s.entry.Key == nil && !s.isItem }

// fill sets value from a node of the right kind, and reports whether it could.
func (d *Decoder) fill(origin *Origin, value any, s slot) bool {
	n, target := origin.Node, reflect.ValueOf(value).Elem()
	if (s.typ.Kind == KindAny || n.Kind == syntax.Number) && !d.isJSON(n) {
		return false
	}
	switch s.typ.Kind {
	case KindString, KindNonBlank, KindLabel, KindChoice:
		return d.fillString(target, n, s)
	case KindCount:
		return d.fillCount(target, n, s)
	case KindBool:
		target.SetBool(n.Bool())
	case KindNumber:
		target.Set(reflect.ValueOf(n.Value()))
	case KindAny:
		target.Set(reflect.ValueOf(Any{JSON: n.Value()}))
	case KindList:
		return d.fillList(origin, target, s)
	case KindMap:
		d.fillMap(target, n, s)
	case KindRecord:
		d.fillRecord(origin, target, s.typ)
	}
	return true
}

// isJSON reports whether n has no broken part, and JSON can represent every number in it.
func (d *Decoder) isJSON(n *syntax.Node) bool {
	good := n.Kind != syntax.Broken
	if n.Kind == syntax.Number {
		_, good = n.Number()
		if !good {
			d.Report(diag.Errorf(diag.InvalidValue, n.Span(),
				"%s is not a finite number that JSON can hold; for no bound leave the key out, and put text in quotes", diag.Quote(n.Written())))
		}
	}
	for _, item := range n.Items {
		good = d.isJSON(item.Resolve()) && good
	}
	for _, entry := range n.Entries() {
		good = d.isJSON(entry.Value.Resolve()) && good
	}
	return good
}

func (d *Decoder) fillString(target reflect.Value, n *syntax.Node, s slot) bool {
	text := n.Text
	switch {
	case n.Kind == syntax.Number:
		text = string(jsonval.Canonical(n.Value()))
	case s.typ.Kind == KindChoice && s.key.Open:
	case s.typ.Kind == KindChoice && !slices.ContainsFunc(s.typ.Choices, func(c Choice) bool { return c.Name == text }):
		d.Report(s.badChoice(n))
		return false
	case s.typ.Kind != KindString && strings.TrimFunc(text, isBlank) == "":
		d.Report(diag.Errorf(diag.InvalidValue, n.Span(), "%s cannot be blank", s.subject()))
		return false
	}
	target.SetString(text)
	return true
}

// isBlank accepts everything that \s matches in a JSON Schema pattern.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func (d *Decoder) fillCount(target reflect.Value, n *syntax.Node, s slot) bool {
	number, _ := n.Number()
	if !number.IsWhole() || number.Float() < 0 {
		d.Report(diag.Errorf(diag.InvalidValue, n.Span(), "%s must be a whole number from 0 up, not %s", s.subject(), diag.Quote(n.Text)))
		return false
	}
	target.SetInt(int64(min(number.Float(), math.MaxInt32))) // no message is that long
	return true
}

func (d *Decoder) fillList(origin *Origin, target reflect.Value, s slot) bool {
	n := origin.Node
	if len(n.Items) == 0 && s.key.NonEmpty {
		d.Report(diag.Errorf(diag.InvalidValue, n.Span(), "%s needs at least one item", s.subject()))
		return false
	}
	if len(n.Items) < 2 && s.key.Several && !n.Uncertain {
		if !origin.UncertainKey {
			d.Report(diag.Errorf(diag.InvalidValue, n.Span(), "%s needs at least two items", s.subject()))
		}
		return false
	}
	if s.key.lazy {
		origin.HasUncertainValue = !d.isJSON(n)
		return true
	}
	target.Set(reflect.MakeSlice(target.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		field := fieldAt(target.Index(i).Addr())
		decoded, _ := field.parts()
		decoded.UncertainKey = origin.UncertainKey && s.typ.Elem.Kind == KindRecord
		d.decode(field, slot{entry: syntax.Pair{Value: item}, typ: s.typ.Elem, key: s.key, isItem: true})
		origin.HasUncertainValue = origin.HasUncertainValue || decoded.Broken
	}
	return true
}

func (d *Decoder) fillSingle(origin *Origin, list any, s slot) bool {
	target := reflect.ValueOf(list).Elem()
	target.Set(reflect.MakeSlice(target.Type(), 1, 1))
	field := fieldAt(target.Index(0).Addr())
	item, _ := field.parts()
	item.UncertainKey = origin.UncertainKey
	d.decode(field, slot{entry: s.entry, typ: s.typ.Elem, key: s.key})
	return !item.Broken
}

func (d *Decoder) fillMap(target reflect.Value, n *syntax.Node, s slot) {
	entries := n.Entries()
	if !s.key.lazy {
		target.Set(reflect.MakeSlice(target.Type(), len(entries), len(entries)))
	}
	for i, entry := range entries {
		if entry.Key.Text == "" && s.key.NonEmpty {
			d.Report(diag.Errorf(diag.InvalidValue, entry.Key.Span(), "the name of a %s cannot be empty", s.typ.Elem.Noun))
		}
		if !s.key.lazy {
			d.decode(fieldAt(target.Index(i).Addr()), slot{entry: entry, typ: s.typ.Elem})
		}
	}
}

func fieldAt(pointer reflect.Value) anyField { return pointer.Interface().(anyField) }
