package claim

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func (in *inquiry) isClaimed(arguments jsonval.Object) bool {
	return in.passes(in.target.claimed, arguments)
}

func (in *inquiry) passes(r *rule.Rule, value jsonval.Value) bool {
	in.budget.Spend(moveCost)
	return r.CheckIn(value, rule.Environment{Task: in.task, Results: decision.AnyResults{}}) == nil
}

// variants are a class's sample, and then calls that are other operations or count towards other totals. They keep its value at fixed.
// wanted is about how many will be asked for.
func (in *inquiry) variants(c *callable, like class, fixed []string, wanted int) iter.Seq[jsonval.Object] {
	var paths [][]string
	for _, limit := range c.tool.Limits {
		if limit.By != nil && !limit.By.FromTask {
			paths = append(paths, limit.By.Names)
		}
	}
	grouping := len(paths)
	if c.tool.Effect != manifest.Read && c.tool.Repeat != manifest.Run {
		paths = append(paths, operationPaths(c.tool)...)
	}
	hasSeveralQuotas := grouping > 1 || grouping > 0 && c.tool.IdempotencyKey != nil
	var own [][]string
	for _, path := range paths {
		isListed := slices.ContainsFunc(own, func(other []string) bool { return slices.Equal(other, path) })
		holdsFixed := len(path) <= len(fixed) && slices.Equal(path, fixed[:len(path)])
		if !isListed && !holdsFixed {
			own = append(own, path)
		}
	}
	return func(yield func(jsonval.Object) bool) {
		offer := func(arguments jsonval.Object) bool {
			return !in.budget.IsSpent() && (like.isClaimed && !in.isClaimed(arguments) || yield(arguments))
		}
		if !hasSeveralQuotas || offer(like.arguments) && in.varyTogether(c, like, own, wanted/2, offer) {
			in.vary(c, like, own, wanted, offer)
		}
	}
}

// varyTogether yields calls that differ from each other at all the paths, as they must where each path has a quota of its own.
func (in *inquiry) varyTogether(c *callable, like class, paths [][]string, most int, yield func(jsonval.Object) bool) bool {
	for i := range most {
		arguments, varied := like.arguments, 0
		for _, path := range paths {
			own, _ := jsonval.Lookup(like.arguments, path)
			others := slices.DeleteFunc(slices.Clone(in.valuesAt(c, like, path, most)), func(value jsonval.Value) bool { return jsonval.Equal(own, value) })
			if i < len(others) {
				arguments, varied = jsonval.With(arguments, path, others[i]), varied+1
			}
		}
		if varied < 2 {
			break
		}
		if !yield(arguments) {
			return false
		}
	}
	return true
}

// vary yields each combination of values at some paths, with the first path changing fastest.
func (in *inquiry) vary(c *callable, like class, paths [][]string, wanted int, yield func(jsonval.Object) bool) bool {
	if len(paths) == 0 {
		return yield(like.arguments)
	}
	rest, path := paths[:len(paths)-1], paths[len(paths)-1]
	if !in.vary(c, like, rest, wanted, yield) {
		return false
	}
	own, present := jsonval.Lookup(like.arguments, path)
	for _, value := range in.valuesAt(c, like, path, wanted) {
		other := class{arguments: jsonval.With(like.arguments, path, value), isClaimed: like.isClaimed}
		if (!present || !jsonval.Equal(own, value)) && !in.vary(c, other, rest, wanted, yield) {
			return false
		}
	}
	return true
}

// The engine is asked for at most so many values of a rule. More are made from those.
const maxVariety = 12

// valuesAt are different values that pass the rules at a path.
func (in *inquiry) valuesAt(c *callable, like class, path []string, wanted int) jsonval.Array {
	rules := []*rule.Rule{c.tool.Args.At(path)}
	if rules[0] == nil {
		rules[0] = rule.Anything
	}
	if like.isClaimed && c.claimed.At(path) != nil {
		rules = append(rules, c.claimed.At(path))
	}
	name := strconv.FormatBool(like.isClaimed) + rule.Pointer(path...)
	known := c.values[name]
	if known == nil {
		known = &values{isListed: map[string]bool{}, spelling: rule.Anything}
		if slices.ContainsFunc(c.tool.Limits, func(l manifest.Limit) bool { return l.By != nil && !l.By.FromTask && slices.Equal(l.By.Names, path) }) {
			known.spelling = rules[0]
		}
		c.values[name] = known
		question := solve.Question{Rules: rules, Task: in.task, IsTaskFixed: true, Variety: maxVariety, Returns: func(rule.ResultPath) bool { return true }}
		budget := in.budget.Share(stageBudget / 10)
		samples := question.Samples(budget)
		for _, sample := range samples {
			in.offer(known, rules, sample.Value)
		}
		// The automaton of a path or a URL is too large to give many values, but those near one that is known will do.
		if own, present := jsonval.Lookup(like.arguments, path); present && budget.IsSpent() {
			in.offer(known, rules, own)
		}
		mayBeRespelt := known.spelling != rule.Anything && len(samples) >= maxVariety
		known.isAll = len(known.list) < maxVariety && !mayBeRespelt && !budget.IsSpent()
	}
	// Each value gives a few more, so that a pattern's values are walked as a tree.
	for ; !known.isAll && known.used < len(known.list) && len(known.list) < wanted && !in.budget.IsSpent(); known.used++ {
		for _, value := range neighbours(known.list[known.used]) {
			in.offer(known, rules, value)
		}
	}
	return known.list
}

// values are those found so far for one path. The first of them, up to used, have had their neighbours tried.
type values struct {
	list     jsonval.Array
	isListed map[string]bool
	used     int
	isAll    bool
	// spelling is the rule under which a limit gives two spellings one total. Only one of those is listed.
	spelling *rule.Rule
}

func (in *inquiry) offer(known *values, rules []*rule.Rule, value jsonval.Value) {
	spelt := string(jsonval.Canonical(known.spelling.Normalize(value, in.task)))
	if !known.isListed[spelt] && !slices.ContainsFunc(rules, func(r *rule.Rule) bool { return !in.passes(r, value) }) {
		known.isListed[spelt] = true
		known.list = append(known.list, value)
	}
}

// neighbours are values that a rule which takes one may well take too.
func neighbours(value jsonval.Value) (others jsonval.Array) {
	if number, isNumber := value.(jsonval.Number); isNumber {
		return jsonval.Array{number.TruncatedPlus(1), number.TruncatedPlus(-1)}
	}
	text, _ := value.(string)
	for i := len(text) - 1; i >= 0; i-- {
		if letter := text[i]; '0' <= letter && letter < '9' || 'a' <= letter && letter < 'z' || 'A' <= letter && letter < 'Z' {
			others = append(others, text[:i]+string(letter+1)+text[i+1:], text[:i+1]+text[i:])
		}
	}
	if others == nil || strings.Contains(text, "/") {
		others = append(others, text+"/a")
	}
	return others
}
