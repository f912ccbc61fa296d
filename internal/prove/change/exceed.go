package change

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// A witness that needs more calls to its own tool is left out.
const maxRepeats = 100

// series is calls to one tool that all add to one total of a limit, and otherwise differ as much as they can.
type series struct {
	*comparison
	gap
	limit manifest.Limit
	first candidate
	// values has others for each argument that may vary.
	values map[string]jsonval.Array
}

// exceed looks for calls that both sides accept, until a limit of one side stops the next.
func (c *comparison) exceed(g gap, limit manifest.Limit) (witness *Witness, isTooLong bool) {
	s := &series{comparison: c, gap: g, limit: limit}
	for _, s.first = range c.candidates() {
		p := c.prepare(c.start(s.first), s.first, "")
		if p == nil {
			continue
		}
		if s.values == nil {
			s.findValues(p.task)
		}
		witness, isTooLong = s.run(p)
		if witness != nil || isTooLong || c.trials.IsSpent() {
			break
		}
	}
	return witness, isTooLong
}

func (s *series) findValues(task jsonval.Object) {
	s.values = map[string]jsonval.Array{}
	for _, member := range s.tools[0].Args.Members {
		name := member.Key.Text
		other := s.tools[1].Args.Member(name)
		if by := s.limit.By; other == nil || by != nil && !by.FromTask && by.Names[0] == name {
			continue
		}
		question := solve.Question{Rules: []*rule.Rule{member.Unbound(), other.Unbound()}, Task: task, Variety: maxRepeats + 1}
		for _, sample := range question.Samples(s.trials.Share(toolBudget / 20)) {
			if sample.Passes(0) && sample.Passes(1) && len(s.values[name]) <= maxRepeats {
				s.values[name] = append(s.values[name], sample.Value)
			}
		}
	}
}

// run makes the largest call that both sides accept, again and again. It tries its calls in a task that holds all the values.
func (s *series) run(p *past) (witness *Witness, isTooLong bool) {
	var nodes []*syntax.Node
	for _, limit := range s.tools[s.strict].Limits {
		nodes = append(nodes, limit.Node)
	}
	ample := p
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		for _, value := range s.values[name] {
			ample = s.supplied(ample, jsonval.Object{name: value})
		}
	}
	tasks, passes := s.replay(ample)
	for count := 0; passes && count <= maxRepeats; count++ {
		var accepted jsonval.Object
		for _, amount := range s.amounts(tasks, count) {
			arguments, verdicts := s.freshCall(tasks, amount, count)
			switch {
			case arguments == nil:
			case s.shows(verdicts, nodes):
				return s.witnessOf(s.gap, nodes, s.supplied(p, arguments), arguments), false
			case accepted == nil && verdicts[0].Outcome != decision.Deny && verdicts[1].Outcome != decision.Deny:
				accepted = arguments
			}
		}
		if accepted == nil {
			return nil, false
		}
		for _, task := range tasks {
			task.Run(decision.Step{Tool: s.name, Arguments: accepted, IsApproved: true})
		}
		p = s.supplied(p, accepted).then(s.name, accepted)
	}
	return nil, passes
}

// amounts are those worth trying next, the largest first. For a count of calls there is only nil.
func (s *series) amounts(tasks [2]*decision.Simulation, count int) []jsonval.Value {
	if s.limit.Sum == nil {
		return []jsonval.Value{nil}
	}
	path := s.limit.Sum.Names
	edges := []*big.Rat{big.NewRat(1, 1)}
	for _, number := range s.question().NumbersAt(path) {
		if !number.Overflows() {
			edges = append(edges, number.Size())
		}
	}
	for side, tool := range s.tools {
		checked, _ := s.sides[side].decider.Check(tasks[side].Call(s.name, s.first.arguments))
		for i, limit := range tool.Limits {
			if checked != nil && limit.Sum.String() == s.limit.Sum.String() {
				edges = append(edges, limit.Max, new(big.Rat).Sub(limit.Max, tasks[side].Total(checked.Additions[i].Tally)))
			}
		}
	}
	var sizes []*big.Rat
	for _, edge := range edges {
		// Where nothing else can vary, each call needs an amount of its own.
		for _, step := range []*big.Rat{new(big.Rat), big.NewRat(1, 1), big.NewRat(-1, 1), big.NewRat(-int64(count), 1), big.NewRat(1, 100)} {
			if size := new(big.Rat).Add(edge, step); size.Sign() > 0 {
				sizes = append(sizes, size)
			}
		}
	}
	slices.SortFunc(sizes, func(a, b *big.Rat) int { return cmp.Or(riseOf(a.IsInt(), b.IsInt()), b.Cmp(a)) })
	var amounts []jsonval.Value
	for _, size := range slices.CompactFunc(sizes, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 }) {
		for _, sign := range []string{"", "-"} {
			amount := jsonval.ParseNumber(sign + jsonval.Decimal(size))
			if s.takes(path, amount) {
				amounts = append(amounts, amount)
				break
			}
		}
	}
	return amounts
}

func (s *series) takes(path []string, value jsonval.Value) bool {
	return !slices.ContainsFunc(s.rules(), func(r *rule.Rule) bool { return r.At(path) != nil && r.At(path).Unbound().Check(value, nil) != nil })
}

// freshCall has an amount, and is no repeat of an earlier call. It prefers one that some side lets through.
func (s *series) freshCall(tasks [2]*decision.Simulation, amount jsonval.Value, count int) (jsonval.Object, [2]decision.Verdict) {
	first := s.first.arguments
	all, single := first, []jsonval.Object{}
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		value := s.values[name][count%len(s.values[name])]
		single = append(single, jsonval.With(first, []string{name}, value))
		if _, isGiven := first[name]; isGiven {
			all = jsonval.With(all, []string{name}, value)
		}
	}
	for _, arguments := range slices.Concat([]jsonval.Object{first, all}, single) {
		if amount != nil {
			arguments = jsonval.With(arguments, s.limit.Sum.Names, amount)
		}
		if !s.trials.Spend(decisionCost) {
			break
		}
		verdicts, isFresh := s.decide(tasks, arguments)
		lenient := verdicts[1-s.strict]
		isHeldBack := s.limit.Then == manifest.Approve && lenient.Outcome == decision.RequireApproval && s.keepsAGroup(first, arguments)
		if isFresh && lenient.Outcome != decision.Deny && !isHeldBack {
			return arguments, verdicts
		}
	}
	return nil, [2]decision.Verdict{}
}

// keepsAGroup reports whether the lenient side keeps totals by an argument that a call has left as it was, though it could vary.
func (s *series) keepsAGroup(first, arguments jsonval.Object) bool {
	return slices.ContainsFunc(s.tools[1-s.strict].Limits, func(limit manifest.Limit) bool {
		by := limit.By
		return by != nil && !by.FromTask && len(s.values[by.Names[0]]) > 1 && jsonval.Equal(first[by.Names[0]], arguments[by.Names[0]])
	})
}

// supplied has the task context or an earlier result hold each bound argument that differs from the first call's.
func (s *series) supplied(p *past, arguments jsonval.Object) *past {
	for _, tool := range s.tools {
		for _, member := range tool.Args.Members {
			value, isGiven := arguments[member.Key.Text]
			if !isGiven || !member.IsBound() || jsonval.Equal(value, s.first.arguments[member.Key.Text]) {
				continue
			}
			if i := slices.IndexFunc(member.Sources, func(source rule.Source) bool { return p.indexOf(source.Tool) >= 0 }); i >= 0 {
				p = p.returning(member.Sources[i].Holding(value))
			} else if member.Context != nil {
				p = p.holding(jsonval.With(nil, member.Context[0], value))
			}
		}
	}
	return p
}
