package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Shown gives those of a call's arguments that `show` names.
func (t *Tool) Shown(arguments jsonval.Value) jsonval.Object {
	if t.Approval == nil {
		return jsonval.Object{}
	}
	return membersNamed(arguments, t.Approval.Show)
}

// Recorded gives those of a call's arguments that `record` names.
func (t *Tool) Recorded(arguments jsonval.Value) jsonval.Object {
	return membersNamed(arguments, t.Record)
}

func membersNamed(arguments jsonval.Value, names []*syntax.Node) jsonval.Object {
	all, _ := arguments.(jsonval.Object)
	named := jsonval.Object{}
	for _, name := range names {
		if value, isPresent := all[name.Text]; isPresent {
			named[name.Text] = value
		}
	}
	return named
}
