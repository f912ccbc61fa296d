package policy

import "github.com/cloakpipe-tools/cloakpipe/internal/lang/cedar"

// reads is what a policy looks at. Only that is converted for it, or counted.
type reads struct {
	arguments, task bool
	counters        []string
	allCounters     bool
}

func readsOf(p *Policy) *reads {
	r := &reads{}
	for _, part := range p.Parts() {
		r.add(part)
	}
	return r
}

func (r *reads) add(e *cedar.Expr) {
	path := e.Path()
	if path == nil {
		// The resource may come out of any expression, such as an `if`.
		r.arguments = r.arguments || e.Form == cedar.Access && e.Name.Text == "args" || e.Form == cedar.Has && cedar.HasPrefix(e.Names, "args")
		for _, operand := range e.Operands {
			r.add(operand)
		}
		return
	}
	wholeContext := len(path) == 1 && cedar.HasPrefix(path, "context")
	r.arguments = r.arguments || cedar.HasPrefix(path, "resource", "args")
	r.task = r.task || wholeContext || cedar.HasPrefix(path, "context", "task")
	switch isCounters := cedar.HasPrefix(path, "context", "counters"); {
	case isCounters && len(path) > 2:
		r.counters = append(r.counters, path[2].Text)
	case isCounters, wholeContext:
		r.allCounters = true
	}
}

// ReadsArguments reports whether the policy looks at any, and so fails for a call with a number that Cedar cannot hold.
func (p *Policy) ReadsArguments() bool { return readsOf(p).arguments }

// ReadsTask is ReadsArguments for the task context.
func (p *Policy) ReadsTask() bool { return readsOf(p).task }
