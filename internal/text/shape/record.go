package shape

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (d *Decoder) fillRecord(origin *Origin, target reflect.Value, t *Type) {
	var unknown []syntax.Pair
	for _, entry := range origin.Node.Entries() {
		if key := t.Key(entry.Key.Text); key != nil {
			d.fillKey(target, key, entry, false)
		} else if !entry.Duplicate {
			unknown = append(unknown, entry)
		}
	}
	origin.HasUnknownKey = len(unknown) > 0 || origin.Node.Uncertain
	for _, entry := range unknown {
		d.guessKey(target, t, entry)
	}
	for _, key := range t.Keys {
		if key.Required && key.in(target).IsNil() && !origin.Node.Uncertain {
			d.missingKey(origin, key)
		}
		if member := key.in(target); !member.IsNil() {
			written, _ := fieldAt(member).parts()
			origin.HasUncertainValue = origin.HasUncertainValue || written.Broken || written.UncertainKey || key.Type.Kind == KindList && written.HasUncertainValue
		}
	}
}

func (k *Key) in(record reflect.Value) reflect.Value { return record.Field(k.field.Index[0]) }

// fillKey decodes every entry for a key, so that its errors are found, and keeps the first.
func (d *Decoder) fillKey(record reflect.Value, key *Key, entry syntax.Pair, guessed bool) {
	member, fresh := key.in(record), reflect.New(key.field.Type.Elem())
	if member.IsNil() {
		member.Set(fresh)
	} else {
		first, _ := fieldAt(member).parts()
		first.UncertainKey = true
	}
	origin, _ := fieldAt(fresh).parts()
	origin.UncertainKey = guessed
	d.decode(fieldAt(fresh), slot{entry: entry, typ: key.Type, key: key})
}

// guessKey reports an unknown key, and decodes its value under the key that was probably meant, to avoid follow-up errors.
func (d *Decoder) guessKey(record reflect.Value, t *Type, entry syntax.Pair) {
	unknown := diag.Errorf(diag.UnknownKey, entry.Key.Span(), "%s has no key %s", withArticle(t.Noun), diag.Quote(entry.Key.Text))
	meant := t.keysLike(entry.Key.Text)
	free := slices.DeleteFunc(slices.Clone(meant), func(name string) bool { return !t.Key(name).in(record).IsNil() })
	switch {
	case len(free) > 0:
		unknown = unknown.WithGuesses(free...)
	case len(meant) > 0:
		unknown.Message += ", and " + diag.Quote(meant[0]) + " is already there"
	default:
		unknown.Message += d.Format.misplacedKeyHint(entry) + "; its keys are " + diag.List(t.KeyNames(), "and")
	}
	isClear := len(free) == 1 && t.Key(free[0]).isClearlyMeantBy(entry.Key.Text)
	if implier, can := record.Interface().(EntryImplier); can && isClear {
		if lacking := implier.ImpliedEntry(entry.Key.Text); lacking != "" {
			unknown.Message, isClear = unknown.Message+" It means that only beside `"+lacking+"`", false
		}
	}
	for _, name := range free {
		if edits, isSafe := t.Key(name).renameTo(record, entry); edits != nil {
			unknown, isClear = unknown.WithFix("change to "+diag.Quote(name), edits...), isClear && isSafe
		}
	}
	unknown = unknown.SafeIf(isClear)
	if d.Format.IsLenient {
		unknown.Severity, free = diag.Warning, nil
	}
	for _, name := range free {
		d.fillKey(record, t.Key(name), entry, true)
	}
	d.Report(unknown)
}

// renameTo returns the edits that change an entry's key to k, and fix its value if that has the wrong type.
// It returns nil if the change would only cause another error.
func (k *Key) renameTo(record reflect.Value, entry syntax.Pair) (edits []diag.Edit, isSafe bool) {
	s, n := slot{entry: entry, typ: k.Type, key: k}, entry.Value.Resolve()
	if s.isSingleItem(n) {
		s.typ = s.typ.Elem
	}
	switch {
	case !k.canAddTo(record), k.Several && !holdsSeveralMappings(n):
		return nil, false
	case s.fits(n), s.isSwitch(n), n.Kind == syntax.Broken, n.Kind == syntax.Null && k.Nullable:
		return entry.Key.ReplaceText(k.Name), true
	}
	if fixes := s.wrongType(n).Fixes; fixes != nil {
		return append(entry.Key.ReplaceText(k.Name), fixes[0].Edits...), fixes[0].IsSafe
	}
	return nil, false
}

func holdsSeveralMappings(n *syntax.Node) bool {
	return len(n.Items) > 1 && !slices.ContainsFunc(n.Items, func(item *syntax.Node) bool { return item.Resolve().Kind != syntax.Map })
}

func (k *Key) isClearlyMeantBy(written string) bool {
	return isSpelling(written, k.Name, k.Also) || spell.IsTypo(written, k.Name)
}

// HasKeyLike reports whether a name is clearly a misspelling or synonym of one of a record's keys.
func (t *Type) HasKeyLike(written string) bool {
	return slices.ContainsFunc(t.Keys, func(key *Key) bool { return key.isClearlyMeantBy(written) })
}

func (t *Type) keysLike(written string) []string {
	for _, key := range t.Keys {
		if isSpelling(written, key.Name, key.Also) {
			return []string{key.Name}
		}
	}
	return spell.Nearest(written, t.KeyNames())
}

var wordJoiners = strings.NewReplacer("_", "", "-", "", " ", "")

// isSpelling reports whether written is name or one of others, whatever its case and however its words are joined.
func isSpelling(written, name string, others []string) bool {
	bare := wordJoiners.Replace(written)
	matches := func(spelling string) bool { return strings.EqualFold(bare, wordJoiners.Replace(spelling)) }
	return matches(name) || slices.ContainsFunc(others, matches)
}

// misplacedKeyHint explains a key that is wrongly indented, or has no colon between it and its value.
func (f *Format) misplacedKeyHint(entry syntax.Pair) string {
	for _, record := range f.Records {
		if record.Key(entry.Key.Text) != nil {
			return " (it belongs in " + withArticle(record.Noun) + ")"
		}
	}
	if entry.Key.Style == syntax.Plain && entry.Value.IsEmpty() && entry.Value.Span().Start == entry.Key.Span().End {
		return " (a key needs a colon and a space after it, and text with a comma in it needs quotes)"
	}
	return ""
}

func (d *Decoder) missingKey(record *Origin, key *Key) {
	if d.File == nil {
		return // an editor is only asking what could be added
	}
	span := d.File.Line(0)
	if record.Entry.Key != nil {
		span = record.Entry.Key.Span()
	} else if record.isItem {
		span = record.Entry.Value.Span()
		span.End = min(span.End, d.File.Line(d.File.LineOf(span.Start)).End)
	}
	d.report(reportKey{code: diag.MissingKey, node: record.Node, detail: key.Name},
		diag.Errorf(diag.MissingKey, span, "the %s needs the key %s%s", key.owner.Noun, diag.Quote(key.Name), key.exampleClause()))
}

func (k *Key) exampleClause() string {
	if k == nil || k.Example == "" {
		return ""
	}
	if k.owner.format.isTOML {
		return ", as in `" + k.Name + " = " + k.Example + "`"
	}
	return ", as in `" + k.Name + ": " + k.Example + "`"
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}
