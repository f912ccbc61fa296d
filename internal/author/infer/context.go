package infer

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// taskContext is an index of one.
type taskContext struct {
	sources map[scalar][]origin
	folders []taskFolder
}

// taskFolder is an absolute folder, and its path in the task context.
type taskFolder struct {
	path string
	location
}

const maxIndexedContexts = 256

func (c *collector) contextOf(task jsonval.Object) *taskContext {
	identity, _ := jsonval.IdentityOf(task)
	if c.contexts[identity] == nil {
		if len(c.contexts) == maxIndexedContexts {
			clear(c.contexts)
		}
		c.contexts[identity] = &taskContext{sources: map[scalar][]origin{}}
		c.contexts[identity].add(task, "")
	}
	return c.contexts[identity]
}

func (t *taskContext) add(object jsonval.Object, prefix string) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if strings.Contains(name, ".") || !isSpellable(name) {
			continue
		}
		values := jsonval.Array{object[name]}
		switch value := object[name].(type) {
		case jsonval.Object:
			t.add(value, prefix+name+".")
		case jsonval.Array:
			values = value
		case string:
			if at, isPath := locate(value); isPath && at.root != relativeRoot && at.segments != nil {
				t.folders = append(t.folders, taskFolder{prefix + name, at})
			}
		}
		for _, value := range values {
			if key := scalarOf(value); key.text != "" && !slices.Contains(t.sources[key], origin{path: prefix + name}) {
				t.sources[key] = append(t.sources[key], origin{path: prefix + name})
			}
		}
	}
}
