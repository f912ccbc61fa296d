package policy

import (
	"slices"
	"strings"
	"testing"

	cedargo "github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// grammar gives each symbol's productions, the shortest first.
var grammar = map[string][]string{
	"POLICY":    {"NOTE permit ( PRINCIPAL , ACTION , RESOURCE ) CLAUSE CLAUSE ;", "forbid ( principal , ACTION , resource , ) CLAUSE ; POLICY"},
	"NOTE":      {"", `@ note ( STRING )`, "@ if", "/*;*/", "//\"\n"},
	"CLAUSE":    {"when { B }", "unless { B }", ""},
	"PRINCIPAL": {"principal", `principal == Release :: "r"`, `principal is Release`, `principal is Release in ENTITY`},
	"ACTION":    {"action", `action == ENTITY`, `action in ENTITY`, `action in [ ENTITY , ENTITY ]`, "action in [ ]"},
	"RESOURCE":  {"resource", "resource is Call", "resource in ENTITY"},
	"ENTITY":    {`Action :: "t"`, `Action :: "u"`, `Release :: "r"`, `A :: Action :: "t"`},
	"B": {"true", "false", "B && B", "B || B && B", "! B", "( B )", "( if B then B else B )", "( N < N )", "N >= N", "ANY == ANY", "ANY != ANY",
		"resource . args has o . n", `resource . args has STRING`, "S like PATTERN", "action in [ ENTITY ]", "principal is Release",
		"[ ANY , ANY , ] . contains ( ANY )", "resource . args . l . containsAny ( [ N ] )", "[ ] . isEmpty ( )", `decimal ( "1.5" ) . lessThan ( resource . args . d )`,
		`ip ( "::1" ) . isLoopback ( )`},
	"N":       {"1", "resource . args . o . n", "N + N * N", "N - N - N", "- N", "( N )", "- 9223372036854775808", "{ a : N , STRING : 2 } . a", "context . task . n"},
	"S":       {"STRING", `resource . args [ "s" ]`},
	"STRING":  {`"s"`, `""`, `"a*b"`, `"\x73"`, `"\u{7_3}"`, `"\n\"\\"`, `"é"`},
	"PATTERN": {`"*"`, `""`, `"a\*b"`, `"a*"`, `"**b"`, `"*\**"`, `"\u{2a}"`, `"s"`},
	"ANY":     {"N", "S", "( B )", "resource . args . none"},
}

func derive(t *rapid.T, grammar map[string][]string, symbol string, depth int) (tokens []string) {
	productions := grammar[symbol]
	if productions == nil {
		return []string{symbol}
	}
	if depth <= 0 {
		productions = productions[:1]
	}
	for part := range strings.SplitSeq(rapid.SampledFrom(productions).Draw(t, symbol), " ") {
		tokens = append(tokens, derive(t, grammar, part, depth-1)...)
	}
	return tokens
}

// TestCedarGoAgrees holds our parser to cedar-go's: the same texts are policies, and they decide alike.
func TestCedarGoAgrees(t *testing.T) {
	arguments, _ := jsonval.Parse(`{"s": "a*b", "d": 2.5, "l": [1, 2], "o": {"n": 3}}`)
	task := jsonval.Object{"n": jsonval.ParseNumber("7")}
	call := types.Entity{UID: types.NewEntityUID("Call", "f"), Attributes: types.NewRecord(types.RecordMap{"args": plainCedar(arguments, nil)})}
	seen := map[Outcome]bool{}
	proptest.Check(t, func(t *rapid.T) {
		tokens := derive(t, grammar, "POLICY", 6)
		for range 6 {
			text := strings.Join(tokens, " ")
			ours := Compile(source.New("p.cedar", text))
			theirs, err := cedargo.NewPolicySetFromBytes("p.cedar", []byte(text))
			if (err == nil) != (ours.Report.Diagnostics == nil) {
				t.Fatalf("%s\n ours: %v\n cedar-go: %v", text, ours.Report.Diagnostics, err)
			}
			if err == nil {
				answer, diagnostic := cedargo.Authorize(theirs, types.EntityMap{call.UID: call}, cedargo.Request{
					Principal: types.NewEntityUID("Release", "r"), Action: types.NewEntityUID("Action", "t"), Resource: call.UID,
					Context: types.NewRecord(types.RecordMap{"task": plainCedar(task, nil)}),
				})
				want, count := map[cedargo.Decision]Outcome{cedargo.Allow: Allowed, cedargo.Deny: Denied}[answer], len(diagnostic.Reasons)
				if len(diagnostic.Errors) > 0 {
					want, count = Failed, len(diagnostic.Errors)
				}
				got := ours.For("r", []string{"t"}).Decide(Request{Tool: "t", Fingerprint: "f", Arguments: arguments.(jsonval.Object), Task: task})
				seen[want] = true
				if got.Outcome != want || len(got.Policies) != count {
					t.Fatalf("%s: %v, but cedar-go says %v %v", text, got, answer, diagnostic)
				}
			}
			at := rapid.IntRange(0, len(tokens)-1).Draw(t, "at")
			tokens = slices.Replace(tokens, at, at+1, rapid.SampledFrom(slices.Concat(tokens, []string{"", "", `"`, "=", "if", "/*"})).Draw(t, "slip"))
		}
	})
	if len(seen) != 3 {
		t.Errorf("only the outcomes %v were compared", seen)
	}
}
