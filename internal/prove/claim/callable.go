package claim

import (
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// callable is a tool with its classes of calls.
type callable struct {
	tool   *manifest.Tool
	task   jsonval.Object
	policy *policymodel.Model
	// worlds have the counters and times that its policies tell apart.
	worlds []policymodel.World
	// claimed is the claim's rule for all the arguments, or nil for another tool.
	claimed *rule.Rule
	scales  []*scale
	keys    []*key
	// known has the classes for each choice of the sources that have answered.
	known map[string][]class
	// values has those that a witness may use at each path.
	values map[string]*values
}

// class stands for the calls that nothing tells from one sample. They pass the tool's rules, and as a task's first call they would need no approval.
type class struct {
	arguments jsonval.Object
	isClaimed bool
}

func (in *inquiry) newCallable(tool *manifest.Tool) *callable {
	c := &callable{tool: tool, task: in.task, known: map[string][]class{}, values: map[string]*values{}}
	c.policy = policymodel.ForTask(in.budget, in.policies, in.manifest, tool.Name, in.task)
	c.worlds = slices.DeleteFunc(c.policy.Worlds(in.budget), func(w policymodel.World) bool { return len(w.Marks) > 0 })
	for _, limit := range tool.Limits {
		if limit.Sum != nil {
			c.measure(limit.Sum.Names, limit.Max)
		}
	}
	return c
}

// measure makes the classes tell apart the sizes at a path, above all on the two sides of one.
func (c *callable) measure(path []string, size *big.Rat) {
	s := c.scaleAt(path)
	if s == nil {
		s = &scale{path: path}
		c.scales = append(c.scales, s)
	}
	s.sizes = append(s.sizes, size)
}

func (c *callable) scaleAt(path []string) *scale {
	for _, s := range c.scales {
		if slices.Equal(s.path, path) {
			return s
		}
	}
	return nil
}

func (c *callable) rules() []*rule.Rule {
	if c.claimed == nil {
		return []*rule.Rule{c.tool.Args}
	}
	return []*rule.Rule{c.tool.Args, c.claimed}
}

// classes are those of the calls that can be made once some tools have succeeded, since those may have returned anything.
func (in *inquiry) classes(c *callable, succeeded set) []class {
	answered := make([]byte, len(c.tool.Sources))
	for i, source := range c.tool.Sources {
		answered[i] = solve.Flag(succeeded.has(source.Tool))
	}
	classes, isKnown := c.known[string(answered)]
	if isKnown {
		return classes
	}
	question := c.question()
	if slices.ContainsFunc(c.scales, (*scale).hasTooManyCuts) {
		in.budget.Abandon()
	}
	question.Returns = func(path rule.ResultPath) bool { return succeeded.has(path.Tool) }
	for _, sample := range question.Samples(in.budget) {
		if arguments, _ := sample.Value.(jsonval.Object); sample.Passes(0) && c.passesAlone(arguments) {
			classes = append(classes, class{arguments: arguments, isClaimed: c.claimed != nil && sample.Passes(1)})
		}
	}
	c.known[string(answered)] = classes
	return classes
}

func (c *callable) question() solve.Question {
	question := c.policy.Question(c.rules()...)
	question.Task, question.IsTaskFixed = c.task, true
	if approval := c.tool.Approval; approval != nil && approval.When != nil {
		question.Probes = append(question.Probes, solve.ConditionProbes(approval.When.Parsed)...)
	}
	for _, path := range templatePaths(c.tool) {
		question.Probes = append(question.Probes, solve.Presence(path))
	}
	for _, s := range c.scales {
		if s.cuts == nil {
			s.cut(question)
		}
		question.Probes = append(question.Probes, s.probe())
	}
	for _, k := range c.keys {
		question.Probes = append(question.Probes, k.probe())
	}
	return question
}

// templatePaths lead to the arguments that a tool's idempotency key reads.
func templatePaths(tool *manifest.Tool) (paths [][]string) {
	for i := 0; tool.IdempotencyKey != nil && i < len(tool.IdempotencyKey.Parsed.Placeholders); i++ {
		if placeholder := tool.IdempotencyKey.Parsed.Placeholders[i]; !placeholder.FromTask {
			paths = append(paths, placeholder.Path.Names)
		}
	}
	return paths
}

// passesAlone applies what the manifest asks of a call beyond its rules, as far as that does not depend on other calls.
func (c *callable) passesAlone(arguments jsonval.Object) bool {
	tool := c.tool
	if tool.IdempotencyKey != nil {
		if _, missing := tool.IdempotencyKey.Parsed.Render(arguments, c.task); missing != nil {
			return false
		}
	}
	for _, limit := range tool.Limits {
		if limit.By != nil && limit.By.FromTask {
			if _, present := jsonval.Lookup(c.task, limit.By.Names); !present {
				return false
			}
		}
		amount := big.NewRat(1, 1)
		if limit.Sum != nil {
			amount = sizeAt(arguments, limit.Sum.Names)
		}
		if amount.Cmp(limit.Max) > 0 {
			return false
		}
	}
	return tool.Approval == nil || tool.Approval.When != nil && !tool.Approval.When.Parsed.Holds(arguments)
}
