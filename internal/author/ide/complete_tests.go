package ide

import (
	"maps"
	"reflect"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const taskContextKey = "task_context"

func (t *testsFile) samplesAt(path []syntax.Pair, typ *shape.Type) []valueSample {
	call := "tool: tool_name"
	if t.release != nil && len(t.release.Manifest.Tools) > 0 {
		call = "tool: " + asJSON(t.release.Manifest.Tools[0].Name)
	}
	switch typ.Go {
	case reflect.TypeFor[suite.TestSpec]():
		return []valueSample{{label: "test", detail: "a whole test", entries: "name: it goes through, " + call + ", args: {}, expect: allow", isLong: true}}
	case reflect.TypeFor[suite.ClaimSpec]():
		return []valueSample{{label: "claim", detail: "a whole claim", entries: "name: it never happens, " + call + ", args: {}", isLong: true}}
	case reflect.TypeFor[suite.StepSpec]():
		return []valueSample{{label: "earlier call", detail: "a whole earlier call", entries: call + ", args: {}, result: {}"}}
	case reflect.TypeFor[manifest.RuleSpec]():
		return ruleSamples
	}
	if inside, is := inTaskContext(path); is && len(inside) == 0 && len(t.taskSample()) > 0 {
		whole := asJSON(t.taskSample())
		return []valueSample{{label: "sample", detail: "the whole sample task context", entries: whole[1 : len(whole)-1]}}
	}
	return nil
}

// taskSample is the one beside the manifest, or nil.
func (t *testsFile) taskSample() jsonval.Object {
	if t.release == nil {
		return nil
	}
	return t.workspace.TaskSample(t.release.Manifest.Report.File.Path)
}

// inTaskContext gives the rest of a path that leads into the task context of the file, a test or a claim.
func inTaskContext(path []syntax.Pair) (inside []string, is bool) {
	switch {
	case isKey(path, 0, taskContextKey):
		return valuePath(path[1:]), true
	case isKey(path, 2, taskContextKey):
		return valuePath(path[3:]), true
	}
	return nil, false
}

// boundRules are those with `one_of_context`, of the tool of the test or claim at the cursor, or else of all tools.
func (t *testsFile) boundRules(path []syntax.Pair) (bound []*rule.Rule) {
	if t.release == nil {
		return nil
	}
	tools := t.release.Manifest.Tools
	if own, _ := t.callAt(path); own != nil {
		tools = []*manifest.Tool{own}
	}
	for _, tool := range tools {
		bound = append(bound, slices.DeleteFunc(rulesIn(tool.Args), func(r *rule.Rule) bool { return r.Context == nil })...)
	}
	return bound
}

// taskMemberOffers are the members that the sample has at the cursor, and those that rules read there.
func (t *testsFile) taskMemberOffers(path []syntax.Pair, k newKey) (offers []Completion) {
	inside, is := inTaskContext(path)
	if !is {
		return nil
	}
	details, isObject := map[string]string{}, map[string]bool{}
	for _, r := range t.boundRules(path) {
		for _, read := range r.Context {
			if len(read) > len(inside) && slices.Equal(read[:len(inside)], inside) {
				details[read[len(inside)]], isObject[read[len(inside)]] = "a rule reads it", len(read) > len(inside)+1
			}
		}
	}
	value, _ := jsonval.Lookup(t.taskSample(), inside)
	members, _ := value.(jsonval.Object)
	for name, member := range members {
		details[name], isObject[name] = sampleDetail(member), rule.TypeOf(member) == rule.Object
	}
	for _, name := range slices.Sorted(maps.Keys(details)) {
		offer := k.name(name, KindVariable, isObject[name])
		offer.Detail = details[name]
		offers = append(offers, offer)
	}
	return offers
}

// taskValues are the sample's at a place in a task context, and those that the rules which read the place list.
func (t *testsFile) taskValues(path []syntax.Pair, inside []string) (known []knownValue) {
	isItem := len(inside) > 0 && inside[len(inside)-1] == eachItem
	if isItem {
		inside = inside[:len(inside)-1]
	}
	value, _ := jsonval.Lookup(t.taskSample(), inside)
	if items, isArray := value.(jsonval.Array); isItem && isArray {
		known = knownValues(items, inTheSample)
	} else if value != nil {
		known = []knownValue{{value, inTheSample}}
	}
	for _, r := range t.boundRules(path) {
		if slices.ContainsFunc(r.Context, func(read []string) bool { return slices.Equal(read, inside) }) {
			known = append(known, knownValues(r.Values(), "")...)
		}
	}
	return known
}

// argumentValues come from the task context that the call is decided in, and then from the sample.
func (t *testsFile) argumentValues(path []syntax.Pair) []knownValue {
	r := t.ruleAt(path)
	if r == nil {
		return nil
	}
	var task jsonval.Object
	for _, holder := range []*syntax.Node{t.root, path[1].Value} {
		if written := holder.Lookup(taskContextKey); written != nil {
			task, _ = written.Value().(jsonval.Object)
		}
	}
	known := valuesFor(r, func() jsonval.Object { return task })
	for _, fromSample := range valuesFor(r, t.taskSample) {
		known = append(known, knownValue{fromSample.value, inTheSample})
	}
	return known
}

// completeKnown offers the values that the rules and the task contexts suggest, under `args` and `task_context`.
func (t *testsFile) completeKnown(at typing) (offers []Completion) {
	known, isTaken := t.argumentValues(at.Path), map[string]bool{}
	if inside, is := inTaskContext(at.Path); is {
		known = t.taskValues(at.Path, inside)
	}
	for _, each := range known {
		offer := Completion{Label: asJSON(each.value), Kind: KindChoice, Detail: each.detail}
		if isTaken[offer.Label] {
			continue
		}
		isTaken[offer.Label] = true
		if text, isText := each.value.(string); !isText {
			offers = append(offers, at.raw(offer))
		} else if text != "" {
			offer.Label = text
			offers = append(offers, at.whole(offer))
		}
	}
	return offers
}
