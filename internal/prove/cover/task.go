package cover

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// completed adds to a task context what it lacks for each rule, template and limit of some tools.
func completed(task jsonval.Object, tools []*manifest.Tool) jsonval.Object {
	isVisited := map[*rule.Rule]bool{}
	var visit func(r *rule.Rule)
	visit = func(r *rule.Rule) {
		if isVisited[r] {
			return
		}
		isVisited[r] = true
		for _, inner := range r.Inner() {
			visit(inner)
		}
		task = completedFor(task, r)
	}
	for _, tool := range tools {
		visit(tool.Args)
		paths := templatePaths(tool, true)
		for _, limit := range tool.Limits {
			if limit.By != nil && limit.By.FromTask {
				paths = append(paths, limit.By.Names)
			}
		}
		for _, path := range paths {
			if _, present := jsonval.Lookup(task, path); !present {
				task = jsonval.With(task, path, "example")
			}
		}
	}
	return task
}

func completedFor(task jsonval.Object, r *rule.Rule) jsonval.Object {
	for _, example := range r.Model(nil).TaskExamples {
		if _, present := jsonval.Lookup(task, example.Path); !present && len(example.Values) > 0 {
			task = jsonval.With(task, example.Path, example.Values[0])
		}
	}
	if r.Context == nil {
		return task
	}
	v := newValues(task)
	if slices.ContainsFunc(v.held(r), func(value jsonval.Value) bool { return v.passes(r, value) }) {
		return task
	}
	if value, exists := v.plain(r.Unbound()); exists {
		return holding(task, r.Context[0], value)
	}
	return task
}

// holding adds a value to those that an object has at a path.
func holding(object jsonval.Object, path []string, value jsonval.Value) jsonval.Object {
	held, present := jsonval.Lookup(object, path)
	items, isArray := held.(jsonval.Array)
	if !present && rule.TypeOf(value) != rule.Array {
		return jsonval.With(object, path, value)
	}
	if present && !isArray {
		items = jsonval.Array{held}
	}
	return jsonval.With(object, path, append(slices.Clip(items), value))
}

func templatePaths(tool *manifest.Tool, fromTask bool) (paths [][]string) {
	for i := 0; tool.IdempotencyKey != nil && i < len(tool.IdempotencyKey.Parsed.Placeholders); i++ {
		if placeholder := tool.IdempotencyKey.Parsed.Placeholders[i]; placeholder.FromTask == fromTask {
			paths = append(paths, placeholder.Path.Names)
		}
	}
	return paths
}
