package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	captureName   = ".cloakpipe/captures/a.jsonl"
	captureHeader = `{"capture":1,"server":"s"}` + "\n" + `{"task":{"taskId":"t","home":"."}}` + "\n"
	capableClient = `{"workspace": {"codeLens": {"refreshSupport": true}}, "textDocument": {"hover": {"contentFormat": ["markdown"]},
		"codeAction": {"isPreferredSupport": true, "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}}}`
	manifestTop = "release: r\nversion: v\n"
	payAndFind  = manifestTop + "tools:\n  pay:\n    args:\n      n: { type: integer, max: 100 }\n      to: { enum: [a] }\n  find: {}\n"
)

func callsTo(tool string, arguments ...string) (lines string) {
	for _, each := range arguments {
		lines += fmt.Sprintf(`{"call":1,"time":"2026-01-01T00:00:00Z","name":%q,"arguments":%s}`+"\n", tool, each)
	}
	return lines
}

func startWithCalls(t *testing.T, text, calls string) *editor {
	e := start(t, capableClient, map[string]string{manifestName: text, captureName: captureHeader + calls})
	e.open(manifestName, text)
	return e
}

// placeOf is where some text first stands, in a file of ASCII.
func placeOf(text, part string) object {
	before, _, _ := strings.Cut(text, part)
	return object{"line": strings.Count(before, "\n"), "character": len(before) - strings.LastIndex(before, "\n") - 1}
}

func (e *editor) hoverAt(name string, at object) string {
	var hover struct{ Contents struct{ Value string } }
	if err := json.Unmarshal(e.call("textDocument/hover", with(e.document(name), "position", at)).Result, &hover); err != nil {
		e.Fatal(err)
	}
	return hover.Contents.Value
}

type offeredAction struct {
	Title, Kind string
	IsPreferred bool
	Edit        struct {
		Changes map[string][]struct {
			Range   wireRange
			NewText string
		}
	}
}

func (e *editor) offeredAt(name string, at, context object) (actions []offeredAction) {
	params := with(with(e.document(name), "range", object{"start": at, "end": at}), "context", with(context, "diagnostics", []object{}))
	if err := json.Unmarshal(e.call("textDocument/codeAction", params).Result, &actions); err != nil {
		e.Fatal(err)
	}
	return actions
}

func (e *editor) wideningsAt(name string, at object) []offeredAction {
	return slices.DeleteFunc(e.offeredAt(name, at, object{"only": []string{"quickfix"}}), func(a offeredAction) bool {
		return !strings.HasPrefix(a.Title, "Widen") && !strings.HasPrefix(a.Title, "Let calls")
	})
}

func (a offeredAction) appliedTo(uri, text string) string {
	lines := strings.SplitAfter(text, "\n")
	offset := func(line, character int) int { return len(strings.Join(lines[:line], "")) + character }
	for _, edit := range slices.Backward(a.Edit.Changes[uri]) {
		text = text[:offset(edit.Range.Start.Line, edit.Range.Start.Character)] + edit.NewText + text[offset(edit.Range.End.Line, edit.Range.End.Character):]
	}
	return text
}

// awaitLenses is hasLenses for a change that the server must find by itself.
func (e *editor) awaitLenses(change func(), want string) {
	e.Helper()
	e.unread = nil
	change()
	e.await(func(m message) bool { return m.Method == "workspace/codeLens/refresh" })
	e.hasLenses(manifestName, want)
}

func TestTheLensCountsCapturedCallsThroughEditsAndNewCaptures(t *testing.T) {
	const none = "7 no captured calls;"
	calls := captureHeader + callsTo("pay", `{"n":5}`, `{"n":500}`)
	e := start(t, capableClient, map[string]string{manifestName: payAndFind})
	e.open(manifestName, payAndFind)
	e.hasLenses(manifestName, "")
	e.awaitLenses(func() { e.write(captureName, calls) }, "3 1 of 2 captured calls pass;"+none)

	e.edit(manifestName, 2, 5, 31, 32, "5")
	e.hasLenses(manifestName, "3 2 of 2 captured calls pass;"+none)
	e.edit(manifestName, 3, 5, 31, 32, "oops")
	e.hasLenses(manifestName, "3 2 of 2 captured calls pass;"+none)
	e.open(manifestName, strings.Replace(payAndFind, "  find", "    approval: {}\n  find", 1))
	e.hasLenses(manifestName, "3 1 of 2 captured calls pass, 1 only with approval;8 no captured calls;")
	e.open(manifestName, payAndFind)

	e.awaitLenses(func() { e.write(captureName, calls+callsTo("find", "{}")+callsTo("drop", "{}")+`{"call":5,"ti`) },
		"2 1 captured call to undeclared tools;3 1 of 2 captured calls pass;7 1 of 1 captured call passes;")
	if got := e.offeredAt(manifestName, placeOf(payAndFind, "find"), object{}); !slices.ContainsFunc(got, func(a offeredAction) bool { return a.Title == "1 of 1 captured call passes" }) {
		t.Errorf("the lens is no action: %v", got)
	}
	if err := os.RemoveAll(filepath.Join(e.folder, ".cloakpipe")); err != nil {
		t.Fatal(err)
	}
	e.hasLenses(manifestName, "")
}

func TestADamagedCaptureLosesOnlyItsBadLines(t *testing.T) {
	good := callsTo("pay", `{"n":1}`)
	e := start(t, capableClient, map[string]string{
		manifestName: payAndFind,
		captureName: captureHeader + good + "oops\n" + good + `{"call":2}` + "\n" + callsTo("pay", `"`+strings.Repeat("x", 9<<20)+`"`) + good +
			callsTo("pay", strings.Repeat("[", 1e5), `{"n":1e999}`, `[]`),
		".cloakpipe/captures/b.jsonl":   "\x00\xff\n" + good,
		".cloakpipe/captures/c.jsonl":   `{"capture":99}` + "\n" + good,
		".cloakpipe/captures/d.jsonl/e": good,
		".cloakpipe/captures/f.jsonl":   "\ufeff" + strings.ReplaceAll(captureHeader+good, "\n", "\r\n"),
	})
	e.open(manifestName, payAndFind)
	e.hasLenses(manifestName, "2 3 captures not read whole;3 4 of 6 captured calls pass;7 no captured calls;")
	if got := e.wideningsAt(manifestName, placeOf(payAndFind, "pay")); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestHoverShowsWhatEachRuleRefusesAsText(t *testing.T) {
	hostile := "`[a](command:x)\\n# <b>\\u202e" + strings.Repeat("é", 500)
	e := startWithCalls(t, payAndFind, callsTo("pay", `{"n":7}`, `{"n":101}`, `{"n":500,"to":"`+hostile+`"}`, `{"n":500,"$(x)":1}`))
	e.hasLenses(manifestName, "3 1 of 4 captured calls pass;7 no captured calls;")
	for part, want := range map[string]string{
		"max": "`n` of `pay` would **refuse** 3 captured calls:\n\n- `500` in 2 calls: it is above max\n- `101` in 1 call: it is above max\n\n---",
		"to:": "`to` of `pay` would **refuse** 1 captured call:\n\n- `` \"`[a](command:x)\\n# <b>\\u202e" + strings.Repeat("é", 56) + "… `` in 1 call: it is not in enum\n\n---",
		"pay": "1 of 4 captured calls pass. The gate would refuse 2 as `argument_invalid` and 1 as `undeclared_argument`.",
	} {
		if got := e.hoverAt(manifestName, placeOf(payAndFind, part)); !strings.HasPrefix(got, want) {
			t.Errorf("on %s, got\n%s\nwant\n%s", part, got, want)
		}
	}
	if got := e.hoverAt(manifestName, placeOf(payAndFind, "find")); strings.Contains(got, "captured") {
		t.Errorf("got %s", got)
	}
	for _, context := range []object{{"triggerKind": 2}, {"only": []string{"source.fixAll"}}} {
		if got := e.offeredAt(manifestName, placeOf(payAndFind, "max"), context); len(got) > 0 {
			t.Errorf("%v: got %v", context, got)
		}
	}
}

func TestAWideningTakesOneValueAndSaysAllThatItChanges(t *testing.T) {
	const start = `Widen "a" to take `
	// Each of wants is the end of a title, and the rule after that action.
	for _, c := range []struct {
		rule, arguments string
		wants           []string
	}{
		{"{ max: 100 } # why", `{"a":500.5}`, []string{start + "500.5: set max to 500.5", "{ max: 500.5 } # why"}},
		{"{ type: integer, min: 1 }", `{"a":-0.5}`, []string{`set type to "number", and set min to -0.5`, "{ type: number, min: -0.5 }"}},
		{"{ max: 1 }", `{"a":9007199254740993}`, []string{"9007199254740993", "{ max: 9007199254740993 }"}},
		{"{ max_len: 1 }", `{"a":"éé"}`, []string{"set max_len to 2", "{ max_len: 2 }"}},
		{"{ type: array, min_len: 1 }", `{"a":[]}`, []string{"set min_len to 0", "{ type: array, min_len: 0 }"}},
		{"{ const: x }", `{"a":"true"}`, []string{`also has "true"`, `{ enum: [x, "true"] }`}},
		{"{ enum: [x] }", `{"a":"y], max: 1 } #\n*z\u2028"}`, []string{"to enum", `{ enum: [x, "y], max: 1 } #\n*z\u2028"] }`}},
		{"{ enum: [x] }", `{"a":"[b](c)$(d)"}`, []string{`add "[b]\u0028c)$\u0028d)" to enum`, `{ enum: [x, "[b](c)$(d)"] }`}},
		{"\n        enum: # one\n          - x # two\n        max_len: 1", `{"a":"yy"}`,
			[]string{`add "yy" to enum, and set max_len to 2`, "\n        enum: # one\n          - x # two\n          - yy\n        max_len: 2"}},
		{"{ enum: [x] }", `{"a":"` + strings.Repeat("y", 200) + `"}`, nil},
		{"{ pattern: x }", `{"a":"y"}`, nil},
		{"{ one_of_context: [home] }", `{"a":"y"}`, nil},
		{"{ one_of_context: [home], required: true }", `{}`, nil},
		{"{ properties: { owner: { one_of_context: [home], required: true } }, required: true }", `{}`, nil},
		{"{ one_of_context: [home], required: true }", `{"a":null}`, nil},
		{"{ max: 1 }", `{"a":"y"}`, nil},
		{"{ max: 1 }", `{"a":null}`, []string{"set nullable to true", "{ max: 1, nullable: true }"}},
		{"{ max: 1, required: true }", `{}`, []string{`Let calls leave out "a": set required to false`, "{ max: 1, required: false }"}},
		{"{ max: 1, required: true }\n    limits: [{ max: 5, per: task, sum: a }]", `{}`, nil},
		{"{ items: { max: 1 } }", `{"a":[0,2]}`, []string{`"a.items" to take 2: set max to 2`, "{ items: { max: 2 } }"}},
		{"{ any_of: [{ max: 1 }, { enum: [x] }] }", `{"a":"y"}`, []string{"to enum", "{ any_of: [{ max: 1 }, { enum: [x, y] }] }"}},
		{"{ type: email, domains: [b.example] }", `{"a":"x@C.example"}`, []string{`"c.example" to domains`, "{ type: email, domains: [b.example, c.example] }"}},
		{"{ type: email, domains: [b.example] }", `{"a":"x@*"}`, nil},
		{"{ type: command, commands: [ls] }", `{"a":"git status"}`, []string{"to commands", "{ type: command, commands: [ls, git status] }"}},
		{"{ type: command, commands: [ls] }", `{"a":"rm *"}`, nil},
		{"{ type: url, hosts: [b.example] }", `{"a":"http://c.example:81/x"}`, []string{
			`add "http" to schemes, and add "c.example:81" to hosts`, `{ type: url, hosts: [b.example, "c.example:81"], schemes: [https, http] }`}},
		{"{ type: url, hosts: [b.example], under: [/v] }", `{"a":"https://b.example/w/x?y"}`, []string{"below it", "{ type: url, hosts: [b.example], under: [/v, /w/x] }"}},
		{"{ type: url, hosts: [b.example] }", `{"a":"https://*.example/"}`, nil},
		{"{ type: path, under: [/v] }", `{"a":"/w/x"}`, []string{
			`add "/w/x" to under, with all that is below it`, "{ type: path, under: [/v, /w/x] }", "below it", "{ type: path, under: [/v, /w] }"}},
		{"{ type: path, under: [/v] }", `{"a":"/w"}`, []string{"below it", "{ type: path, under: [/v, /w] }"}},
		{"{ type: path, under: [/v] }", `{"a":"/v/../w"}`, nil},
		{"{ type: path, under: [/v] }", `{"a":"{task.home}/x"}`, nil},
		{"{ type: path, under: [/v], except: [.git] }", `{"a":"/v/.git/x"}`, nil},
		{"{ type: path, under: [/v], except: [.git] }", `{"a":"/w/.git/x/y"}`, nil},
		{"{ type: object }", `{"a":{"<<":2}}`, []string{
			`declare "<<", for only 2`, `{ type: object, properties: { "<<": { enum: [2] } } }`, "for any integer", `{ type: object, properties: { "<<": { type: integer } } }`}},
		{"&s { max: 1 }\n      b: *s", `{"a":2}`, []string{"set max to 2, wherever this shared rule is used", "&s { max: 2 }\n      b: *s"}},
		{"{ <<: &s { max: 1 } }\n      b: *s", `{"a":2}`, []string{"set max to 2", "{ <<: &s { max: 1 }, max: 2 }\n      b: *s"}},
		{"{ max: &s 1 }\n      b: { min: *s }", `{"a":2}`, nil},
		{"{ use: s }\nrules: { s: { max: 1 } }", `{"a":2}`, []string{"wherever this shared rule is used", "{ use: s }\nrules: { s: { max: 2 } }"}},
		{"{ use: s }\nrules: { s: { max: 1, required: true } }", `{}`, []string{"to false", "{ use: s, required: false }\nrules: { s: { max: 1, required: true } }"}},
	} {
		t.Run(c.rule, func(t *testing.T) {
			t.Parallel()
			whole := func(rule string) string {
				return strings.ReplaceAll(manifestTop+"tools:\n  t:\n    args:\n      a: "+rule+"\n", "\n", "\r\n")
			}
			text := whole(c.rule)
			e := startWithCalls(t, text, callsTo("t", c.arguments))
			e.hasLenses(manifestName, "3 0 of 1 captured call passes;")
			got := e.wideningsAt(manifestName, object{"line": 5, "character": 0})
			if len(got) != len(c.wants)/2 {
				t.Fatalf("for %s, got %v", c.arguments, got)
			}
			for i, action := range got {
				after := action.appliedTo(e.uri(manifestName), text)
				if !strings.HasSuffix(action.Title, c.wants[2*i]) || after != whole(c.wants[2*i+1]) || action.IsPreferred {
					t.Fatalf("got %v, which gives\n%s", action, after)
				}
				e.open(manifestName, after)
				e.hasLenses(manifestName, "3 1 of 1 captured call passes;")
			}
		})
	}
}

func TestAnArgumentIsDeclaredInYAMLAndInJSON(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{manifestName, manifestTop + "tools:\n  pay:\n    effect: read # why\n", manifestTop + "tools:\n  pay:\n    effect: read # why\n    args:\n      n: { enum: [x] }\n"},
		{manifestName, manifestTop + "tools:\n  pay: {}\n", manifestTop + "tools:\n  pay: { args: { n: { enum: [x] } } }\n"},
		{"cloakpipe.manifest.json", `{"release": "r", "version": "v", "tools": {"pay": {"args": {}}}}`, `{"release": "r", "version": "v", "tools": {"pay": {"args": { "n": { "enum": ["x"] } }}}}`},
	} {
		e := start(t, capableClient, map[string]string{c.name: c.before, captureName: captureHeader + callsTo("pay", `{"n":"x"}`)})
		e.open(c.name, c.before)
		at := placeOf(c.before, "pay")
		e.hasLenses(c.name, fmt.Sprint(at["line"], " 0 of 1 captured call passes;"))
		if got := e.wideningsAt(c.name, at); len(got) != 2 || got[0].appliedTo(e.uri(c.name), c.before) != c.after {
			t.Errorf("in %s, got %v", c.before, got)
		}
	}
}

func TestARulesFileShowsTheCapturesOfItsIncluder(t *testing.T) {
	const rules = "rules:\n  small: { max: 5 }\n" + sharedTools
	e := start(t, capableClient, map[string]string{
		manifestName: manifestTop + "include: [" + sharedName + "]\ntools:\n  pay:\n    args:\n      n: { use: small }\n",
		sharedName:   rules, captureName: captureHeader + callsTo("pay", `{"n":6}`) + callsTo("find", `{"n":1}`),
	})
	e.open(sharedName, rules)
	e.hasLenses(sharedName, "3 1 of 1 captured call passes;")
	if got := e.hoverAt(sharedName, placeOf(rules, "small")); !strings.Contains(got, "`n` of `pay` would **refuse** 1") {
		t.Errorf("got %s", got)
	}
	got := e.wideningsAt(sharedName, placeOf(rules, "small"))
	if len(got) != 1 || !strings.HasSuffix(got[0].Title, `"`+sharedName+`" is used`) || got[0].appliedTo(e.uri(sharedName), rules) != strings.Replace(rules, "5", "6", 1) {
		t.Errorf("got %v", got)
	}
}
