package toolgen

import (
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Policy is a permit or a forbid with any kind of scope and test. With isPlain it compares only with literals.
func Policy(t *rapid.T, isPlain bool) string {
	text := oneOf(t, "permit", "permit", "forbid", `@approval("x") permit`) + " (" + strings.Join([]string{
		oneOf(t, "principal", "principal", "principal", `principal == Release::"r"`, `principal is Release in Release::"r"`, `principal in Release::"s"`),
		oneOf(t, "action", `action == Action::"t"`, `action in [Action::"u", Tool::"t"]`, `action in Action::"t"`, `action == Action::"u"`),
		oneOf(t, "resource", "resource", "resource", "resource is Call"),
	}, ", ") + ")"
	for range rapid.SampledFrom([]int{1, 1, 2, 0}).Draw(t, "") {
		text += oneOf(t, " when { ", " when { ", " unless { ") + condition(t, 2, isPlain) + " }"
	}
	return text + ";\n"
}

func condition(t *rapid.T, depth int, isPlain bool) string {
	if depth == 0 || rapid.IntRange(0, 2).Draw(t, "") == 0 {
		return simpleCondition(t, isPlain)
	}
	a, b := condition(t, depth-1, isPlain), condition(t, depth-1, isPlain)
	return "(" + oneOf(t, a+" && "+b, a+" || "+b, "!("+a+")", "if "+a+" then "+b+" else "+simpleCondition(t, isPlain)) + ")"
}

func simpleCondition(t *rapid.T, isPlain bool) string {
	value := oneOf(t, "resource.args.a", "resource.args.a", "resource.args.b", "resource.args.a.x", "context.task.k", "context.task.k.x")
	whole := oneOf(t, "context.counters.t_1h", "context.counters.t_24h", "context.counters.u_1h", "context.time.hour_utc", "context.time.weekday")
	literal := oneOf(t, "1", "2", "-1", `"a"`, "true", `decimal("0.5")`, `decimal("1.0")`, `Action::"t"`)
	order := oneOf(t, " == ", " != ", " < ", " <= ", " > ", " >= ")
	method := oneOf(t, ".lessThan(", ".lessThanOrEqual(", ".greaterThan(", ".greaterThanOrEqual(")
	marks := oneOf(t, `[]`, `["m"]`, `["m", "n"]`, `["n", 1]`)
	choices := [][]string{
		{value + order + literal, literal + order + value, value + method + literal + ")", "(" + literal + ")" + method + value + ")", value},
		{value + " like " + oneOf(t, `"a*"`, `"*"`, `""`, `"*a*b"`, `"a**a"`), "[" + literal + `, "b"].contains(` + value + ")", value + " == " + literal},
		{"resource.args has a", "resource.args has a.x", "resource.args.a has x", "resource has args.b", "context.task has k", "context has task.k.x"},
		{whole + order + oneOf(t, "0", "1", "3", "7", "23"), "[2, 3].contains(" + whole + ")", "context.time.unix" + order + "1800000000"},
		{`context.marks.contains("m")`, "context.marks.containsAny(" + marks + ")", "context.marks.containsAll(" + marks + ")", marks + ".containsAll(context.marks)", "context.marks.isEmpty()"},
		{`action == Action::"t"`, `action in [Action::"u"]`, `[Action::"t"].contains(action)`, `action in [Action::"t", 1]`, `principal != Release::"r"`, "context.counters has v_1h",
			"context.counters.v_1h > 1", "context.time has hour_utc.x", "context has marks", "context.nothing", whole + order + literal, "context.marks" + order + literal, "1"},
	}
	if !isPlain {
		choices = append(choices, []string{Test(t, 0, false), value + order + "context.task.k", "context.task.k.contains(" + value + ")", value + " == [1]",
			"context.task.k.containsAny([1])", "context.task.k.isEmpty()", whole + " + 1 > 2", "context.marks.contains(" + value + ")"})
	}
	return oneOf(t, rapid.SampledFrom(choices).Draw(t, "")...)
}

// Circumstances is a request to t without its arguments. It has what Policy's conditions read, at the values where they may change.
func Circumstances(t *rapid.T) policy.Request {
	count := func() int64 { return rapid.SampledFrom([]int64{0, 1, 2, 3, 4, 7, 23, 24}).Draw(t, "") }
	inHour := count()
	return policy.Request{
		Tool: "t", Task: jsonval.Object{"k": Value(t)},
		Counters: map[policy.Counter]int64{
			{Tool: "t", Window: time.Hour}: inHour, {Tool: "t", Window: 24 * time.Hour}: max(inHour, count()), {Tool: "u", Window: time.Hour}: count(),
		},
		Marks: rapid.SampledFrom([][]string{nil, {"m"}, {"n"}, {"m", "n"}, {"z"}, {"m", "z"}}).Draw(t, ""),
		Time:  time.Unix(1800000000+rapid.Int64Range(-200, 200).Draw(t, "")*3600+rapid.Int64Range(-1, 1).Draw(t, ""), 0),
	}
}

// Value is one of those that Calls tries, or one that is hard for Cedar.
func Value(t *rapid.T) jsonval.Value {
	if rapid.IntRange(0, 2).Draw(t, "") > 0 {
		return rapid.SampledFrom(values()[:27]).Draw(t, "")
	}
	value, _ := jsonval.Parse(oneOf(t, `-1`, `1.0`, `0.5001`, `0.49999`, `1e19`, `9223372036854775807`, `""`, `"aa"`, `"a\nb"`, `"bab"`, `[1e19]`, `{"x": 1e-9}`, `{"y": 1e19}`))
	return value
}
