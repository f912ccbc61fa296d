package suite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Subject is a rule, a condition or a policy, which tests can make pass or fail.
type Subject struct {
	File *source.File
	Span source.Span
	// Kind is rule, condition, prerequisite, flow, limit or policy.
	Kind, Name string
	Branches   []Branch
}

// Branch is one way in which a subject can go.
type Branch struct {
	// Does says what a test does to it, such as "breaks it".
	Does    string
	IsTaken bool
}

// Gap is a subject that the tests do not fully cover: they never make it pass, or never make it fail.
type Gap struct {
	Subject
	// Lacks says what no test does.
	Lacks string
}

// ways records, for a rule, a condition or a policy, that a test has found it true, or false.
type ways map[way]bool

type way struct {
	subject any
	holds   bool
}

// Coverage lists the gaps that some results leave, and counts all that could be covered. set may be nil.
func Coverage(m *manifest.Manifest, set *policy.Set, results []Result) (gaps []Gap, total int) {
	subjects := Subjects(m, set, results)
	for _, subject := range subjects {
		var lacks []string
		for _, branch := range subject.Branches {
			if !branch.IsTaken {
				lacks = append(lacks, branch.Does)
			}
		}
		if lacks != nil {
			slices.Sort(lacks)
			gaps = append(gaps, Gap{subject, strings.Join(lacks, " or ")})
		}
	}
	return gaps, len(subjects)
}

// Subjects lists all that could be covered, with the branches that some results take. set may be nil.
func Subjects(m *manifest.Manifest, set *policy.Set, results []Result) (subjects []Subject) {
	seen, passed := ways{}, []Result{}
	for _, r := range results {
		r = r.inFull()
		if tool := m.Tool(r.Call.Tool); tool != nil && !r.HasStopped && seen.follow(tool, r.Past.Call(r.Call.Tool, r.Call.Arguments)) {
			seen.followHistory(tool, r)
			passed = append(passed, r)
		}
	}
	judge := func(key any, subject Subject, yes, no string) {
		subject.Branches = []Branch{{yes, seen[way{key, true}]}}
		if no != "" {
			subject.Branches = append(subject.Branches, Branch{no, seen[way{key, false}]})
		}
		subjects = append(subjects, subject)
	}
	visited := map[*rule.Rule]bool{}
	for _, tool := range m.Tools {
		eachRule(tool.Args, tool.Name+" ", visited, func(r *rule.Rule, name string) {
			judge(r, Subject{File: r.Key.File(), Span: r.Key.Span(), Kind: "rule", Name: name}, "passes it", "breaks it")
		})
		if tool.Approval != nil && tool.Approval.When != nil {
			when := tool.Approval.When
			judge(when, Subject{File: when.Node.File(), Span: when.Node.Span(), Kind: "condition", Name: tool.Name}, "makes it hold", "makes it false")
		}
		for _, each := range historyEntries(tool) {
			judge(each, Subject{File: each.node.File(), Span: each.node.Span(), Kind: each.kind, Name: tool.Name}, "gets past it", "is stopped by it")
		}
	}
	for i := 0; set != nil && i < len(set.Policies); i++ {
		p, no := set.Policies[i], "makes it false"
		if len(p.Clauses) == 0 {
			no = ""
		}
		if p.IsForRelease(m.Release) {
			seen.ask(m, p, passed)
			judge(p, Subject{File: p.File, Span: p.Effect.Span, Kind: "policy", Name: p.ID}, "makes it hold", no)
		}
	}
	return subjects
}

// eachRule names a rule by its path in a refusal, and an alternative by its number, from 1.
// The rules inside a named rule are shared by all its uses, and so are visited once, under the first.
func eachRule(parent *rule.Rule, name string, visited map[*rule.Rule]bool, visit func(*rule.Rule, string)) {
	enter := func(r *rule.Rule, steps ...string) {
		if r != nil && !visited[r] {
			visited[r] = true
			visit(r, name+rule.Pointer(steps...))
			eachRule(r, name+rule.Pointer(steps...), visited, visit)
		}
	}
	for i, alternative := range parent.AnyOf {
		enter(alternative, "any_of", strconv.Itoa(i+1))
	}
	if parent.AnyOf != nil {
		return
	}
	for _, member := range parent.InFileOrder() {
		enter(member, member.Key.Text)
	}
	enter(parent.Items, "items")
	enter(parent.Others, rule.OthersStep)
}

// follow notes what a call decides, and reports whether it passes the tool's rules.
func (w ways) follow(tool *manifest.Tool, call decision.Call) bool {
	if call.Arguments == nil {
		call.Arguments = jsonval.Object{}
	}
	if violation := tool.Args.CheckIn(call.Arguments, call.Environment()); violation != nil {
		callTrace{w, map[step]bool{}}.breaks(tool.Args, violation)
		return false
	}
	callTrace{w, map[step]bool{}}.passes(tool.Args, call.Arguments, call.Environment())
	if tool.Approval != nil && tool.Approval.When != nil {
		w[way{tool.Approval.When, tool.Approval.When.Parsed.Holds(call.Arguments.(jsonval.Object))}] = true
	}
	return true
}

// callTrace records the rules that one call decides. It takes each step once, since many paths may lead to a named rule.
type callTrace struct {
	ways  ways
	taken map[step]bool
}

// step is a rule with the violation, or the value, that it is looked at for.
type step struct {
	rule      *rule.Rule
	violation *rule.Violation
	value     jsonval.Identity
}

// breaks records that a call fails a rule, and the rules that contain it. To fail a union is to fail each alternative.
func (t callTrace) breaks(r *rule.Rule, violation *rule.Violation) bool {
	at := step{rule: r, violation: violation}
	if is, isTaken := t.taken[at]; isTaken {
		return is
	}
	is := r == violation.Rule || slices.ContainsFunc(r.Inner(), func(inner *rule.Rule) bool { return t.breaks(inner, violation) })
	t.taken[at] = is
	t.ways[way{r, false}] = t.ways[way{r, false}] || is
	if r != violation.Rule {
		return is
	}
	for _, alternative := range r.AnyOf {
		t.breaks(alternative, &rule.Violation{Rule: alternative})
	}
	for _, cause := range violation.Causes {
		for _, alternative := range r.AnyOf {
			t.breaks(alternative, cause)
		}
	}
	return true
}

func (t callTrace) passes(r *rule.Rule, value jsonval.Value, env rule.Environment) {
	t.ways[way{r, true}] = true
	if identity, hasParts := jsonval.IdentityOf(value); hasParts {
		at := step{rule: r, value: identity}
		if t.taken[at] {
			return
		}
		t.taken[at] = true
	}
	for _, alternative := range r.AnyOf {
		if alternative.CheckIn(value, env) == nil {
			t.passes(alternative, value, env)
		}
	}
	if r.AnyOf != nil {
		return
	}
	object, _ := value.(jsonval.Object)
	for name, member := range object {
		if inner := cmp.Or(r.Member(name), r.Others); inner != nil {
			t.passes(inner, member, env)
		}
	}
	items, _ := value.(jsonval.Array)
	for i := 0; r.Items != nil && i < len(items); i++ {
		t.passes(r.Items, items[i], env)
	}
}

// ask evaluates a policy alone, since a verdict names only those that decide.
func (w ways) ask(m *manifest.Manifest, p *policy.Policy, results []Result) {
	alone := (&policy.Set{Policies: []*policy.Policy{p}}).For(m.Release, m.ToolNames())
	for _, r := range results {
		arguments, _ := r.Call.Arguments.(jsonval.Object)
		said := alone.Decide(policy.Request{Tool: r.Call.Tool, Arguments: arguments, Task: r.Past.Call(r.Call.Tool, nil).Task, Counters: r.Past.Counts, Marks: r.Past.Carried, Time: r.Past.Time})
		if p.IsFor(r.Call.Tool) && said.Outcome != policy.Failed {
			w[way{p, len(said.Policies) > 0}] = true
		}
	}
}
