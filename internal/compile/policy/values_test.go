package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	cedargo "github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestNoSpellingOfANumberDodgesAForbid(t *testing.T) {
	for _, condition := range []string{
		`A.n == FIVE`, `FIVE == A.n`, `!(A.n != FIVE)`, `A.o.n == FIVE`, `A.n == context.task.five`, `A.n == decimal(A.text)`,
		`[1, FIVE].contains(A.n)`, `A.list.contains(FIVE)`, `A.list.containsAll([FIVE, 5])`, `[FIVE].containsAll(A.list)`,
		`A.list.containsAny([FIVE])`, `[FIVE].containsAny(A.list)`, `A.list == [FIVE, 5]`, `[A.n] == [FIVE]`,
		`A.o == {n: FIVE}`, `A.deep.contains({list: [FIVE]})`, `{k: FIVE}.k == A.n`,
		`(if A has n then FIVE else 0) == A.n`, `(if A has n then A.n else 0) == FIVE`, `A.n + 0 == FIVE`,
	} {
		for _, five := range []string{`5`, `decimal("5.0")`, `decimal("05.0000")`} {
			text := "permit ANY; forbid ANY when { " + strings.NewReplacer("A.", "resource.args.", "A ", "resource.args ", "FIVE", five).Replace(condition) + " };"
			for n, want := range map[string]string{"5": "denied", "5.0": "denied", "5e0": "denied", "0.50e1": "denied", "6": "allowed", "5.0000000000000000001": "failed"} {
				arguments := strings.ReplaceAll(`{"n": N, "o": {"n": N}, "list": [N], "deep": [{"list": [N]}], "text": "5.0"}`, "N", n)
				if got := decide(t, text, arguments); !strings.HasPrefix(got, want) {
					t.Errorf("%s with %s: %s, want %s", text, n, got, want)
				}
			}
		}
	}
}

func TestOnlyANumberThatIsReadCanFailAPolicy(t *testing.T) {
	const arguments = `{"n": 1, "odd": 1e-9, "o": {"n": 1, "odd": [1e30]}, "large": 9007199254740993.0, "far": 1.2345678901234567e18}`
	for condition, want := range map[string]string{
		`A.n == 1 && A.o.n == 1 && context.task.five == 5`:      "denied[policy1]",
		`A has odd && A has o.odd && context has task.tiny`:     "denied[policy1]",
		`(if A.n == 1 then A.o else A).n == 1`:                  "denied[policy1]",
		`{r: resource, unused: A.odd}.r.args.n == 1`:            "denied[policy1]",
		`{c: context}.c.task.five == 5 && resource == resource`: "denied[policy1]",
		`A.odd == 1`:                    "failed[policy1]",
		`A.large == 9007199254740993`:   "failed[policy1]",
		`A.far == 1234567890123456700`:  "failed[policy1]",
		`A.o == {}`:                     "failed[policy1]",
		`A.o.odd.contains(1)`:           "failed[policy1]",
		`{r: resource}.r.args.odd == 1`: "failed[policy1]",
		`context == {}`:                 "failed[policy1]",
		`true }; forbid (principal == Release::"x", action, resource) when { A.odd == 1`: "denied[policy1]",
	} {
		text := "permit ANY when { resource.args.n == 1 }; forbid ANY when { " + strings.NewReplacer("A.", "resource.args.", "A ", "resource.args ", "A)", "resource.args)").Replace(condition) + " };"
		if got := decide(t, text, arguments); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s, want %s", condition, got, want)
		}
	}
}

// plainCedar converts all of a value into cedar-go's own sets and records. A number that Cedar cannot hold becomes odd.
func plainCedar(value jsonval.Value, found types.Value) types.Value {
	switch value := value.(type) {
	case string:
		return types.String(value)
	case bool:
		return types.Boolean(value)
	case jsonval.Number:
		if value.IsWhole() {
			return types.Long(value.Float())
		}
		if decimal, err := types.ParseDecimal(value.String()); err == nil {
			return decimal
		}
	case jsonval.Array:
		var items []types.Value
		for _, item := range value {
			if item != nil {
				items = append(items, plainCedar(item, found))
			}
		}
		return types.NewSet(items...)
	case jsonval.Object:
		members := types.RecordMap{}
		for name, member := range value {
			if member != nil {
				members[types.String(name)] = plainCedar(member, found)
			}
		}
		return types.NewRecord(members)
	}
	return found
}

var valueGrammar = map[string][]string{
	"TEST": {"V == V", "V != V", "SET .contains( V )", "SET .containsAll( SET )", "SET .containsAny( SET )", "SET == SET", "SET .isEmpty()",
		"RECORD has NAME", "RECORD has NAME . NAME", "action in [ V ]", "( TEST || TEST )"},
	"V": {"resource.args.a", "resource.args.b", "context.task.a", "RECORD . NAME", "RECORD", "SET", "1", "ONE", `decimal("1.5")`, `"1"`, "true", "action",
		"(if TEST then V else V )"},
	"SET":    {"resource.args.list", "context.task.list", "[ V ]", "[ V , V ]", "[]"},
	"RECORD": {"resource.args", "context.task", "resource.args.o", "{a: V }", "{a: V , b: V }", "{r: resource}.r.args", "(if TEST then RECORD else RECORD )"},
	"NAME":   {"a", "b"},

	"OBJECT": {`{"a": JSON ,"b": JSON ,"list": ARRAY ,"o":{"a": JSON }}`},
	"JSON":   {"1", "1.0", "1.5", `"1"`, "true", "null", "ARRAY", `{"a": JSON }`, `{"a": JSON ,"b": JSON }`, "1e0", "2", "1e-9"},
	"ARRAY":  {"[]", "[ JSON ]", "[ JSON , JSON ]", "[ JSON , JSON , JSON ]"},
}

// The plain side is given 1 wherever ours is given decimal("1.0"). Where ours converts a call
// that holds an odd number, the plain side must agree whatever stands in that number's place.
func TestConversionAgreesWithAPlainOne(t *testing.T) {
	seen := map[Outcome]int{}
	proptest.Check(t, func(t *rapid.T) {
		draw := func(symbol string) string { return strings.Join(derive(t, valueGrammar, symbol, 4), " ") }
		arguments, _ := jsonval.Parse(draw("OBJECT"))
		task, _ := jsonval.Parse(draw("OBJECT"))
		for range 20 {
			text := "permit (principal, action, resource) when { " + draw("TEST") + " };"
			ours := Compile(source.New("p", strings.ReplaceAll(text, "ONE", `decimal("1.0")`))).For("r", nil)
			converted := ours.Convert("t", "f", arguments.(jsonval.Object), task.(jsonval.Object))
			got := ours.Evaluate(converted, nil, nil, time.Time{})
			if converted.failed != nil {
				if got.Outcome != Failed || CanRepresent(arguments) && CanRepresent(task) {
					t.Fatalf("%s: %v, though the conversion failed", text, got)
				}
				continue
			}
			seen[got.Outcome]++
			for _, found := range []types.Value{types.Long(1), types.Long(7)} {
				want := decidePlainly(t, strings.ReplaceAll(text, "ONE", "1"), plainCedar(arguments, found), plainCedar(task, found))
				if got.Outcome != want {
					t.Fatalf("%s on %s in %s: %v, want %v", text, jsonval.Exact(arguments), jsonval.Exact(task), got.Outcome, want)
				}
			}
		}
	})
	if min(seen[Allowed], seen[Denied], seen[Failed]) < 50 {
		t.Errorf("too few of some outcome: %v", seen)
	}
}

func decidePlainly(t *rapid.T, text string, arguments, task types.Value) Outcome {
	policies, err := cedargo.NewPolicySetFromBytes("p", []byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	call := types.Entity{UID: types.NewEntityUID(CallType, "f"), Attributes: types.NewRecord(types.RecordMap{"args": arguments})}
	answer, diagnostic := cedargo.Authorize(policies, types.EntityMap{call.UID: call}, cedargo.Request{
		Action: types.NewEntityUID(ActionType, "t"), Resource: call.UID, Context: types.NewRecord(types.RecordMap{"task": task}),
	})
	switch {
	case len(diagnostic.Errors) > 0:
		return Failed
	case answer == cedargo.Allow:
		return Allowed
	}
	return Denied
}

// BenchmarkGrowth reports how many times longer ten times the items take: about 10 if the work is linear, and 100 if it is quadratic.
func BenchmarkGrowth(b *testing.B) {
	authorizer := Compile(source.New("p", `permit (principal, action, resource) when {
		resource.args.a == resource.args.b && resource.args.a.containsAll(resource.args.b) &&
		!resource.args.a.containsAny(resource.args.c) && !resource.args.a.contains(resource.args.c) };`)).For("r", nil)
	for name, item := range map[string]func(i int) string{
		"pairs":   func(i int) string { return fmt.Sprintf("[%d, %d]", i, 1_000_000-i) },
		"records": func(i int) string { return fmt.Sprintf(`{"p": [%d, %d]}`, i, 1_000_000-i) },
		// cedar-go hashes 10000 and 1.0 alike, and looks for a free slot one step at a time.
		"numbers": func(i int) string { return fmt.Sprintf("%d, %d.%04d", i, i/10_000, i%10_000|1) },
		"strings": func(i int) string { return fmt.Sprintf(`"item %d"`, i) },
	} {
		list := func(from, count int) jsonval.Value {
			items := make([]string, count)
			for i := range items {
				items[i] = item(from + i)
			}
			value, _ := jsonval.Parse("[" + strings.Join(items, ",") + "]")
			return value
		}
		b.Run(name, func(b *testing.B) {
			var converting, evaluating [2]time.Duration
			for b.Loop() {
				for i, count := range []int{4_000, 40_000} {
					arguments := jsonval.Object{"a": list(1, count), "b": list(1, count), "c": list(2*count, count)}
					start := time.Now()
					converted := authorizer.Convert("t", "f", arguments, nil)
					converting[i] += time.Since(start)
					start = time.Now()
					if got := authorizer.Evaluate(converted, nil, nil, start); got.Outcome != Allowed {
						b.Fatal(got)
					}
					evaluating[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(converting[1])/float64(converting[0]), "convert-growth")
			b.ReportMetric(float64(evaluating[1])/float64(evaluating[0]), "evaluate-growth")
		})
	}
}
