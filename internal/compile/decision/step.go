package decision

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Step is an earlier call of a task, which the server answered with success.
type Step struct {
	Tool      string
	Arguments jsonval.Value
	// Result is the server's structuredContent.
	Result     jsonval.Value
	IsApproved bool
}

// JSON is the step as an item of `before`, without what is the default.
func (s Step) JSON() jsonval.Object {
	object := jsonval.Object{"tool": s.Tool}
	if arguments, isObject := s.Arguments.(jsonval.Object); len(arguments) > 0 || !isObject && s.Arguments != nil {
		object["args"] = s.Arguments
	}
	if s.Result != nil {
		object["result"] = s.Result
	}
	if s.IsApproved {
		object["approved"] = true
	}
	return object
}

// ParseSteps reads a list in the form of `before`.
func ParseSteps(list jsonval.Value) ([]Step, error) {
	items, isList := list.(jsonval.Array)
	if !isList {
		return nil, errors.New(`the earlier calls must be a list, such as [{"tool": "find_orders", "args": {}, "result": {}}]`)
	}
	steps := make([]Step, len(items))
	for i, item := range items {
		object, _ := item.(jsonval.Object)
		tool, hasTool := object["tool"].(string)
		approved, isBool := object["approved"].(bool)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !slices.Contains([]string{"tool", "args", "result", "approved"}, key) {
				return nil, fmt.Errorf("earlier call %d has the member %s, but can have only tool, args, result and approved", i+1, diag.Quote(key))
			}
		}
		if !hasTool {
			return nil, fmt.Errorf(`earlier call %d must be an object whose "tool" is a string`, i+1)
		}
		if !isBool && object["approved"] != nil {
			return nil, fmt.Errorf(`in earlier call %d, "approved" must be true or false`, i+1)
		}
		steps[i] = Step{Tool: tool, Arguments: object["args"], Result: object["result"], IsApproved: approved}
	}
	return steps, nil
}
