package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file drafts the keys of a tool other than `args`.

// placeTools gives each tool its key and its effect.
func (d *drafter) placeTools() {
	d.namesServers = len(d.servers) > 1 || d.old != nil && d.old.Servers() != nil || d.lock != nil && len(d.lock.Servers()) > 1
	tools := d.subjectsOf(capture.CallTool)
	places := make([]*draft.Placement, len(tools))
	for i, tool := range tools {
		places[i] = new(d.placementOf(tool))
	}
	draft.AssignKeys(d.old, places)
	for i, tool := range tools {
		tool.key, tool.effect = places[i].Key, manifest.Write
		definition, isListed := d.definitionOf(tool)
		switch {
		case tool.old != nil && (tool.old.NamesEffect() || len(definition.Annotations()) == 0):
			tool.effect = tool.old.Effect
		case definition.Annotations()["readOnlyHint"] == true:
			tool.effect = manifest.Read
		}
		for _, c := range tool.calls {
			if !isListed {
				c.object("the tools lock has no such tool")
			}
		}
	}
}

func (d *drafter) placementOf(tool *subject) draft.Placement {
	switch {
	case tool.old != nil:
		return draft.Placement{Key: tool.old.Name, Server: tool.old.Server, Name: tool.name}
	case d.namesServers:
		return draft.Placement{Key: tool.key, Server: tool.server, Name: tool.name}
	}
	return draft.Placement{Key: tool.key, Name: tool.name}
}

// definitionOf takes a tool as listed unless the lock knows its server.
func (d *drafter) definitionOf(tool *subject) (definition toolset.Definition, isListed bool) {
	if d.lock == nil {
		return nil, true
	}
	if d.lock.Hashes[tool.server] == nil {
		definition, _ = d.lock.Find("", tool.name)
		return definition, true
	}
	return d.lock.Find(tool.server, tool.name)
}

// keysOf gives the lines that follow a tool's arguments.
func (d *drafter) keysOf(tool *subject, arguments []*drafted) (lines []string) {
	if definition, _ := d.definitionOf(tool); tool.old == nil && definition.Annotations()["readOnlyHint"] == nil && tool.effect == manifest.Write {
		lines = draft.Comments("Nothing says what this tool does. If it changes nothing, write `effect: read`.")
	}
	lines = append(lines, "effect: "+string(tool.effect))
	if old := tool.old; tool.effect != manifest.Read && (old == nil || old.Repeat == "" && old.IdempotencyKey == nil) {
		lines = append(lines, repeatKeys(tool)...)
	}
	if tool.old == nil {
		return lines
	}
	hasLostKey := false
	for _, entry := range tool.old.Written.Entries() {
		key := entry.Key.Text
		if slices.Contains([]string{"args", "server", "name", "effect", "side_effect", "approval"}, key) || key == "retry_errors" && !tool.old.RetryErrors {
			continue
		}
		value := d.stillMeaningful(key, entry.Value.Value(), arguments)
		if key == "when_marked" && !jsonval.Equal(value, entry.Value.Value()) {
			d.remark("%s: `when_marked` was `%s`, but no tool that was called sets all those marks. Put it back when you add one.", tool.key, manifest.SpellValue(entry.Value.Value()))
		}
		if d.unfitKeys[toolKey{tool.key, key}] {
			hasLostKey = true
			d.remark("%s: `%s: %s` does not fit the calls that were made, so every call needs approval instead.", tool.key, key, manifest.SpellValue(value))
		} else if value != nil {
			lines = append(lines, key+": "+manifest.SpellValue(value))
		}
	}
	if tool.old.Approval != nil || hasLostKey {
		lines = append(lines, "approval: "+manifest.SpellValue(d.approvalOf(tool, arguments, hasLostKey)))
	}
	return lines
}

// approvalOf is the old tool's. It loses its condition where that is an error now, or where a person must stand in for another key.
func (d *drafter) approvalOf(tool *subject, arguments []*drafted, hasLostKey bool) jsonval.Object {
	approval := jsonval.Object{}
	if tool.old.Approval == nil {
		return approval
	}
	for _, entry := range tool.old.Approval.Value.Resolve().Entries() {
		if value := d.stillMeaningful(entry.Key.Text, entry.Value.Value(), arguments); value != nil {
			approval[entry.Key.Text] = value
		}
	}
	isUnfit := d.unfitKeys[toolKey{tool.key, "approval"}]
	if isUnfit {
		d.remark("%s: `when: %s` does not fit the calls that were made, so every call needs approval.", tool.key, manifest.SpellValue(approval["when"]))
	}
	if isUnfit || hasLostKey {
		delete(approval, "when")
	}
	return approval
}

// repeatKeys lets the agent repeat itself as it has, unless that cannot be undone.
func repeatKeys(tool *subject) []string {
	var repeats, retries, taskless int
	lastFailed := map[uint64]bool{}
	for _, c := range tool.calls {
		if c.isLeftOut && c.objection != callFailed {
			continue
		}
		if hasFailed, isRepeat := lastFailed[c.identity]; isRepeat && hasFailed {
			retries++
		} else if isRepeat {
			repeats++
		}
		lastFailed[c.identity] = c.hasFailed
		if !c.hasTaskID {
			taskless++
		}
	}
	switch {
	case tool.effect == manifest.Irreversible:
	case repeats > 0:
		return append(draft.Comments(render.Counted(repeats, "call")+" repeated one that had finished."), "repeat: run")
	case taskless > 0:
		return append(draft.Comments(render.Counted(taskless, "call")+" had no taskId, without which the gate cannot tell a retry."), "repeat: run")
	case retries > 0 && (tool.old == nil || !tool.old.RetryErrors):
		return append(draft.Comments(render.Counted(retries, "call")+" repeated one that had failed."), "retry_errors: true")
	}
	return nil
}

// stillMeaningful is the value of one of the old tool's keys, without what names an argument or a mark that the draft lacks.
// It is nil if nothing is left.
func (d *drafter) stillMeaningful(key string, value jsonval.Value, arguments []*drafted) jsonval.Value {
	isDeclared := func(name jsonval.Value) bool {
		return slices.ContainsFunc(arguments, func(r *drafted) bool { return r.name == name })
	}
	switch key {
	case "record", "show":
		return filtered(value, isDeclared)
	case "when_marked":
		return filtered(value, func(flow jsonval.Value) bool {
			entry, _ := flow.(jsonval.Object)
			marks, _ := entry["marks"].(jsonval.Array)
			return !slices.ContainsFunc(marks, func(mark jsonval.Value) bool { return !d.setsMark(mark) })
		})
	}
	return value
}

type toolKey struct{ tool, key string }

// filtered gives nil in place of an empty list.
func filtered(value jsonval.Value, keeps func(jsonval.Value) bool) jsonval.Value {
	items, _ := value.(jsonval.Array)
	items = slices.DeleteFunc(slices.Clone(items), func(item jsonval.Value) bool { return !keeps(item) })
	if len(items) == 0 {
		return nil
	}
	return items
}

// setsMark reports whether the policy or a tool of the draft may set a mark.
func (d *drafter) setsMark(mark jsonval.Value) bool {
	name, _ := mark.(string)
	isSetBy := func(tool *manifest.Tool) bool {
		return tool != nil && slices.Contains(manifest.Texts(tool.Marks), name)
	}
	if slices.ContainsFunc(d.old.Tools, func(tool *manifest.Tool) bool { return d.isIncluded(tool) && isSetBy(tool) }) {
		return true
	}
	for tool := range d.firstCalls {
		if isSetBy(tool.old) {
			return true
		}
	}
	return !slices.ContainsFunc(d.old.Tools, isSetBy) || slices.Contains(d.Old.Policy.Marks(), name)
}

// isIncluded reports whether an old tool, which may be nil, is from a rules file. Other agents share that, so a draft leaves it alone.
func (d *drafter) isIncluded(tool *manifest.Tool) bool {
	return tool != nil && !slices.Contains(d.old.OwnTools(), tool)
}

func (d *drafter) remark(format string, args ...any) {
	d.remarks = append(d.remarks, fmt.Sprintf(format, args...))
}

// subjectsOf are grouped by server, and sorted by name.
func (d *drafter) subjectsOf(method string) []*subject {
	subjects := slices.DeleteFunc(slices.Clone(d.subjects), func(s *subject) bool { return s.method != method })
	slices.SortFunc(subjects, func(a, b *subject) int { return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.name, b.name)) })
	return subjects
}
