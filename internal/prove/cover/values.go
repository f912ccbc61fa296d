package cover

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// values proposes values for rules in one task context, the most readable first.
type values struct {
	env                        rule.Environment
	budget                     *automata.Budget
	pools, variants, varieties map[*rule.Rule]jsonval.Array
}

// A named rule can stand in very many places, so a rule gets at most this many variants.
const maxVariants = 3000

func newValues(task jsonval.Object) *values {
	return &values{
		env: rule.Environment{Task: task, Results: decision.AnyResults{}}, budget: automata.NewBudget(8 * questionBudget),
		pools: map[*rule.Rule]jsonval.Array{}, variants: map[*rule.Rule]jsonval.Array{}, varieties: map[*rule.Rule]jsonval.Array{},
	}
}

func (v *values) passes(r *rule.Rule, value jsonval.Value) bool {
	return r.CheckIn(value, v.env) == nil
}

// plain is the first value that passes.
func (v *values) plain(r *rule.Rule) (value jsonval.Value, exists bool) {
	pool := v.pool(r)
	if i := slices.IndexFunc(pool, func(value jsonval.Value) bool { return v.passes(r, value) }); i >= 0 {
		return pool[i], true
	}
	return nil, false
}

func (v *values) held(r *rule.Rule) (held jsonval.Array) {
	for _, path := range r.Context {
		value, present := jsonval.Lookup(v.env.Task, path)
		if items, isArray := value.(jsonval.Array); isArray {
			held = append(held, items[:min(len(items), 20)]...)
		}
		if present {
			held = append(held, value)
		}
	}
	return held
}

// pool has values that pass a rule and values that break it. Those of its own type come first, unless they are hard to read.
func (v *values) pool(r *rule.Rule) jsonval.Array {
	if known, has := v.pools[r]; has || r == nil {
		return slices.Clip(known)
	}
	model := r.Model(v.env.Task)
	pool := slices.Concat(v.held(r), model.Values, v.built(r, model))
	for _, alternative := range r.AnyOf {
		pool = append(pool, v.pool(alternative)...)
	}
	if r.AnyOf == nil {
		pool = slices.Concat(pool, usual(r, model, pool), model.Examples)
	}
	if r.Members == nil && r.Items == nil || !slices.ContainsFunc(pool, func(value jsonval.Value) bool { return v.passes(r, value) }) {
		question := solve.Question{Rules: []*rule.Rule{r, {Type: r.Type, Open: true}}, Task: v.env.Task}
		for _, sample := range question.Samples(v.budget.Share(questionBudget)) {
			pool = append(pool, sample.Value)
		}
	}
	pool = distinct(append(pool, ofEachType...))
	slices.SortStableFunc(pool, func(a, b jsonval.Value) int { return oddness(a) - oddness(b) })
	v.pools[r] = pool
	return slices.Clip(pool)
}

func distinct(all jsonval.Array) jsonval.Array {
	isListed := map[string]bool{}
	return slices.DeleteFunc(all, func(value jsonval.Value) bool {
		key := string(jsonval.Exact(value))
		wasListed := isListed[key]
		isListed[key] = true
		return wasListed
	})
}

// built are objects with what they require, and arrays of the lengths that matter.
func (v *values) built(r *rule.Rule, model rule.Model) (built jsonval.Array) {
	switch r.Type {
	case rule.Object:
		object := jsonval.Object{}
		for _, member := range r.Members {
			if member.Required {
				object[member.Key.Text], _ = v.plain(member)
			}
		}
		return jsonval.Array{object}
	case rule.Array:
		item, _ := v.plain(r.ForItem())
		lengths := []int{1, 0}
		if model.MinLen != nil {
			lengths = []int{max(1, *model.MinLen), max(0, *model.MinLen-1), 0}
		}
		if model.MaxLen != nil && *model.MaxLen < 10 {
			lengths = slices.Insert(lengths, 1, *model.MaxLen+1)
		}
		for _, length := range lengths {
			built = append(built, slices.Repeat(jsonval.Array{item}, min(length, maxVariants)))
		}
		return built
	default:
		return nil
	}
}

// variantsOf is a rule's pool, and values that try out each rule inside it.
func (v *values) variantsOf(r *rule.Rule) jsonval.Array {
	if known, has := v.variants[r]; has {
		return known
	}
	all := v.pool(r)
	for _, alternative := range r.AnyOf {
		all = append(all, v.variantsOf(alternative)...)
	}
	if r.AnyOf == nil {
		for _, base := range v.built(r, r.Model(v.env.Task)) {
			all = append(all, v.changed(r, base)...)
		}
	}
	all = distinct(slices.Clone(all))
	v.variants[r] = all[:min(len(all), maxVariants)]
	return v.variants[r]
}

// changed are the values that differ from an object in one member, or from an array in its first item.
func (v *values) changed(r *rule.Rule, base jsonval.Value) (all jsonval.Array) {
	if items, _ := base.(jsonval.Array); len(items) > 0 && r.Items != nil {
		for _, item := range v.variantsOf(r.Items) {
			all = append(all, append(jsonval.Array{item}, items[1:]...))
		}
	}
	object, isObject := base.(jsonval.Object)
	if !isObject {
		return all
	}
	vary := func(name string, inner *rule.Rule) {
		for _, value := range v.variantsOf(inner) {
			all = append(all, jsonval.With(object, []string{name}, value))
		}
	}
	for _, member := range r.InFileOrder() {
		vary(member.Key.Text, member)
		all = append(all, without(object, member.Key.Text))
	}
	if r.Others != nil {
		name := "extra"
		for r.Member(name) != nil {
			name += "_"
		}
		vary(name, r.Others)
	}
	return all
}

// plainer gives the arguments that no probe reads their plain values.
func (v *values) plainer(r *rule.Rule, sample jsonval.Value, probes []solve.Probe) jsonval.Value {
	object, _ := sample.(jsonval.Object)
	for _, member := range r.Members {
		name := member.Key.Text
		_, has := object[name]
		isRead := slices.ContainsFunc(probes, func(probe solve.Probe) bool { return len(probe.Path) == 0 || probe.Path[0] == name })
		if value, exists := v.plain(member); has && exists && !isRead {
			object = jsonval.With(object, []string{name}, value)
		}
	}
	return object
}

// neighbours differ from a value in one string or number. Each of those gives about so many, which may not all pass.
func (v *values) neighbours(r *rule.Rule, value jsonval.Value, count int) (others jsonval.Array) {
	switch value := value.(type) {
	case jsonval.Object:
		for _, member := range r.InFileOrder() {
			inner, has := value[member.Key.Text]
			if !has {
				inner, _ = v.plain(member)
			}
			for _, other := range v.neighbours(member, inner, count) {
				others = append(others, jsonval.With(value, []string{member.Key.Text}, other))
			}
		}
		return others
	case jsonval.Array:
		for i := 0; i < min(1, len(value)) && r.ForItem() != nil; i++ {
			for _, other := range v.neighbours(r.ForItem(), value[0], count) {
				others = append(others, append(jsonval.Array{other}, value[1:]...))
			}
		}
	case jsonval.Number:
		for step := 1; step <= count && !value.Overflows(); step++ {
			others = append(others, value.TruncatedPlus(-step), value.TruncatedPlus(step))
		}
	case string:
		for step := 1; step <= count; step++ {
			others = append(others, numbered(value, step))
		}
		if len(others) > 0 && !v.passes(r, others[0]) {
			others = v.several(r)
		}
	}
	return slices.DeleteFunc(append(others, v.pool(r)...), func(other jsonval.Value) bool { return oddness(other) > 1 || !v.passes(r, other) })
}

// several asks the engine for different values that pass.
func (v *values) several(r *rule.Rule) jsonval.Array {
	if _, has := v.varieties[r]; !has {
		v.varieties[r] = nil
		for _, sample := range (solve.Question{Rules: []*rule.Rule{r}, Task: v.env.Task, Variety: 24}).Samples(v.budget.Share(questionBudget)) {
			v.varieties[r] = append(v.varieties[r], sample.Value)
		}
	}
	return slices.Clone(v.varieties[r])
}
