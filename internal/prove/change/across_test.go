package change

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// holdToGate replays a witness from its JSON, as `eval --before` does.
func holdToGate(sides [2]Release, c Change) error {
	w := c.Witness
	arguments, _ := jsonval.Parse(string(w.Arguments))
	task, _ := jsonval.Parse(string(w.Task))
	history, _ := jsonval.Parse(cmp.Or(string(w.History), "[]"))
	steps, err := decision.ParseSteps(history)
	if err != nil {
		return err
	}
	for i, want := range []decision.Outcome{w.Before, w.After} {
		d := decision.New(sides[i].Manifest, sides[i].Policy)
		s := d.Simulate(task.(jsonval.Object), circumstancesAt(w.Counters, w.Time).History.(decision.Counts), w.Time)
		for _, step := range steps {
			if _, passes := s.Run(step); !passes {
				return fmt.Errorf("side %d refuses %v", i, step)
			}
		}
		got := s.Decide(c.Tool, arguments)
		switch env := s.Call("", nil).Environment(); c.Key {
		case "prompts":
			got = d.CheckPrompt(c.Prompt, arguments, env)
		case "resources":
			got = d.CheckResource(arguments.(jsonval.Object)["uri"], env)
		}
		if got.Outcome != want || directionOf(w.rise()) != c.Direction {
			return fmt.Errorf("side %d gives %s for %+v", i, got.Outcome, w)
		}
	}
	return nil
}

func releaseFrom(r historygen.Release) Release {
	release := Release{Manifest: new(manifest.Compiler).Compile(source.New("m.yaml", r.Manifest))}
	if r.Policy != "" {
		release.Policy = policy.Compile(source.New("p", r.Policy))
	}
	return release
}

const shop = `release: r
version: v
policy: p
resources: [{ one_of_result: [{ tool: find, path: uri }] }]
prompts: { p: { args: { a: { one_of_result: [{ tool: find, path: name }], required: true } } } }
tools:
  find: { args: { who: { one_of_context: [me], required: true } }, marks: [private, spare], approval: {} }
  read: { args: { file: { enum: [a, b], required: true } } }
  page: { when_marked: [{ marks: [private] }, { marks: [secret], then: approve }] }
  mail: {}
  pay:
    args:
      order: { type: string, one_of_result: [{ tool: find, path: orders.id }], required: true }
      n: { type: integer, min: 1, max: 500, required: true }
    effect: irreversible
    limits:
      - { sum: n, max: 100, per: task, then: approve }
      - { sum: n, max: 2000, per: 24h }
      - { max: 1, per: 30d, by: order }
  close: { after: [pay] }
  ping: { limits: [{ max: 5000, per: 1h }] }
---
permit (principal, action, resource);
@marks("secret") permit (principal, action == Action::"read", resource) when { resource.args.file == "b" };
forbid (principal, action == Action::"mail", resource) when { context.marks.contains("private") };
`

// Each change is its direction and tool, and the number of earlier calls in its witness, if it has one.
func TestRulesAcrossCalls(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"max: 100,", "max: 200,", "wider pay 1"},
		{"max: 100,", "max: 50,", "narrower pay 1"},
		{"max: 2000", "max: 3000", "wider pay 5"},
		{"max: 5000", "max: 6000", "wider ping"},
		{"      - { sum: n, max: 2000, per: 24h }\n", "", "wider pay 5"},
		{"mail: {}", "mail: { limits: [{ max: 2, per: task }] }", "narrower mail 2"},
		{"per: task, then: approve", "per: task", "narrower pay 1"},
		{"24h", "1h", "wider pay"},
		{"24h", "7d", "narrower pay"},
		{"24h", "task", "wider pay, narrower pay"},
		{"max: 1, per: 30d", "max: 2, per: 30d", "wider pay 2"},
		{", by: order", "", "narrower pay 2"},
		{"24h", "24h, by: order", "wider pay 5"},
		{"sum: n, max: 2000", "max: 3", "wider pay, narrower pay 4"},
		{"max: 500,", "max: 600,", "wider pay 1"},
		{"after: [pay]", "after: [find]", "wider close 1"},
		{"after: [pay]", "after: [pay, read]", "narrower close 2"},
		{"{ marks: [private] }", "{ marks: [private], then: approve }", "wider page 1"},
		{"{ marks: [private] }", "{ marks: [private, secret] }", "wider page 1"},
		{"[private, spare], approval: {} }", "[spare], approval: {} }\n  x: { marks: [private], args: { a: { const: 1, min: 2, required: true } } }", "wider page 1, wider mail 1"},
		{`file == "b"`, `file == "a"`, "wider page 1, narrower page 1"},
		{"private", "personal", ""},
		{"secret", "hidden", ""},
		{", spare", "", ""},
		{"{ marks: [private] }, { marks: [secret], then: approve }", "{ marks: [secret], then: approve }, { marks: [private] }", ""},
		{"orders.id", "items.id", "narrower pay 1, wider pay 1"},
		{"one_of_result: [{ tool: find, path: orders.id }], ", "", "wider pay 0"},
		{"path: uri", "path: link", "wider resources/read 1, narrower resources/read 1"},
		{"path: name }", "path: name }, { tool: read, path: name }", "wider prompts/get 1"},
		{"  mail: {}", "  mail: {}\n  a: {}\n  b: { after: [a] }", "wider a 0, wider b"},
	} {
		var sides [2]Release
		for i, text := range []string{shop, strings.ReplaceAll(shop, c.from, c.to)} {
			yaml, cedar, _ := strings.Cut(text, "---\n")
			sides[i] = releaseFrom(historygen.Release{Manifest: yaml, Policy: cedar})
		}
		var got []string
		changes := Compare(sides[0], sides[1])
		for _, change := range changes {
			got = append(got, fmt.Sprint(change.Direction, " ", change.Tool))
			if change.Witness != nil {
				got[len(got)-1] += fmt.Sprint(" ", len(change.Witness.Steps))
				if err := holdToGate(sides, change); err != nil {
					t.Errorf("%q to %q: %v", c.from, c.to, err)
				}
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q to %q gives %q, want %s\n%+v", c.from, c.to, got, c.want, changes)
		}
	}
}

func TestAMarkThatDependsOnAnother(t *testing.T) {
	const chain = `release: r
version: v
policy: p
tools:
  web: { marks: [untrusted] }
  mail: { marks: [untrusted] }
  secret: {}
  copy: {}
  send: { when_marked: [{ marks: [leaked] }] }
---
permit (principal, action, resource);
@marks("tainted") permit (principal, action == Action::"secret", resource) when { context.marks.contains("untrusted") };
@marks("leaked") permit (principal, action == Action::"copy", resource) when { context.marks.contains("tainted") };
`
	for edit, isSame := range map[[2]string]bool{
		{"web: { marks: [untrusted] }", "web: {}"}: false, {"untrusted", "foreign"}: true, {"tainted", "mixed"}: true, {"copy: {}", "copy: { marks: [spare] }"}: true,
	} {
		var sides [2]Release
		for i, text := range []string{chain, strings.ReplaceAll(chain, edit[0], edit[1])} {
			yaml, cedar, _ := strings.Cut(text, "---\n")
			sides[i] = releaseFrom(historygen.Release{Manifest: yaml, Policy: cedar})
		}
		changes := Compare(sides[0], sides[1])
		if isSame != (changes == nil) || !isSame && !has(changes, Wider) && !has(changes, Unknown) {
			t.Errorf("%q gives %+v", edit, changes)
		}
	}
}

func TestALimitThatLosesTheTypeOfItsGroups(t *testing.T) {
	release := func(to string) Release {
		return releaseFrom(historygen.Release{Manifest: "release: r\nversion: v\ntools: { t: { args: { to: { " + to + ", required: true } }, limits: [{ max: 1, per: task, by: to }] } }"})
	}
	const address, listed = "type: email", "enum: [a@b.example, A@b.example]"
	for sides, want := range map[[2]string]string{
		{address, listed}: "[narrower unknown]", {listed, address}: "[narrower wider]", {address, address + ", domains: [b.example]"}: "[narrower]",
		{listed, address + ", " + listed}: "[narrower]",
		{"any_of: [{ type: path, under: [a, b] }, { pattern: '[a-z./]+' }]", "any_of: [{ type: path, under: [a] }, { pattern: '[a-z./]+' }]"}: "[narrower unknown]",
	} {
		var got []Direction
		for _, change := range Compare(release(sides[0]), release(sides[1])) {
			got = append(got, change.Direction)
		}
		slices.Sort(got)
		if fmt.Sprint(slices.Compact(got)) != want {
			t.Errorf("%q gives %v", sides, got)
		}
	}
}

// mutated takes one line from another release, or drops one.
func mutated(random *rand.Rand, r historygen.Release) historygen.Release {
	donor := historygen.New(random)
	text, from := &r.Manifest, donor.Manifest
	if r.Policy != "" && donor.Policy != "" && random.IntN(2) == 0 {
		text, from = &r.Policy, donor.Policy
	}
	lines, donated := strings.Split(*text, "\n"), strings.Split(from, "\n")
	at, line := random.IntN(len(lines)), donated[random.IntN(len(donated))]
	switch random.IntN(3) {
	case 0:
		lines = slices.Delete(lines, at, at+1)
	case 1:
		lines = slices.Insert(lines, at, line)
	default:
		key, _, _ := strings.Cut(lines[at], ":")
		lines[at] = line
		if i := slices.IndexFunc(donated, func(each string) bool { return strings.HasPrefix(each, key+":") }); i >= 0 {
			lines[at] = donated[i]
		}
	}
	*text = strings.Join(lines, "\n")
	return r
}

// findWider walks at random through histories that both sides accept, and tries every call after each.
func findWider(random *rand.Rand, deciders [2]*decision.Decider) string {
	for range 6 {
		at := policymodel.FirstTime.Add(time.Duration(random.IntN(24)) * time.Hour)
		tasks := [2]*decision.Simulation{deciders[0].Simulate(historygen.Task, nil, at), deciders[1].Simulate(historygen.Task, nil, at)}
		var history []decision.Step
		for range 5 {
			var accepted []decision.Step
			for _, tool := range historygen.Tools {
				for _, arguments := range historygen.Arguments() {
					before, after := tasks[0].Decide(tool, arguments), tasks[1].Decide(tool, arguments)
					switch {
					case before.IsReplay || after.IsReplay:
					case rank[after.Outcome] > rank[before.Outcome]:
						return fmt.Sprintf("%s %s after %v", tool, jsonval.Exact(arguments), history)
					case after.Outcome != decision.Deny:
						accepted = append(accepted, decision.Step{Tool: tool, Arguments: arguments, Result: historygen.Everything, IsApproved: true})
					}
				}
			}
			if accepted == nil {
				break
			}
			step := accepted[random.IntN(len(accepted))]
			tasks[0].Run(step)
			tasks[1].Run(step)
			history = append(history, step)
		}
	}
	return ""
}

func TestNoWideningAcrossCallsIsMissed(t *testing.T) {
	verdicts := map[Direction]int{}
	proptest.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		texts := [2]historygen.Release{historygen.New(random)}
		var sides [2]Release
		var deciders [2]*decision.Decider
		for deciders[1] == nil || texts[0] == texts[1] {
			texts[1] = mutated(random, texts[0])
			for i, text := range texts {
				sides[i] = releaseFrom(text)
				deciders[i] = decision.New(sides[i].Manifest, sides[i].Policy)
			}
		}
		changes := Compare(sides[0], sides[1])
		verdict := Verdict(changes)
		verdicts[verdict]++
		for _, change := range changes {
			if change.Witness == nil {
				continue
			}
			if err := holdToGate(sides, change); err != nil {
				t.Fatalf("%v\n%v\n%v", texts[0], texts[1], err)
			}
		}
		if verdict == Same || verdict == Narrower {
			if call := findWider(random, deciders); call != "" {
				t.Fatalf("%v\n%v\nis %s, but %s is wider", texts[0], texts[1], verdict, call)
			}
		}
	})
	t.Log(verdicts)
	if min(verdicts[Same], verdicts[Wider], verdicts[Narrower]) < 15 {
		t.Errorf("too few of some verdict: %v", verdicts)
	}
}
