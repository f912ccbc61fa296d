package infer

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
)

// This file sorts the values of all calls by the place that they have in the arguments. It keeps no long text, so that a large capture fits in memory.

const (
	maxSubjects        = 2000
	maxMembers         = 64
	maxDepth           = 8
	maxSlotsPerSubject = 1000
	maxShortText       = 80
	maxLocator         = 4096
)

// subject is what calls are made to: a tool, a prompt, the resources or another method.
type subject struct {
	address
	// key is a tool's in the draft, and old is the same tool in the manifest that the draft replaces, or nil.
	key string
	old *manifest.Tool
	// calls are in order.
	calls     []*call
	arguments slot
	slots     int
	effect    manifest.Effect
}

type address struct{ method, server, name string }

// call is what is kept of a captured one.
type call struct {
	// index is its place among all calls.
	index int
	// identity is the same for the same arguments in the same task.
	identity             uint64
	hasFailed, hasTaskID bool
	// folders are those in its task context.
	folders []taskFolder
	// objection is why it should shape no rule, or "". isLeftOut is set once that has taken effect.
	objection string
	isLeftOut bool
}

func (c *call) object(why string) {
	if c.objection == "" {
		c.objection = why
	}
}

// slot has the values at one place in a subject's arguments.
type slot struct {
	samples []sample
	members map[string]*slot
	// names are those of members, in the order in which they first came.
	names []string
	// others has the members whose names are data.
	items, others *slot
	// isCut says that the parts of some values were not kept.
	isCut bool
}

type kind uint8

const (
	isNull kind = iota
	isBoolean
	isNumber
	isString
	isArray
	isObject
)

var kindNames = [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}

// sample is one value.
type sample struct {
	call *call
	// text is a boolean, or a string unless isProse.
	text string
	// size is a number's value, or the length of a string or an array.
	size    float64
	origins *origins
	kind    kind
	// isProse says that a string is too long to be kept. hasFraction is for a number.
	isProse, hasFraction bool
}

// origins are where else a value was.
type origins struct {
	sources []origin
	// isEcho says that the agent had sent the value before any result held it.
	isEcho bool
}

// origin is a path in the task context or, if it has a tool, in that tool's results.
type origin struct {
	tool *subject
	path string
}

// collector takes the captured calls in turn.
type collector struct {
	old      *manifest.Manifest
	calls    []*call
	subjects []*subject
	byPlace  map[address]*subject
	servers  map[string]bool

	seed     maphash.Seed
	contexts map[jsonval.Identity]*taskContext
	// invented has a hash of each value, with its task, that the agent sent when no result had held it.
	invented map[uint64]bool
}

func newCollector(old *manifest.Manifest) *collector {
	return &collector{
		old: old, byPlace: map[address]*subject{}, servers: map[string]bool{},
		seed: maphash.MakeSeed(), contexts: map[jsonval.Identity]*taskContext{}, invented: map[uint64]bool{},
	}
}

// addressOf merges the servers that share a tool in the old manifest. Only tools belong to a server.
func (c *collector) addressOf(method, server, name string) (address, *manifest.Tool) {
	switch method {
	case capture.CallTool:
		if c.old != nil && c.old.ToolOn(server, name) != nil {
			old := c.old.ToolOn(server, name)
			return address{method, old.Server, name}, old
		}
		return address{method, server, name}, nil
	case capture.GetPrompt:
		return address{method: method, name: name}, nil
	}
	return address{method: method}, nil
}

func (c *collector) add(captured *capture.Call) {
	context, taskID := c.contextOf(captured.Task), decision.TaskID(captured.Task)
	made := &call{index: len(c.calls), hasFailed: captured.HasFailed, hasTaskID: taskID != "", folders: context.folders}
	c.calls, c.servers[captured.Server] = append(c.calls, made), true

	at, old := c.addressOf(captured.Method, captured.Server, captured.Name)
	arguments := captured.Arguments
	if arguments == nil {
		arguments = jsonval.Object{}
	}
	made.objection = whyNoRuleFits(at, arguments)
	if made.objection == "" && c.byPlace[at] == nil && len(c.subjects) == maxSubjects {
		made.objection = "the draft has no room for more tools"
	}
	if made.objection != "" {
		return
	}
	if c.byPlace[at] == nil {
		c.byPlace[at] = &subject{address: at, old: old, effect: manifest.Read}
		c.subjects = append(c.subjects, c.byPlace[at])
	}
	to := c.byPlace[at]
	to.calls = append(to.calls, made)
	made.identity = maphash.Comparable(c.seed, [2]string{taskID, string(jsonval.Canonical(arguments))})
	if at.method == capture.ReadResource {
		arguments = captured.Name
	}
	w := walk{collector: c, subject: to, call: made, taskID: taskID, context: context, held: map[scalar][]origin{}}
	for _, note := range captured.Held {
		from, _ := c.addressOf(capture.CallTool, note.Server, note.Tool)
		if tool := c.byPlace[from]; tool != nil && tool != to && isSpellable(note.Path) {
			w.held[scalarOf(note.Value)] = append(w.held[scalarOf(note.Value)], origin{tool, note.Path})
		}
	}
	w.add(&to.arguments, arguments, 0)
}

func whyNoRuleFits(at address, arguments jsonval.Value) string {
	object, isObject := arguments.(jsonval.Object)
	hasName := at.method == capture.CallTool || at.method == capture.GetPrompt
	switch {
	case hasName && !isName(at.name), at.server != "" && strings.TrimSpace(at.server) == "":
		return "its name is not one that a draft may hold"
	case !hasName && at.method != capture.ReadResource && (!isName(at.method) || manifest.IsJudged(strings.ToLower(at.method)) || !isASCII(at.method)):
		return "its method is not one that a draft may hold"
	case !isObject:
		return "its arguments are not an object"
	case jsonval.Overflows(object):
		return "it has a number beyond the range of a float64"
	}
	for name := range object {
		if !isName(name) {
			return "it has an argument whose name is not one that a draft may hold"
		}
	}
	return ""
}

func isSpellable(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "."), func(name string) bool { return !lang.IsName(name) || looksSecret(name) })
}

// scalar is a string or a number, as a map's key.
type scalar struct {
	text     string
	isNumber bool
}

func scalarOf(value jsonval.Value) scalar {
	if number, is := value.(jsonval.Number); is {
		return scalar{number.Exact(), true}
	}
	text, _ := value.(string)
	return scalar{text: text}
}

// walk adds the values of one call.
type walk struct {
	*collector
	subject *subject
	call    *call
	taskID  string
	context *taskContext
	held    map[scalar][]origin
}

func (w walk) add(to *slot, value jsonval.Value, depth int) {
	s := sample{call: w.call}
	isCut := depth == maxDepth || w.subject.slots > maxSlotsPerSubject && depth > 0
	switch value := value.(type) {
	case bool:
		s.kind, s.text = isBoolean, map[bool]string{false: "false", true: "true"}[value]
	case jsonval.Number:
		s.kind, s.size, s.hasFraction, s.origins = isNumber, value.Float(), !value.IsWhole(), w.originsOf(scalarOf(value))
	case string:
		s.kind, s.size, s.origins = isString, float64(utf8.RuneCountInString(value)), w.originsOf(scalar{text: value})
		s.isProse = len(value) > maxShortText && (len(value) > maxLocator || !mayBeLocator(value))
		if !s.isProse {
			s.text = value
		}
	case jsonval.Array:
		s.kind, s.size, to.isCut = isArray, float64(len(value)), to.isCut || isCut
		for i := 0; i < len(value) && !isCut; i++ {
			w.add(w.made(&to.items), value[i], depth+1)
		}
	case jsonval.Object:
		s.kind, to.isCut = isObject, to.isCut || isCut
		if !isCut {
			w.addMembers(to, value, depth)
		}
	}
	to.samples = append(to.samples, s)
}

func (w walk) addMembers(to *slot, object jsonval.Object, depth int) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		member := to.members[name]
		switch {
		case member != nil:
		case len(to.names) < maxMembers && (depth == 0 || isName(name) && !looksSecret(name)):
			to.setMember(name, w.made(&member))
		case depth == 0:
			w.call.object("the tool has too many different arguments")
			continue
		default:
			member = w.made(&to.others)
		}
		w.add(member, object[name], depth+1)
	}
}

func (w walk) made(at **slot) *slot {
	if *at == nil {
		*at = new(slot)
		w.subject.slots++
	}
	return *at
}

func (s *slot) setMember(name string, member *slot) {
	if s.members == nil {
		s.members = map[string]*slot{}
	}
	s.members[name], s.names = member, append(s.names, name)
}

func (w walk) originsOf(value scalar) *origins {
	inContext, inResults := w.context.sources[value], w.held[value]
	var hash uint64
	if len(value.text) <= maxLocator {
		hash = maphash.Comparable(w.seed, [2]string{w.taskID, value.text})
	}
	if inContext == nil && inResults == nil {
		w.invented[hash] = true
		return nil
	}
	return &origins{sources: slices.Concat(inContext, inResults), isEcho: inContext == nil && w.invented[hash]}
}

// merged has the values of several slots, of which some may be nil. It is nil if all are.
func merged(slots ...*slot) *slot {
	slots = slices.DeleteFunc(slots, func(s *slot) bool { return s == nil })
	if len(slots) == 0 {
		return nil
	}
	all, members := new(slot), map[string][]*slot{}
	var items, others []*slot
	for _, s := range slots {
		all.samples, all.isCut = append(all.samples, s.samples...), all.isCut || s.isCut
		items, others = append(items, s.items), append(others, s.others)
		for name, member := range s.members {
			members[name] = append(members[name], member)
		}
	}
	slices.SortStableFunc(all.samples, func(a, b sample) int { return a.call.index - b.call.index })
	all.items, all.others = merged(items...), merged(others...)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		all.setMember(name, merged(members[name]...))
	}
	return all
}

// kept are the samples of the calls that shape rules. s may be nil.
func (s *slot) kept() samples {
	if s == nil {
		return nil
	}
	var kept samples
	for i := range s.samples {
		if !s.samples[i].call.isLeftOut {
			kept = append(kept, &s.samples[i])
		}
	}
	return kept
}
