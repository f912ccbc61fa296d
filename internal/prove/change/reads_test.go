package change

import "testing"

func TestSpellingsAndUnreadValuesAreCompared(t *testing.T) {
	const args = "args: { a: { type: number, required: true }, b: { type: number, required: true }, o: { additional_properties: true, required: true } }"
	permit := func(test string) string {
		return `permit (principal, action == Action::"t", resource) when { ` + test + " };\n"
	}
	kept := permitAll + permit("resource.args.b == 1")
	for name, pair := range map[string][2]Release{
		"a is no longer converted":         {releaseOf(kept+permit("resource.args.a == 1"), args), releaseOf(kept, args)},
		"o.X is no longer a lookalike":     {releaseOf(kept+permit("resource.args.o has x"), args), releaseOf(kept, args)},
		"the bound has more digits":        {releaseOf("", "args: { a: { max: 0.1 } }"), releaseOf("", "args: { a: { max: 0.10000000000000001 } }")},
		"the listed value has more digits": {releaseOf("", "args: { a: { const: 0.1 } }"), releaseOf("", "args: { a: { const: 0.10000000000000001 } }")},
	} {
		if verdict := Verdict(Compare(pair[0], pair[1])); verdict == Same || verdict == Narrower {
			t.Errorf("%s, but the verdict is %s", name, verdict)
		}
	}
}
