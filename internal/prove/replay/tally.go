package replay

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// These bound what is kept for a tool, whatever its calls hold.
const (
	// So many different faults of a rule are counted, and the most frequent of them are kept.
	maxSamplesPerRule, keptSamples = 100, 6
	// Values are kept whole until a tool's take up maxKept bytes. Of later ones, only the first cutSize bytes are.
	maxKept = 512 << 10
	cutSize = 256
)

// ToolTally is what becomes of one tool's calls.
type ToolTally struct {
	// Passed counts those that wait for approval too.
	Calls, Passed, Approvals int
	// Reasons counts the others.
	Reasons map[rule.Reason]int
	// Rules are those that refuse something, in the order in which they first did.
	Rules []*RuleTally

	byPlace map[string]*RuleTally
	kept    int
}

// RuleTally is what one rule refuses. A call may count for several rules.
type RuleTally struct {
	// Steps lead to the rule from the tool's Args.
	Steps []Step
	Calls int
	// Samples are a few different faults, the most frequent first.
	Samples []*Sample

	bySpelling map[spelling]*Sample
	// lastCall is the number of the last call that was counted, here and in a Sample.
	lastCall int
}

// Sample is a fault that some calls share. Its Name and its JSON come from the agent, and may be hostile.
type Sample struct {
	Kind FaultKind
	// Name is that of an Undeclared member.
	Name string
	// JSON is the value, or the first that an Undeclared member had. If IsCut, it or Name is only the start.
	JSON  string
	IsCut bool
	Calls int
	// Environment is that of the first call.
	Environment rule.Environment

	lastCall int
}

type spelling struct {
	kind FaultKind
	text digest
}

func (t *ToolTally) add(tool *manifest.Tool, arguments jsonval.Value, env rule.Environment, verdict decision.Verdict) {
	t.Calls++
	if verdict.Outcome == decision.RequireApproval {
		t.Approvals++
	}
	if verdict.Outcome != decision.Deny {
		t.Passed++
		return
	}
	if t.Reasons == nil {
		t.Reasons, t.byPlace = map[rule.Reason]int{}, map[string]*RuleTally{}
	}
	t.Reasons[verdict.Reason]++
	if arguments == nil {
		arguments = jsonval.Object{}
	}
	findFaults(tool.Args, nil, arguments, env, func(f fault) { t.addFault(f, env) })
}

func (t *ToolTally) addFault(f fault, env rule.Environment) {
	place := rule.Pointer(slices.Concat(f.steps...)...)
	r := t.byPlace[place]
	if r == nil {
		r = &RuleTally{Steps: f.steps, bySpelling: map[spelling]*Sample{}}
		t.byPlace[place], t.Rules = r, append(t.Rules, r)
	}
	if r.lastCall != t.Calls {
		r.Calls, r.lastCall = r.Calls+1, t.Calls
	}
	text := f.name
	if f.kind == Invalid {
		text = spell(f.value)
	}
	key := spelling{f.kind, digestOf(text)}
	if r.bySpelling[key] == nil && len(r.Samples) < maxSamplesPerRule {
		r.bySpelling[key] = t.newSample(f, env)
		r.Samples = append(r.Samples, r.bySpelling[key])
	}
	if sample := r.bySpelling[key]; sample != nil && sample.lastCall != t.Calls {
		sample.Calls, sample.lastCall = sample.Calls+1, t.Calls
	}
}

// spell gives no JSON for a value that has no canonical form.
func spell(value jsonval.Value) string {
	if jsonval.Overflows(value) {
		return "a number beyond the range of a float64"
	}
	return string(jsonval.Exact(value))
}

func (t *ToolTally) newSample(f fault, env rule.Environment) *Sample {
	sample := &Sample{Kind: f.kind, Name: f.name, JSON: spell(f.value), Environment: env}
	size := len(sample.Name) + len(sample.JSON)
	if size > cutSize && t.kept+size > maxKept {
		start := func(text string) string {
			return strings.Clone(strings.ToValidUTF8(text[:min(len(text), cutSize)], ""))
		}
		return &Sample{Kind: f.kind, Name: start(sample.Name), JSON: start(sample.JSON), IsCut: true}
	}
	t.kept += size
	return sample
}

func (t *ToolTally) finish() {
	t.byPlace = nil
	for _, r := range t.Rules {
		r.bySpelling = nil
		slices.SortStableFunc(r.Samples, func(a, b *Sample) int { return b.Calls - a.Calls })
		r.Samples = slices.Clone(r.Samples[:min(len(r.Samples), keptSamples)])
	}
}
