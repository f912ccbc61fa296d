package decision

import (
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// TaskID is a task context's `taskId`, a string or a number, or "" if it has none.
func TaskID(task jsonval.Object) string {
	if number, isNumber := task["taskId"].(jsonval.Number); isNumber {
		return number.String()
	}
	id, _ := task["taskId"].(string)
	return id
}

// ReplayWindow is how long the same call is taken for a retry, where the manifest does not say what a repeat means.
const ReplayWindow = 10 * time.Minute

// NeedsTaskID reports whether a tool's operations are told apart by task.
func NeedsTaskID(tool *manifest.Tool) bool {
	return tool.Effect != manifest.Read && tool.IdempotencyKey == nil && tool.Repeat != manifest.Run
}

// WhyUncallable says why no call to a tool can pass in a task. It is "" if one might.
func WhyUncallable(tool *manifest.Tool, task jsonval.Object) string {
	if why := whyUnbound(tool.Args, nil, task); why != "" {
		return why
	}
	if NeedsTaskID(tool) && TaskID(task) == "" {
		return "its side effect needs a taskId"
	}
	if tool.IdempotencyKey != nil {
		for _, placeholder := range tool.IdempotencyKey.Parsed.Placeholders {
			if _, present := jsonval.Lookup(task, placeholder.Path.Names); placeholder.FromTask && !present {
				return "its idempotency key needs " + strings.Join(placeholder.Path.Names, ".")
			}
		}
	}
	return ""
}

// whyUnbound finds a required member for which the task holds no value that passes.
func whyUnbound(object *rule.Rule, path []string, task jsonval.Object) string {
	for _, member := range object.Members {
		if !member.Required {
			continue
		}
		if why := whyNonePasses(member, append(slices.Clip(path), member.Key.Text), task); why != "" {
			return why
		}
	}
	return ""
}

func whyNonePasses(r *rule.Rule, path []string, task jsonval.Object) (why string) {
	filled, missing := rule.Get[manifest.Path](r).In(task)
	switch {
	case r.Nullable:
		return ""
	case missing != nil && filled.Under == nil:
		return "the argument " + strings.Join(path, ".") + " needs a folder at " + strings.Join(missing.TaskPath, ".")
	case r.AnyOf != nil:
		for _, alternative := range slices.Backward(r.AnyOf) {
			why = whyNonePasses(alternative, path, task)
			if why == "" {
				break
			}
		}
		return why
	case r.Context != nil && r.OrPattern == nil && r.Sources == nil && !slices.ContainsFunc(r.Context, func(at []string) bool { return holdsOneFor(r, at, task) }):
		return "the argument " + strings.Join(path, ".") + " needs a value that passes its rule at " + strings.Join(r.Context[0], ".")
	}
	return whyUnbound(r, path, task)
}

func holdsOneFor(r *rule.Rule, at []string, task jsonval.Object) bool {
	held, present := jsonval.Lookup(task, at)
	items, _ := held.(jsonval.Array)
	return present && slices.ContainsFunc(append(slices.Clip(items), held), func(value jsonval.Value) bool {
		return r.CheckIn(value, rule.Environment{Task: task, Results: AnyResults{}}) == nil
	})
}

// TaskName is the same for all task contexts that stand for one task: those with one taskId, or without one those that are equal.
func TaskName(task jsonval.Object) string {
	if id := TaskID(task); id != "" {
		return "id " + id
	}
	return jsonval.Digest(jsonval.Canonical(task))
}

// AnyResults is a history in which every value has been returned.
type AnyResults struct{}

// HasReturned implements rule.Results.
func (AnyResults) HasReturned(rule.Returned) bool { return true }

// AssumedTaskID stands in where tests, claims and `eval` are given none.
const AssumedTaskID = "task"

// WithTaskID gives a task context that has a `taskId`.
func WithTaskID(task jsonval.Object) jsonval.Object {
	if TaskID(task) != "" {
		return task
	}
	return jsonval.With(task, []string{"taskId"}, AssumedTaskID)
}
