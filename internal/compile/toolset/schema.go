package toolset

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Schema is a part of a tool's JSON Schema, with its local `$ref` followed and its `allOf` merged in.
type Schema struct {
	Keywords jsonval.Object
	// IsOpaque is true if it has a `$ref` that cannot be followed, or that leads back to where it came from.
	IsOpaque bool
	// IsForbidden is true for the schema `false`.
	IsForbidden bool

	root jsonval.Value
	// followed are the references on the way here.
	followed []string
}

// References can double a schema at each step.
const maxMerged = 100

// At is a schema that stands inside s.
func (s Schema) At(value jsonval.Value) Schema {
	inner := Schema{Keywords: jsonval.Object{}, IsForbidden: value == false, root: s.root, followed: slices.Clip(s.followed)}
	pending := jsonval.Array{value}
	for i := 0; i < len(pending) && i < maxMerged; i++ {
		part := objectOf(pending[i])
		inner.merge(part)
		all, _ := part["allOf"].(jsonval.Array)
		pending = append(pending, all...)
		if reference, has := part["$ref"].(string); has {
			target, found := s.target(reference)
			inner.IsOpaque = inner.IsOpaque || !found || slices.Contains(s.followed, reference)
			if !inner.IsOpaque {
				pending = append(pending, target)
				inner.followed = append(inner.followed, reference)
			} else if typ, has := objectOf(target)["type"]; has {
				inner.merge(jsonval.Object{"type": typ})
			}
		}
	}
	inner.IsOpaque = inner.IsOpaque || len(pending) > maxMerged
	return inner
}

// merge joins the keywords that can name members. Of any other it keeps the one that it has, and so may take more than both parts do.
func (s Schema) merge(part jsonval.Object) {
	for keyword, value := range part {
		own, has := s.Keywords[keyword]
		switch {
		case keyword == "$ref" || keyword == "allOf":
		case !has:
			s.Keywords[keyword] = value
		case keyword == "required":
			s.Keywords[keyword] = slices.Concat(listOf(own), listOf(value))
		case keyword == "properties":
			s.Keywords[keyword] = mergedMembers(objectOf(own), objectOf(value))
		case keyword == "items" && objectOf(own) != nil:
			s.Keywords[keyword] = both(own, value)
		case keyword == "anyOf" || keyword == "oneOf":
			var branches jsonval.Array
			for _, branch := range listOf(own) {
				branches = append(branches, both(branch, jsonval.Object{keyword: value}))
			}
			s.Keywords[keyword] = branches
		}
	}
}

func both(a, b jsonval.Value) jsonval.Value {
	if a == false || b == false {
		return false
	}
	return jsonval.Object{"allOf": jsonval.Array{a, b}}
}

func mergedMembers(own, others jsonval.Object) jsonval.Object {
	members := jsonval.Object{}
	maps.Copy(members, others)
	for name, schema := range own {
		members[name] = schema
		if other, has := others[name]; has {
			members[name] = both(schema, other)
		}
	}
	return members
}

func listOf(value jsonval.Value) jsonval.Array {
	list, _ := value.(jsonval.Array)
	return list
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

func (s Schema) target(reference string) (value jsonval.Value, found bool) {
	unescaped, err := url.PathUnescape(reference)
	names := strings.Split(unescaped, "/")
	if err != nil || names[0] != "#" {
		return nil, false
	}
	value = s.root
	for _, name := range names[1:] {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(listOf(value)) {
			value = listOf(value)[i]
			continue
		}
		value, found = objectOf(value)[pointerUnescapes.Replace(name)]
		if !found {
			return nil, false
		}
	}
	return value, true
}

// Branches are the alternatives of a union, each merged with the keywords around it. Any other schema has one branch, itself.
func (s Schema) Branches() (branches []Schema) {
	pending := []Schema{s}
	for len(pending) > 0 {
		first := pending[0]
		parts := first.split()
		pending = slices.Concat(parts, pending[1:])
		if parts == nil {
			branches = append(branches, first)
		}
		if len(branches)+len(pending) > maxMerged || len(first.followed) > maxMerged {
			return append(branches, Schema{IsOpaque: true})
		}
	}
	return branches
}

func (s Schema) split() (parts []Schema) {
	for _, keyword := range []string{"anyOf", "oneOf", "type"} {
		around := maps.Clone(s.Keywords)
		delete(around, keyword)
		// Listed values show their own types, so a list of types adds nothing to them.
		if types := listOf(s.Keywords["type"]); keyword == "type" && (s.Keywords["enum"] != nil || s.Keywords["const"] != nil) &&
			len(slices.DeleteFunc(slices.Clone(types), func(name jsonval.Value) bool { return textOf(name) == string(rule.Null) })) > 1 {
			return nil
		}
		for _, each := range listOf(s.Keywords[keyword]) {
			if keyword == "type" {
				each = jsonval.Object{"type": textOf(each)}
			}
			part := s.At(each)
			part.merge(around)
			parts = append(parts, part)
		}
		if parts != nil {
			return parts
		}
	}
	return nil
}

var typeOfKeyword = []struct {
	typ      rule.Type
	keywords []string
}{
	{rule.Object, []string{"properties", "additionalProperties", "required"}}, {rule.Array, []string{"items", "minItems", "maxItems"}},
	{rule.String, []string{"pattern", "minLength", "maxLength"}}, {rule.Number, []string{"minimum", "maximum"}}, {rule.Integer, nil}, {rule.Boolean, nil}, {rule.Null, nil},
}

// Type is a branch's as it is written, or Any.
func (s Schema) Type() rule.Type {
	for _, each := range typeOfKeyword {
		if s.Keywords["type"] == string(each.typ) {
			return each.typ
		}
	}
	return rule.Any
}

// ImpliedType is Type, or else what the branch's keywords are for.
func (s Schema) ImpliedType() rule.Type {
	for _, each := range typeOfKeyword {
		if s.Type() == rule.Any && slices.ContainsFunc(each.keywords, func(keyword string) bool { return s.Keywords[keyword] != nil }) {
			return each.typ
		}
	}
	return s.Type()
}

// Required are the members that a value must have.
func (s Schema) Required() (names []string) {
	for _, name := range listOf(s.Keywords["required"]) {
		if text, isText := name.(string); isText {
			names = append(names, text)
		}
	}
	return names
}

// Members names those that are required, and then the others.
func (s Schema) Members() (names []string) {
	seen := map[string]bool{}
	for _, name := range slices.Concat(s.Required(), slices.Sorted(maps.Keys(objectOf(s.Keywords["properties"])))) {
		if !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Member is the schema of one member.
func (s Schema) Member(name string) Schema { return s.At(objectOf(s.Keywords["properties"])[name]) }

// TakesOthers reports whether the schema says that an object may have unlisted members.
func (s Schema) TakesOthers() bool {
	others := s.Keywords["additionalProperties"]
	return s.IsOpaque || others != nil && others != false || s.Keywords["patternProperties"] != nil || others == nil && s.hasConditionalMembers()
}

func (s Schema) hasConditionalMembers() bool {
	return slices.ContainsFunc([]string{"then", "else", "dependentSchemas"}, func(keyword string) bool { return s.Keywords[keyword] != nil })
}

// IsOnlyNull reports whether a branch takes null and nothing else.
func (s Schema) IsOnlyNull() bool {
	only, hasConst := s.Keywords["const"]
	return s.Type() == rule.Null || hasConst && only == nil || jsonval.Equal(s.Keywords["enum"], jsonval.Array{nil})
}

// Others is the schema of the unlisted members. With `patternProperties` it takes anything, since names then decide.
func (s Schema) Others() Schema {
	if s.Keywords["patternProperties"] != nil {
		return s.At(true)
	}
	return s.At(s.Keywords["additionalProperties"])
}
