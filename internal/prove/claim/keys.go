package claim

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// key is a path by whose value a quota tells calls apart, with the values that have been seen there. Each of those gets classes of its own,
// so once no class has another value, they are all that there are.
type key struct {
	path   []string
	values jsonval.Array
}

// A key with more values than this is taken to have no end of them.
const maxKeyValues = 32

// The readings of a key, besides the place of a value among those seen.
const (
	absentValue = 254
	unseenValue = 255
)

func (k *key) probe() solve.Probe {
	values := k.values
	return solve.Probe{Path: k.path, Literals: values, Read: (&key{values: values}).read}
}

func (k *key) read(value jsonval.Value, present bool) byte {
	i := slices.IndexFunc(k.values, func(seen jsonval.Value) bool { return jsonval.Equal(seen, value) })
	switch {
	case !present:
		return absentValue
	case i < 0:
		return unseenValue
	}
	return byte(i)
}

func (c *callable) keyAt(path []string) *key {
	for _, k := range c.keys {
		if slices.Equal(k.path, path) {
			return k
		}
	}
	return nil
}

// groups sorts classes by their values at a quota's paths. They are not known if a class stands for more than one.
func (c *callable) groups(q quota, classes []class) (groups map[string][]class, areKnown bool) {
	groups = map[string][]class{}
	for _, each := range classes {
		readings := make([]byte, len(q.paths))
		for i, path := range q.paths {
			k := c.keyAt(path)
			if k == nil {
				return nil, false
			}
			readings[i] = k.read(jsonval.Lookup(each.arguments, path))
		}
		if slices.Contains(readings, unseenValue) {
			return nil, false
		}
		name := string(readings)
		if q.by != nil {
			value, _ := jsonval.Lookup(each.arguments, q.by.By.Names)
			name = c.tool.GroupOf(*q.by, value, c.task)
		}
		groups[name] = append(groups[name], each)
	}
	return groups, true
}

// countKeys finds the values that offending calls can have at the paths of each quota in turn, and reports whether some quota has only a few.
func (in *inquiry) countKeys(reachable []state) (hasFew bool) {
	c := in.target
	for _, q := range c.quotas() {
		if q.paths == nil {
			continue
		}
		counted := c.keys
		for _, path := range q.paths {
			if c.keyAt(path) == nil {
				c.keys = append(c.keys, &key{path: path})
			}
		}
		if in.countValues(reachable, c.keys[len(counted):]) {
			hasFew = true
		} else {
			c.keys = counted
			clear(c.known)
		}
	}
	return hasFew
}

func (in *inquiry) countValues(reachable []state, keys []*key) (areFew bool) {
	whole := in.budget
	in.budget = whole.Share(stageBudget / 3)
	defer func() { in.budget = whole }()
	for hasGrown := true; hasGrown; {
		hasGrown = false
		clear(in.target.known)
		for _, each := range in.offending(reachable) {
			for _, k := range keys {
				value, present := jsonval.Lookup(each.arguments, k.path)
				if k.read(value, present) == unseenValue {
					k.values, hasGrown = append(slices.Clip(k.values), value), true
				}
				if len(k.values) > maxKeyValues || isSeveralOperations(value) {
					return false
				}
			}
		}
	}
	return !in.budget.IsSpent()
}

// isSeveralOperations reports whether a value can be written in ways that the gate takes for different operations.
func isSeveralOperations(value jsonval.Value) bool {
	switch value := value.(type) {
	case jsonval.Number:
		return value.HasTwoCanonicalForms()
	case jsonval.Array:
		return slices.ContainsFunc(value, isSeveralOperations)
	case jsonval.Object:
		return isSeveralOperations(slices.Collect(maps.Values(value)))
	}
	return false
}
