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

// present stands for a value of which policies only ask whether it is there. Like any value but a record, it has no attributes.
const present = types.True

// convert gives the selected parts of a value. It gives nil if one of them holds a number that Cedar cannot.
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

// oddParts is an object with only the members that hold a number which Cedar cannot.
func oddParts(object jsonval.Object) jsonval.Object {
	odd := jsonval.Object{}
	for name, member := range object {
		if inner, isObject := member.(jsonval.Object); isObject {
			if parts := oddParts(inner); len(parts) > 0 {
				odd[name] = parts
			}
		} else if !CanRepresent(member) {
			odd[name] = member
		}
	}
	return odd
}

// usesAny reports whether one of reads uses a value in object.
func usesAny(reads []Read, object jsonval.Object) bool {
	return len(object) > 0 && slices.ContainsFunc(reads, func(read Read) bool {
		_, found := jsonval.Lookup(object, read.Path)
		return found && read.IsWhole
	})
}
