package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func decide(t *testing.T, text, arguments string) string {
	t.Helper()
	set := Compile(source.New("p.cedar", strings.ReplaceAll(text, "ANY", "(principal, action, resource)")))
	values, err := jsonval.Parse(arguments)
	if set.Report.Diagnostics != nil || err != nil {
		t.Fatal(text, set.Report.Diagnostics, err)
	}
	got := set.For("r", []string{"t", "u-v"}).Decide(Request{
		Tool: "t", Arguments: values.(jsonval.Object), Task: jsonval.Object{"tiny": jsonval.ParseNumber("1e-9"), "five": jsonval.ParseNumber("5.0")},
		Counters: map[Counter]int64{{Tool: "u-v", Window: 24 * time.Hour}: 4},
		Time:     time.Date(2027, 1, 4, 0, 30, 0, 0, time.FixedZone("", 3600)),
	})
	var ids []string
	for _, p := range got.Policies {
		ids = append(ids, p.ID)
	}
	return fmt.Sprint([...]string{"failed", "denied", "approval", "allowed"}[got.Outcome], ids, got.Routes)
}

func TestDecisions(t *testing.T) {
	for _, c := range [][3]string{
		{``, `{}`, "denied[] []"},
		{`permit ANY; @id("z") forbid ANY; @id("b") forbid ANY; forbid ANY;`, `{}`, "denied[b policy3 z] []"},
		{`@id("x") forbid ANY; @id("x") permit ANY;`, `{}`, "denied[x] []"},
		{`permit ANY; permit ANY when { resource.args.none };`, `{}`, "failed[policy1] []"},
		{`forbid ANY; forbid ANY when { 1 };`, `{}`, "failed[policy1] []"},
		{`permit ANY when { action == Tool::"t" && action is Tool && "Tool::" like "Tool::" };`, `{}`, "allowed[policy0] []"},
		{`permit (principal, action == NS::Tool::"t", resource);`, `{}`, "denied[] []"},
		{`permit (principal, action in [Tool::"t", Action::"t"], resource);`, `{}`, "allowed[policy0] []"},
		{`@approval("b") permit ANY; @approval permit ANY; @approval("a") permit ANY;`, `{}`, "approval[policy0 policy1 policy2] [b a]"},
		{`@approval("b") permit ANY; permit ANY;`, `{}`, "allowed[policy1] []"},
		{`permit ANY when { resource.args == {a: [1], w: 3} };`, `{"a": [1, null, 1], "w": 3.0, "z": null}`, "allowed[policy0] []"},
		{`permit ANY;`, `{"n": 1e30}`, "allowed[policy0] []"},
		{`permit ANY; forbid (principal, action == Action::"u-v", resource) when { resource.args.n > 1 };`, `{"n": 1e30}`, "allowed[policy0] []"},
		{`permit ANY; forbid ANY when { resource.args.n.isEmpty() };`, `{"n": [{"m": 0.00001}]}`, "failed[policy1] []"},
		{`permit ANY; forbid ANY when { {r: resource}.r.args.n == 1 };`, `{"n": 9223372036854775808}`, "failed[policy1] []"},
		{`permit ANY; forbid ANY when { context.task.tiny == 1 };`, `{}`, "failed[policy1] []"},
		{`permit ANY when { context.time == {unix: 1799019000, hour_utc: 23, weekday: 7} };`, `{}`, "allowed[policy0] []"},
		{`permit ANY when { context.counters["u-v_24h"] == 4 && context.counters.t_1h == 0 };`, `{}`, "allowed[policy0] []"},
		{`permit ANY when { context.counters == {t_1h: 0, t_24h: 0, "u-v_1h": 0, "u-v_24h": 4} };`, `{}`, "allowed[policy0] []"},
		{`permit ANY when { context.counters.undeclared_1h == 0 };`, `{}`, "failed[policy0] []"},
		{`permit ANY when { ` + strings.Repeat("resource.args.n == 0 || ", 100_000) + `true };`, `{"n": 1}`, "allowed[policy0] []"},
	} {
		if got := decide(t, c[0], c[1]); got != c[2] {
			t.Errorf("%.200s on %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestABoundOnAnArgumentTakesWholeNumbers(t *testing.T) {
	for condition, want := range map[string]string{
		`resource.args.whole.lessThan(decimal("2.0001"))`:                     "allowed",
		`resource.args.whole.lessThan(decimal("2.0"))`:                        "denied",
		`resource.args["part"].greaterThanOrEqual(-1)`:                        "allowed",
		`resource.args.part.greaterThan(resource.args.whole)`:                 "denied",
		`resource.args.huge.lessThanOrEqual(decimal("922337203685477.5807"))`: "denied",
		`resource.args.whole > 1 && resource.args.whole.greaterThan(1)`:       "allowed",
		`true || resource.args.none.lessThan(1)`:                              "allowed",
		`resource.args.none.lessThan(1)`:                                      "failed",
		`resource.args.text.lessThan(9)`:                                      "failed",
		`context.time.weekday.lessThan(decimal("9.0"))`:                       "failed",
	} {
		if got := decide(t, "permit ANY when { "+condition+" };", `{"whole": 2, "part": -0.5, "huge": 9000000000000000000, "text": "1"}`); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s, want %s", condition, got, want)
		}
	}
}
