package change

import (
	"fmt"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
)

// constrained is a rule in YAML, and one more constraint or nil.
type constrained struct {
	written string
	extra   rule.Constraint
}

func (c constrained) asArgument() Release {
	r := releaseOf("", "args: { a: "+c.written+" }")
	if c.extra != nil {
		toolgen.Constrain(r.Manifest, c.extra)
	}
	return r
}

func (c constrained) asResource() Release {
	r := documentOf(fmt.Sprintf(inTop, "resources: ["+c.written+"]"))
	if uri := r.Manifest.Resources[0]; c.extra != nil {
		uri.Constraints = append(uri.Constraints, c.extra)
	}
	return r
}

func TestConstraintsOfEachKind(t *testing.T) {
	const integer, text = "{ type: integer }", "{ type: string }"
	of := func(step float64) rule.Constraint { return toolgen.MultipleOf{Step: step} }
	lacks := func(text string) rule.Constraint { return toolgen.Lacks{Text: text} }
	in := func(folder string) rule.Constraint { return toolgen.InHome{Folder: folder} }
	for name, c := range map[string]struct {
		before, after          constrained
		ofArgument, ofResource Direction
	}{
		"inexact, unchanged":         {constrained{integer, of(7)}, constrained{integer, of(7)}, Same, ""},
		"inexact, changed":           {constrained{integer, of(7)}, constrained{integer, of(11)}, Unknown, ""},
		"inexact, added":             {constrained{integer, nil}, constrained{integer, of(7)}, Narrower, ""},
		"inexact, gone":              {constrained{integer, of(7)}, constrained{integer, nil}, Wider, ""},
		"inexact, gone unseen":       {constrained{integer, of(1)}, constrained{integer, nil}, Unknown, ""},
		"inexact, hides a witness":   {constrained{"{ max: 1 }", of(700)}, constrained{"{ max: 1000 }", of(700)}, Unknown, ""},
		"inexact, beside a change":   {constrained{"{ max: 14 }", of(7)}, constrained{"{ max: 7 }", of(7)}, Narrower, ""},
		"avoided, wider":             {constrained{text, lacks("x")}, constrained{text, lacks("xy")}, Wider, Wider},
		"avoided, narrower":          {constrained{text, lacks("xy")}, constrained{text, lacks("x")}, Narrower, Narrower},
		"avoided, said another way":  {constrained{text, lacks("x")}, constrained{"{ pattern: '[^x]*' }", nil}, Same, Same},
		"task, wider":                {constrained{text, in("/a/b")}, constrained{text, in("/a")}, Wider, Wider},
		"task, narrower":             {constrained{text, in("/a")}, constrained{text, in("/a/b")}, Narrower, Narrower},
		"task, moved":                {constrained{text, in("/a")}, constrained{text, in("/b")}, Mixed, Mixed},
		"task, no example will pass": {constrained{"{ pattern: '/x/.' }", in("/")}, constrained{"{ pattern: '/x/.+' }", in("/")}, Unknown, Unknown},
	} {
		if changes := Compare(c.before.asArgument(), c.after.asArgument()); Verdict(changes) != c.ofArgument {
			t.Errorf("%s, in an argument: want %s, got %+v", name, c.ofArgument, changes)
		}
		if c.ofResource == "" {
			continue
		}
		if changes := Compare(c.before.asResource(), c.after.asResource()); Verdict(changes) != c.ofResource {
			t.Errorf("%s, in a resource: want %s, got %+v", name, c.ofResource, changes)
		}
	}
}
