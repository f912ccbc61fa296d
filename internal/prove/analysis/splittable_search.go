package analysis

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// splitSearch looks for calls that add up to more than a threshold. It does no work until it is asked.
type splitSearch struct {
	sample  *jsonval.Object
	decider func() *decision.Decider
	prover  func() *claim.Prover
	// policies is nil where the manifest has none.
	policies *policy.Set
}

func newSplitSearch(m *manifest.Manifest, set *policy.Set, sample *jsonval.Object) *splitSearch {
	return &splitSearch{
		sample: sample, policies: set,
		decider: sync.OnceValue(func() *decision.Decider { return decision.New(m.WithoutDigest(), set) }),
		prover:  sync.OnceValue(func() *claim.Prover { return claim.NewProver(m.WithoutDigest(), set) }),
	}
}

func (s *splitSearch) of(tool *manifest.Tool) (answer split) {
	for _, t := range thresholdsOf(tool) {
		budget := automata.NewBudget(toolBudget)
		plain, task := plainCall(budget, tool)
		c := &claim.Claim{Tool: tool.Name, Sum: t.Path.Names, Over: t.size, Task: task}
		if s.policies != nil || tool.HasHistoryKeys() {
			answer.others = s.prover().Tools(c)[1:]
		}
		isSample := s.sample != nil && decision.WhyUncallable(tool, decision.WithTaskID(*s.sample)) == ""
		if isSample {
			c.Task = *s.sample
			plain = inTask(budget, tool, plain, c.Task)
		} else {
			for _, other := range answer.others {
				_, needed := plainCall(budget, other)
				maps.Copy(needed, c.Task)
				c.Task = needed
			}
		}
		second, isOneOperation := secondOperation(budget, tool, plain, c)
		if isOneOperation {
			continue
		}
		witness := s.inTwoCalls(c, t, plain, second)
		if witness == nil {
			witness = s.prover().Judge(c).Witness
		}
		if witness == nil || !isInPieces(witness, t) {
			continue
		}
		if !isSample && len(c.Task) > 0 && witness.Task == nil {
			witness.Task = c.Task
		}
		answer.found = []finding{splittable(tool, t, witness)}
		break
	}
	return answer
}

// plainCall is the plainest that passes a tool's rules, with a task context that fits it.
func plainCall(budget *automata.Budget, tool *manifest.Tool) (arguments, task jsonval.Object) {
	required := *tool.Args
	required.Members = slices.DeleteFunc(slices.Clone(required.Members), func(member *rule.Rule) bool { return !member.Required })
	question := solve.Question{Rules: []*rule.Rule{&required}, Task: solve.Tasks(tool.Args)[0]}
	arguments, task = jsonval.Object{}, question.Task
	if samples := question.Samples(budget); len(samples) > 0 {
		arguments, task = samples[0].Value.(jsonval.Object), samples[0].Task(task)
	}
	for i := 0; tool.IdempotencyKey != nil && i < len(tool.IdempotencyKey.Parsed.Placeholders); i++ {
		placeholder := tool.IdempotencyKey.Parsed.Placeholders[i]
		if _, present := jsonval.Lookup(task, placeholder.Path.Names); placeholder.FromTask && !present {
			task = jsonval.With(task, placeholder.Path.Names, "a")
		}
	}
	return arguments, task
}

// valuesIn are a few that pass a rule in a task.
func valuesIn(budget *automata.Budget, r *rule.Rule, task jsonval.Object) (values jsonval.Array) {
	question := solve.Question{Rules: []*rule.Rule{r}, Task: task, IsTaskFixed: true, Variety: 2}
	for _, sample := range question.Samples(budget) {
		values = append(values, sample.Value)
	}
	return values
}

// inTask replaces the arguments that do not pass in another task.
func inTask(budget *automata.Budget, tool *manifest.Tool, arguments, task jsonval.Object) jsonval.Object {
	for _, member := range tool.Args.Members {
		if value, isGiven := arguments[member.Key.Text]; isGiven && member.Check(value, task) != nil {
			if values := valuesIn(budget, member, task); values != nil {
				arguments = jsonval.With(arguments, []string{member.Key.Text}, values[0])
			}
		}
	}
	return arguments
}

// secondOperation is a call with another idempotency key. isOneOperation says that the task has only one key.
func secondOperation(budget *automata.Budget, tool *manifest.Tool, first jsonval.Object, c *claim.Claim) (second jsonval.Object, isOneOperation bool) {
	if tool.IdempotencyKey == nil {
		return first, false
	}
	for _, placeholder := range tool.IdempotencyKey.Parsed.Placeholders {
		if placeholder.FromTask {
			continue
		}
		name := placeholder.Path.Names[:1]
		member := tool.Args.Member(name[0])
		if member == nil || member.HasSources || name[0] == c.Sum[0] {
			return first, false
		}
		for _, value := range valuesIn(budget, member, c.Task) {
			if !jsonval.Equal(value, first[name[0]]) {
				return jsonval.With(first, name, value), false
			}
		}
	}
	return nil, true
}

// inTwoCalls tries the largest amount that needs no approval, and then one more. That settles most tools with far less work than a claim.
func (s *splitSearch) inTwoCalls(c *claim.Claim, t threshold, first, second jsonval.Object) *claim.Witness {
	with := func(arguments jsonval.Object, amount *big.Rat) jsonval.Object {
		return jsonval.With(arguments, c.Sum, jsonval.ParseNumber(jsonval.Decimal(amount)))
	}
	task := s.decider().Simulate(c.Task, nil, policymodel.FirstTime)
	step := decision.Step{Tool: c.Tool, Arguments: with(first, t.most)}
	if _, passes := task.Run(step); !passes {
		return nil
	}
	// At another time, a policy may refuse the same calls.
	var at time.Time
	if slices.ContainsFunc(s.policies.Files(), func(file *policy.Set) bool { return strings.Contains(file.Report.File.Text, "time") }) {
		at = task.Time
	}
	one := big.NewRat(1, 1)
	for _, amount := range []*big.Rat{new(big.Rat).Sub(t.most, one), t.most} {
		last, sum := with(second, amount), new(big.Rat).Add(t.most, amount)
		if verdict := task.Decide(c.Tool, last); verdict.Outcome == decision.Allow && !verdict.IsReplay && sum.Cmp(c.Over) > 0 {
			return &claim.Witness{Before: []decision.Step{step}, Tool: c.Tool, Arguments: last, Sum: sum, Time: at}
		}
	}
	return nil
}

// isInPieces reports whether each amount is a small one. A negative amount of a great size is condition-one-sided.
func isInPieces(w *claim.Witness, t threshold) bool {
	return !slices.ContainsFunc(w.Steps(), func(step decision.Step) bool {
		arguments, _ := step.Arguments.(jsonval.Object)
		value, _ := jsonval.Lookup(arguments, t.Path.Names)
		number, isNumber := value.(jsonval.Number)
		return step.Tool == w.Tool && isNumber && number.Size().Cmp(t.size) > 0
	})
}
