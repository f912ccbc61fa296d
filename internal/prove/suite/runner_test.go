package suite

import (
	"fmt"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	oneTool = top + "policy: policy.cedar\ntools: { t: {} }\n"
	oneTest = "tests: [{ name: n, tool: t, expect: allow }]\n"
)

func TestTestsRunAgainOnlyWhenWhatTheyRestOnChanges(t *testing.T) {
	s, noon := Compile(source.New("t.yaml", oneTest)), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	m, set := compileRelease(t, oneTool, permitAll)
	_, byDay := compileRelease(t, oneTool, permitAll+"forbid (principal, action, resource) when { context.time.hour_utc > 18 };")
	other, _ := compileRelease(t, top+"policy: policy.cedar\ntools: { u: {} }\n", permitAll)
	var runner Runner
	first := runner.Run(s, m, set, noon)
	if later := runner.Run(s, m, set, noon.Add(time.Hour)); &later[0] != &first[0] {
		t.Error("they ran again, though nothing had changed")
	}
	outcomes := fmt.Sprintln(
		runner.Run(s, other, set, noon)[0].Outcome(), runner.Run(s, m, byDay, noon)[0].Outcome(), runner.Run(s, m, byDay, noon.Add(8*time.Hour))[0].Outcome())
	if outcomes != "undeclared_tool allow policy_denied\n" {
		t.Error(outcomes)
	}
}

func TestAPolicyThatNamesOneCallSeesItsTrueFingerprint(t *testing.T) {
	m, _ := compileRelease(t, oneTool, permitAll)
	m, set := compileRelease(t, oneTool, fmt.Sprintf("permit (principal, action, resource == %s::%q);", policy.CallType, decision.ExactFingerprint(m.Digest(), "t", jsonval.Object{})))
	if result := new(Runner).Run(Compile(source.New("t.yaml", oneTest)), m, set, time.Now())[0]; result.Failure != nil {
		t.Error(result.Failure.Message)
	}
}

func TestAnEditRunsOnlyTheTestsOfItsTool(t *testing.T) {
	s := Compile(source.New("t.yaml", "tests: [{ name: n, tool: t, expect: allow }, { name: o, tool: u, expect: allow }]\n"))
	var compiler manifest.Compiler
	var runner Runner
	runner.Run(s, compiler.Compile(source.New("m.yaml", top+"tools:\n  t: {}\n  u: {}\n")), nil, time.Now())
	results := runner.Run(s, compiler.Compile(source.New("m.yaml", top+"tools:\n  t: { after: [u] }\n  u: {}\n")), nil, time.Now())
	if results[0].Outcome() != "prerequisite_missing" || results[1].skippedIn == nil {
		t.Errorf("%+v", results)
	}
}
