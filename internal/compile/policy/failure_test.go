package policy

import (
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestAFailureNamesItsExpression(t *testing.T) {
	arguments, _ := jsonval.Parse(`{"s": "secret", "x": 0.5, "none": null, "fine": 0.00001}`)
	for condition, want := range map[string]string{
		"true && resource.args.none > 1":                   "`resource.args.none` is missing or null; test it first with `has`",
		"false || resource.args.x\n  > 1":                  "`resource.args.x > 1` fails when it is given a decimal and a whole number",
		"resource.args.s.lessThan(1)":                      "`resource.args.s.lessThan(1)` fails when it is given a string and a whole number",
		"[1].contains(context.task.id)":                    "`context.task.id` is missing or null; test it first with `has`",
		"if false then context.a else resource.args.s.b":   "`resource.args.s.b` looks for an attribute of something that is not a record",
		"resource.args.s && context.a":                     "`resource.args.s` is a string, and not true or false",
		"true } unless { ip(resource.args.s).isLoopback()": "`ip(resource.args.s)` fails when it is given a string",
		"false && resource.args.fine == 1":                 whyUnconverted(nil),
	} {
		set := Compile(source.New("p", "permit (principal, action, resource) when { "+condition+" };"))
		said := set.For("r", nil).Decide(Request{Tool: "t", Arguments: arguments.(jsonval.Object)})
		if got := said.WhyFailed(said.Policies[0]); got != want {
			t.Errorf("%s: %s", condition, got)
		}
	}
}
