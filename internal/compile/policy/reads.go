package policy

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// Read is a path into the arguments, the task context or the counters that a policy reads.
type Read struct {
	Path []string
	// IsWhole means that the value is used. Otherwise the policy only tests whether it exists.
	IsWhole bool
}

var whole = Read{IsWhole: true}

func (r Read) under(names ...string) Read {
	return Read{Path: slices.Concat(names, r.Path), IsWhole: r.IsWhole}
}

// within is the part of r that lies at or below a path, if it has one.
func (r Read) within(path ...string) (part Read, has bool) {
	shared := min(len(path), len(r.Path))
	if !slices.Equal(r.Path[:shared], path[:shared]) || shared < len(path) && !r.IsWhole {
		return Read{}, false
	}
	return Read{Path: r.Path[shared:], IsWhole: r.IsWhole}, true
}

// reads is what a policy looks at. Only that is converted for it, or counted.
type reads struct{ arguments, task, counters, marks, time []Read }

func readsOf(p *Policy) *reads {
	r := &reads{}
	for _, part := range p.Parts() {
		r.add(part, whole)
	}
	return r
}

// ReadsTime reports whether any policy looks at context.time. A nil Set has none.
func (s *Set) ReadsTime() bool {
	return s != nil && slices.ContainsFunc(s.Policies, func(p *Policy) bool { return readsOf(p).time != nil })
}

// NamesACall reports whether any policy names one call by its fingerprint, and so depends on the manifest's digest. A nil Set has none.
func (s *Set) NamesACall() bool {
	for i := 0; s != nil && i < len(s.Policies); i++ {
		for e := range s.Policies[i].All() {
			if e.Form == cedar.Entity && TypeOf(e) == CallType {
				return true
			}
		}
	}
	return false
}

// add follows what is wanted of an expression's value back to the variables that it may come from.
func (r *reads) add(e *cedar.Expr, wanted Read) {
	switch {
	case e.Form == cedar.Variable && e.Name.Text == "context":
		r.task = appendWithin(r.task, wanted, "task")
		r.counters = appendWithin(r.counters, wanted, "counters")
		r.marks = appendWithin(r.marks, wanted, "marks")
		r.time = appendWithin(r.time, wanted, "time")
	case e.Form == cedar.Variable && e.Name.Text == "resource", e.Form == cedar.Entity && TypeOf(e) == CallType:
		// An entity's value is its name, without its attributes.
		if len(wanted.Path) > 0 {
			r.arguments = appendWithin(r.arguments, wanted, "args")
		}
	case e.Form == cedar.Access:
		r.add(e.Operands[0], wanted.under(e.Name.Text))
	case e.Form == cedar.Has:
		r.add(e.Operands[0], Read{Path: textsOf(e.Names)})
	case e.Form == cedar.If:
		r.add(e.Operands[0], whole)
		r.add(e.Operands[1], wanted)
		r.add(e.Operands[2], wanted)
	case e.Form == cedar.Record:
		for i, member := range e.Operands {
			part, _ := wanted.within(e.Names[i].Text) // a member that is not wanted is still evaluated
			r.add(member, part)
		}
	default:
		for _, operand := range e.Operands {
			r.add(operand, whole)
		}
	}
}

func appendWithin(all []Read, r Read, name string) []Read {
	if part, has := r.within(name); has {
		return append(all, part)
	}
	return all
}

func textsOf(names []cedar.Name) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.Text
	}
	return texts
}

// ArgumentReads are the places in a call's arguments that the policy looks at.
func (p *Policy) ArgumentReads() []Read { return readsOf(p).arguments }

// TaskReads are the places in the task context that the policy looks at.
func (p *Policy) TaskReads() []Read { return readsOf(p).task }
