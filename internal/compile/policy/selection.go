package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// selection is the union of some reads of one value.
type selection struct {
	isWhole bool
	members map[string]*selection
}

func (s *selection) add(reads []Read) {
	for _, read := range reads {
		place := s
		for _, name := range read.Path {
			place = place.member(name)
		}
		place.isWhole = place.isWhole || read.IsWhole
	}
}

func (s *selection) member(name string) *selection {
	if s.members == nil {
		s.members = map[string]*selection{}
	}
	if s.members[name] == nil {
		s.members[name] = &selection{}
	}
	return s.members[name]
}

// present replaces a value that policies only test for existence. Like any value but a record, it has no attributes.
const present = types.True

// convert converts the selected parts of a value. It returns nil if one holds a number that Cedar cannot represent.
func (s *selection) convert(value jsonval.Value) types.Value {
	if s.isWhole {
		return toCedar(value)
	}
	object, isObject := value.(jsonval.Object)
	if !isObject {
		return present
	}
	members := types.RecordMap{}
	for name, selected := range s.members {
		if object[name] == nil {
			continue
		}
		converted := selected.convert(object[name])
		if converted == nil {
			return nil
		}
		members[types.String(name)] = converted
	}
	return types.NewRecord(members)
}

// unrepresentable returns only those members of an object that hold a number which Cedar cannot represent.
func unrepresentable(object jsonval.Object) jsonval.Object {
	found := jsonval.Object{}
	for name, member := range object {
		if inner, isObject := member.(jsonval.Object); isObject {
			if parts := unrepresentable(inner); len(parts) > 0 {
				found[name] = parts
			}
		} else if !CanRepresent(member) {
			found[name] = member
		}
	}
	return found
}

// usesAny reports whether one of reads uses a value in object.
func usesAny(reads []Read, object jsonval.Object) bool {
	return len(object) > 0 && slices.ContainsFunc(reads, func(read Read) bool {
		_, found := jsonval.Lookup(object, read.Path)
		return found && read.IsWhole
	})
}
