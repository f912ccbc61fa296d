package manifest

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file has what the types path, url, email and command share. Each is a Keyword with a StringType.
// A rule of such a type is a rule.String with one more constraint.

// They are checked after all other keywords, so that a path is looked up on the disk only if nothing else refuses it.
const stringTypeOrder = 100

// JSONType is the type that a value of this type has in JSON.
func (name TypeName) JSONType() rule.Type {
	if stringTypeNamed(name) != nil {
		return rule.String
	}
	return rule.Type(name)
}

func stringTypeNamed(name TypeName) *Keyword {
	for _, k := range keywords {
		if k.StringType != "" && k.StringType == name {
			return k
		}
	}
	return nil
}

// stringType is the one that `type` names or, without `type`, the one with the most keys in the rule. It may be nil.
func (spec *RuleSpec) stringType() (found *Keyword) {
	if spec.Type != nil {
		return stringTypeNamed(spec.Type.Value)
	}
	most := 0
	for _, k := range keywords {
		count := 0
		for _, field := range k.fields {
			if k.StringType != "" && spec.origin(field) != nil {
				count++
			}
		}
		if count > most {
			found, most = k, count
		}
	}
	return found
}

// strayKeys are the names of the written keys that belong only to string types other than the rule's own.
func (spec *RuleSpec) strayKeys() (stray []string) {
	own := spec.stringType()
	for _, k := range keywords {
		for i, key := range k.Keys {
			isOwn := own != nil && slices.Contains(own.Keys, key)
			if k.StringType != "" && !isOwn && spec.origin(k.fields[i]) != nil && !slices.Contains(stray, key) {
				stray = append(stray, key)
			}
		}
	}
	return stray
}

// fitsStringType is for completion, which offers a type's keys only once `type`, or one of those keys, is written.
func (spec *RuleSpec) fitsStringType() bool {
	isWritten := func(field int) bool { return spec.origin(field) != nil && spec.origin(field).Entry.Key != nil }
	own := spec.stringType()
	return spec.strayKeys() == nil && (own == nil || spec.Type != nil || slices.ContainsFunc(own.fields, isWritten))
}

// checkStringType reports the keys of another type or, if there are none, a key that the rule's own type needs.
func (c compiler) checkStringType(field *shape.Field[RuleSpec]) {
	spec := &field.Value
	own, stray := spec.stringType(), spec.strayKeys()
	if spec.Type.Uncertain() {
		return
	}
	for _, key := range stray {
		if origin := spec.origin(keyIndex(key)); !origin.UncertainKey {
			c.Report(strayKeyError(spec, key, origin))
		}
	}
	if own == nil || own.needs == "" || stray != nil || field.HasUnknownKey || field.Node.Uncertain || spec.origin(keyIndex(own.needs)) != nil {
		return
	}
	isCertain := func(index int) bool { return spec.origin(index) != nil && !spec.origin(index).UncertainKey }
	if spec.Type == nil && !slices.ContainsFunc(own.fields, isCertain) {
		return
	}
	at := field.Entry.Value.Span()
	if field.Entry.Key != nil {
		at = field.Entry.Key.Span()
	} else if spec.Type != nil {
		at = spec.Type.Entry.Value.Span()
	}
	c.ReportOnce(field.Node, diag.Errorf(diag.MissingKey, at, "a rule with `type: %s` needs the key `%s`, as in `%s: %s`",
		own.StringType, own.needs, own.needs, ruleSpecType.Key(own.needs).Example))
}

func strayKeyError(spec *RuleSpec, key string, origin *shape.Origin) diag.Diagnostic {
	var owners []string
	for _, k := range keywords {
		if k.StringType != "" && slices.Contains(k.Keys, key) {
			owners = append(owners, "`type: "+string(k.StringType)+"`")
		}
	}
	d := diag.Errorf(diag.RuleMismatch, origin.Entry.Key.Span(), "`%s` is for %s, but ", key, diag.List(owners, "and"))
	if spec.Type == nil {
		d.Message += "other keys make this a rule with `type: " + string(spec.stringType().StringType) + "`"
		return d
	}
	d.Message += "this rule has `type: " + string(spec.Type.Value) + "`"
	untyped := *spec
	untyped.Type = nil
	if meant := string(untyped.stringType().StringType); spec.Type.Value == TypeName(rule.String) && untyped.strayKeys() == nil {
		d = d.WithFix("change to `type: "+meant+"`", spec.Type.Node.ReplaceText(meant)...)
	}
	return d.WithRelated(spec.Type.Entry.Key.Span(), "the type is set here")
}

// StringTypeOf is a rule's `type` if that is path, url, email or command, and otherwise "".
func StringTypeOf(r *rule.Rule) TypeName {
	for _, constraint := range r.Constraints {
		if named, isType := constraint.(interface{ stringType() TypeName }); isType {
			return named.stringType()
		}
	}
	return ""
}

// parseEntries reports each entry of a list that does not parse, and leaves it out.
func parseEntries[T any](c compiler, list *shape.Field[shape.List[string]], parse func(string) (T, *typed.EntryError)) (parsed []T) {
	for _, entry := range list.Get() {
		if entry.Broken {
			continue
		}
		if len(entry.Value) > MaxEmbedded {
			c.Report(diag.Errorf(diag.TooLarge, entry.Node.Span(), "this entry is longer than %d KiB", MaxEmbedded>>10))
			continue
		}
		value, err := parse(entry.Value)
		if err == nil {
			parsed = append(parsed, value)
			continue
		}
		d := diag.Errorf(diag.InvalidValue, entry.Node.TextSpan(), "the entry %s %s", diag.Quote(entry.Value), err.Why)
		if err.Fix != "" {
			d = d.WithFix("change to "+diag.Quote(err.Fix), entry.Node.ReplaceText(err.Fix)...)
		}
		c.Report(d)
	}
	return parsed
}

// failureOf takes what a check of package typed says.
func failureOf(why string) rule.Failure {
	if why == "" {
		return rule.Failure{}
	}
	return rule.Invalid("it " + why)
}

func modelOf(language typed.Language, examples []string) rule.Model {
	model := rule.Model{Match: []rule.Language{{Text: language.Match}}}
	if language.Avoid != "" {
		model.Avoid = []rule.Language{{Text: language.Avoid, IsSearch: true}}
	}
	for _, example := range examples {
		model.Examples = append(model.Examples, example)
	}
	return model
}

func typeEntry(name TypeName) []rule.Entry { return []rule.Entry{{Key: "type", Value: string(name)}} }

// withList adds a key's entry, unless its list is empty.
func withList[T fmt.Stringer](entries []rule.Entry, key string, items []T) []rule.Entry {
	if len(items) == 0 {
		return entries
	}
	texts := make(jsonval.Array, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return append(entries, rule.Entry{Key: key, Value: texts})
}

// alternatives is "a, b or c" in Markdown.
func alternatives[T fmt.Stringer](items []T, code func(string) string) string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = code(item.String())
	}
	return diag.List(shown, "or")
}
