package ide

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
)

func TestHover(t *testing.T) {
	for want, given := range map[string]fileTexts{
		"`write`: A call changes something":                                                      yaml(tool("effect: wr‸ite")),
		"`max_len`: a whole number\n\nThe most Unicode":                                          yaml(tool("args: { a: { max‸_len: 1,\nef")),
		"`a` is a string of 1 to 9 characters, or `null`. It is r":                               yaml(tool("args: { a: ‸{ min_len: 1, max_len: 9, nullable: true, required: true } }")),
		"- Each item is a value. It must be `1` or `\"x\"`.":                                     yaml(tool("args: { ‸a: { items: { enum: [1, x] } } }")),
		"``` [a](b)``<i> ``` is":                                                                 yaml(tool("args: { '‸[a](b)``<i>': {} }")),
		"`a` is **searched** for":                                                                yaml(tool("args: { a: { or_pattern: ‸a } }")),
		"when `n` is above `1` and `ok` is `true`. It also does whenever `n` or `ok` is missing": yaml(tool(someArgs + "approval: { ‸when: n > 1 && ok == true }")),
		"whenever `stage` is of another type":                                                    yaml(tool(someArgs + "approval: { when: stage == '‸won' }")),
		"In `task-context.json` it is `1`":                                                       withTask(tool("idempotency_key: '{task.tick‸et.id}'")),
		"no digest while it has errors":                                                          yaml("rel‸ease: r"),
		"These policies apply:\n\n- `x` forbids under a condition\n":                             yaml(tools("‸t: {}")).with(policyName, `permit (principal, action == Action::"u", resource); @id("x") forbid (principal, action, resource) when { true }; permit (principal, action, resource);`),
		"In `t`, `n` is an integer":                                                              inPolicy(all + "resource.args.‸n"),
		"The calls to `t` that were forwarded in the last 1h":                                    inPolicy(all + "context.counters.t_1‸h"),
		"from 0 to 23": inPolicy(all + "context.time.hour‸_utc"),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			if got, about := f.document.Hover(f.offset); !strings.Contains(got, want) || !about.Touches(f.offset) {
				t.Errorf("at %v: %s", about, got)
			}
		})
	}
}

func TestActions(t *testing.T) {
	const declared = "{ type: number, required: true }"
	for want, given := range map[string]fileTexts{
		"a: {} # c\n      big: " + declared + "\n    approval":                                              yaml(tool("args:\n  a: {} # c\napproval: { when: ‸big > 1 }")),
		"{ a: {}, big: " + declared + ", }":                                                                 yaml(tool("args: { a: {}, }\napproval: { when: ‸big > 1 }")),
		"{big}'\n    args:\n      big: { type: string, required: true }":                                    yaml(tool("effect: write\nidempotency_key: '{big‸}'\n# c")),
		"p: { type: object, properties: { x: { required: true, properties: { big: " + declared + " } } } }": yaml(tool("args: { p: { type: object } }\napproval: { when: ‸p.x.big > 1 }")),
		`"args": { "big": { "type": "string", "required": true } }`:                                         json(`{"tools": {"t": {"args": {}, "approval": {"show": ["‸big"]}}}}`),
		"// Every call is refused until a policy in this file allows it.\n":                                 yaml("release: r\npolicy: ‸absent.cedar\n"),
		"enum: [open, \"a:b\", 2]":                                                                          yaml(tool("args:\n  a:\n    enum: ‸open, a:b,2")),
		"x\n\n      big: ":                                                                                  yaml(tool("args:\n  a:\n    const: |+\n      x") + "\n\n    approval: { when: ‸big > 1 }"),
		"1 == 1":                                                                                            inPolicy(all + "1 ‸= 1 };"),
		"":                                                                                                  yaml(tools("u: { args: &x {} }\nt: { args: *x, approval: { when: ‸big > 1 } }")),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			got := ""
			for _, action := range f.document.Actions(f.whole()) {
				if action.Diagnostic.Span.Touches(f.offset) {
					got += apply(action.Edit.File.Text, action.Edit.Edits...)
				}
			}
			if !f.has(got, want) || (got == "") != (want == "") {
				t.Error(got)
			}
		})
	}
}

func TestTokens(t *testing.T) {
	names := map[Kind]string{KindArgument: "arg", KindVariable: "var", KindMember: "member", KindFunction: "fn", KindKeyword: "key", KindOperator: "op",
		KindType: "type", KindString: "str", KindNumber: "num", KindComment: "comment", KindAnnotation: "at", KindRegexp: "re"}
	for want, given := range map[string]fileTexts{
		`key:^ re:T- type:\\d fn:{4,} num:\\.`:                                                                   yaml(tool(`args: { a: { pattern: "‸^T-\\d{4,}\\." } }`)),
		`op:{ fn:sha256 op:( arg:a.b op:) op:} op:{ var:task.x`:                                                  yaml(tool("idempotency_key: 'é{sha256(a.b)}:{task.x‸")),
		`arg:a op:>= num:1 op:|| arg:b op:== str:''x''`:                                                          yaml(tool("approval: { when: 'a >= 1 || b == ''x''‸' }")),
		`at:@ at:id str:"x" comment://c key:when var:resource member:args arg:a fn:contains type:Action str:"t"`: inPolicy("@id(\"x\") //c\nwhen resource.args.a.contains(Action::\"t\")‸"),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			var got []string
			for _, token := range f.document.Tokens(f.whole()) {
				got = append(got, names[token.Kind]+":"+token.Span.In(f.document.File().Text))
			}
			if strings.Join(got, " ") != want {
				t.Error(got)
			}
		})
	}
}

func outline(symbols []Symbol) (text string) {
	for _, symbol := range symbols {
		text += fmt.Sprintf("%s(%s)[%s]", symbol.Name, symbol.Detail, outline(symbol.Children))
	}
	return text
}

func TestOutline(t *testing.T) {
	f := load(yaml(tools("t:\n  args: {\n    p: { properties: { a: {} } }\n  }\n  ef‸\n  approval: {}\n' ':\n  args: { n: { type: integer } }\n  approval:\n    when: n > 1")), "\n")
	if got := outline(f.document.Symbols()); got != `r(v)[t(read)[p(object, optional)[a()[]]]" "()[n()[]]]` {
		t.Error(got)
	}
	var folds, hints []string
	file := f.document.File()
	for _, span := range f.document.Folds() {
		folds = append(folds, fmt.Sprint(file.LineOf(span.Start)+1, "-", file.LineOf(span.End)+1))
	}
	for _, hint := range f.document.Hints(f.whole()) {
		hints = append(hints, file.Text[hint.Offset-4:hint.Offset]+" "+hint.Label)
	}
	if got := fmt.Sprint(folds, hints); got != "[4-14 5-10 6-7 11-14 13-14] [: {} every call { n: optional]" {
		t.Error(got)
	}
	if found := FindTools(f.Workspace, "T"); len(found) != 1 || found[0].Span.In(file.Text) != "t" {
		t.Error(found)
	}
	if got := outline(load(inPolicy(`@id("x") forbid (‸; permit`), "\n").document.Symbols()); got != "x(forbid)[]" {
		t.Error(got)
	}
}

func TestEveryKindOfStringHasItsLanguage(t *testing.T) {
	languages := load(yaml("‸"), "\n").document.(*gateManifest).languages
	var held []string
	for _, record := range manifest.Format.Records {
		for _, key := range record.Keys {
			if _, has := languages[key.Holds]; has != (key.Holds != "") {
				t.Errorf("%s holds %q", key.Name, key.Holds)
			}
			held = append(held, key.Holds)
		}
	}
	for holds := range languages {
		if !slices.Contains(held, holds) {
			t.Errorf("no key holds %q", holds)
		}
	}
}
