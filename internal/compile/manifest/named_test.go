package manifest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// tower has the rules r0 to rN. Each is level, with the one below it in place of every @.
func tower(height int, level string) string {
	text := header + "rules:\n  r0: { pattern: a+b }\n"
	for i := 1; i <= height; i++ {
		text += fmt.Sprintf("  r%d: %s\n", i, strings.ReplaceAll(level, "@", fmt.Sprintf("{ use: r%d }", i-1)))
	}
	return text + fmt.Sprintf("tools:\n  t:\n    args: { a: { use: r%d } }\n", height)
}

func TestATowerPastTheLimitsIsOneError(t *testing.T) {
	const pair = "{ properties: { x: @, y: @ } }"
	manyUses := tower(14, pair)
	for i := range 20 {
		manyUses += fmt.Sprintf("  t%d: { args: { a: { use: r14 } } }\n", i)
	}
	for _, text := range []string{tower(200, pair), tower(200, "{ any_of: [@, @] }"), tower(200, "{ items: @ }"), manyUses} {
		m := compile("m.yaml", text)
		if found := m.Report.Diagnostics; len(found) != 1 || found[0].Code != diag.TooLarge || !strings.Contains(found[0].Message, "each `use`") || m.Tools != nil {
			t.Errorf("%v in %.200s", found, text)
		}
	}
}

// countingChecks refuses every value, and counts them.
type countingChecks struct {
	rule.Constraint
	count *int
}

func (c countingChecks) Check(jsonval.Value, rule.Environment) rule.Failure {
	*c.count++
	return rule.Invalid("it is counted")
}

func TestATowerOfUnionsChecksAValueAFewTimes(t *testing.T) {
	const height = 14
	for level, value := range map[string]string{
		"{ any_of: [@, @] }": `"a"`,
		"{ any_of: [{ items: @ }, { type: array, max_len: 5, items: @ }] }": strings.Repeat("[", height) + `"a"` + strings.Repeat("]", height),
	} {
		m, count := compile("m.yaml", tower(height, level)), 0
		// Every use has a copy of the slice, and so shares its items.
		lowest := m.NamedRule("r0").Rule.Constraints
		lowest[0] = countingChecks{count: &count}
		parsed, err := jsonval.Parse(value)
		if err != nil {
			t.Fatal(err)
		}
		if m.Tool("t").Args.Member("a").Check(parsed, nil) == nil || count == 0 || count > 4 {
			t.Errorf("%s: %d checks", level, count)
		}
	}
}

func TestAnEditCompilesOnlyTheToolsThatUseTheRule(t *testing.T) {
	var compiler Compiler
	before := compiler.Compile(source.New("m.yaml", withNamedRules))
	a, b := before.Tool("a"), before.Tool("b")
	after := compiler.Compile(source.New("m.yaml", strings.Replace(withNamedRules, "integer", "number", 1)))
	if after.Tool("a") == a || after.Tool("b") != b || after.Tool("a").Args.At([]string{"pair", "n"}).Type != rule.Number {
		t.Errorf("a is kept: %t, b is kept: %t", after.Tool("a") == a, after.Tool("b") == b)
	}
}

func TestAUseKeepsWhatItDoesNotWrite(t *testing.T) {
	m := compile("m.yaml", header+`
rules: { n: { max: 1, required: true, nullable: true, hint: one } }
tools: { t: { args: { a: { use: n }, b: { use: n, required: false, nullable: false, hint: two } } } }`)
	a, b := m.Tool("t").Args.Member("a"), m.Tool("t").Args.Member("b")
	if !a.Required || !a.Nullable || a.Hint != "one" || b.Required || b.Nullable || b.Hint != "two" {
		t.Errorf("%+v\n%+v", a, b)
	}
}

func TestNullableFalseHoldsForEveryAlternative(t *testing.T) {
	m := compile("m.yaml", header+`
rules: { n: { any_of: [{ type: string }, { any_of: [{ max: 1, nullable: true }, { min: 5 }] }] } }
tools: { t: { args: { a: { use: n, nullable: false }, b: { any_of: [{ use: n }, { type: boolean }], nullable: false }, c: { use: n } } } }`)
	for name, takesNull := range map[string]bool{"a": false, "b": false, "c": true} {
		if r := m.Tool("t").Args.Member(name); (r.Check(nil, nil) == nil) != takesNull || r.Check("x", nil) != nil {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestRequiredInAnAlternativeIsAnErrorWhereItIsWritten(t *testing.T) {
	for alternative, want := range map[string]int{
		"{ max: 1, required: true }": 1, "{ use: n, required: true }": 1,
		"{ max: 1, required: false }": 0, "{ use: n }": 0, "*n": 0, "{ <<: *n, min: 0 }": 0,
	} {
		m := compile("m.yaml", header+"rules: { n: &n { max: 1, required: true } }\ntools: { t: { args: { a: { any_of: [{ type: string }, "+alternative+"] } } } }")
		found := m.Report.Diagnostics
		if diag.Count(diag.Error, m.Report) != want || want > 0 && (found[0].Code != diag.RuleMismatch || !strings.Contains(found[0].Message, "beside `any_of`")) {
			t.Errorf("%s: %v", alternative, found)
		}
	}
}

func TestNoSuggestedNameWouldBeACycle(t *testing.T) {
	m := compile("m.yaml", header+"rules: { path1: { use: path }, path2: { items: { use: path3 } }, path3: { any_of: [{ use: path1 }, { max: 1 }] }, path4: { max: 1 } }")
	if found := m.Report.Diagnostics[0]; found.Code != diag.UnknownRule || len(found.Fixes) != 1 || !strings.Contains(found.Fixes[0].Title, "path4") {
		t.Errorf("%+v", found)
	}
}

// BenchmarkKeystrokeInANamedRule reports how many times faster an edit to a rule that one of 2,000 tools uses compiles than the whole file.
func BenchmarkKeystrokeInANamedRule(b *testing.B) {
	var text strings.Builder
	text.WriteString(header + "rules:\n  id: { pattern: 'T-[0-9]+' }\n  rare: { max: 77 }\ntools:\n  first: { args: { n: { use: rare } } }\n")
	for i := range 2000 {
		fmt.Fprintf(&text, "  tool%d:\n    args:\n      id: { use: id }\n      n: { max: 500 }\n    approval: { when: n > 100 }\n", i)
	}
	var compiler Compiler
	start := time.Now()
	compiler.Compile(source.New("m.yaml", text.String()))
	whole := time.Since(start)
	for i := 0; b.Loop(); i++ {
		compiler.Compile(source.New("m.yaml", strings.Replace(text.String(), "77", fmt.Sprint(i), 1)))
	}
	b.ReportMetric(float64(whole)*float64(b.N)/float64(b.Elapsed()), "whole/edit")
}
