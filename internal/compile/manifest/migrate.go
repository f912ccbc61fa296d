package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Migrate writes a bound AgentRelease as a current manifest. What has no equivalent goes to the stricter side, and into the notes.
func (m *Manifest) Migrate() (yaml string, notes []string) {
	g := &migration{}
	text := fmt.Sprintf("release: %s\nversion: %s\ntools:\n", SpellName(m.Release), SpellName(m.Version))
	for _, tool := range m.Tools {
		var body []string
		if tool.Args.Open {
			g.notef(tool.Name, "no contract covers it, so it took any arguments; it now takes none until you declare them")
		}
		if len(tool.Args.Members) > 0 {
			body = append(body, "args:")
		}
		for _, argument := range tool.Args.InFileOrder() {
			body = append(body, "  "+SpellName(argument.Key.Text)+": "+SpellRule(g.rule(argument, tool.Name+" "+rule.Pointer(argument.Key.Text))))
		}
		if tool.Effect != Read {
			body = append(body, "effect: "+string(tool.Effect))
		}
		if tool.Approval != nil {
			body = append(body, "approval: {}")
		}
		if body == nil {
			text += "  " + SpellName(tool.Name) + ": {}\n"
		} else {
			text += "  " + SpellName(tool.Name) + ":\n    " + strings.Join(body, "\n    ") + "\n"
		}
	}
	g.noteDropped(m)
	return text, g.notes
}

type migration struct{ notes []string }

func (g *migration) notef(where, format string, args ...any) {
	g.notes = append(g.notes, diag.Printable(where+": "+fmt.Sprintf(format, args...)))
}

func (g *migration) noteDropped(m *Manifest) {
	var dropped []string
	for _, entry := range m.Root.Lookup("spec").Entries() {
		if entry.Key.Text != "tools" && entry.Key.Text != "policies" {
			dropped = append(dropped, entry.Key.Text)
		}
	}
	if m.Root.Lookup("metadata", "labels") != nil {
		dropped = append(dropped, "labels")
	}
	for _, ref := range m.policyReferences {
		if !strings.HasPrefix(ref.Text, contractPrefix) {
			dropped = append(dropped, ref.Text)
		}
	}
	if dropped != nil {
		g.notef(m.Release, "left out, since the gate never enforced them: %s", strings.Join(dropped, ", "))
	}
}

func (g *migration) rule(old *rule.Rule, where string) *rule.Rule {
	r := *old
	if r.Context != nil {
		g.notef(where, "bindTo is now one_of_context, which is wider if the task context holds an array at %s: any one item then passes, and not the array", strings.Join(r.Context[0], "."))
	}
	if r.Items != nil {
		r.Items = g.rule(r.Items, where+"/items")
	}
	r.Members = old.InFileOrder()
	for i, member := range r.Members {
		r.Members[i] = g.rule(member, where+rule.Pointer(member.Key.Text))
	}
	listed := rule.Get[Listed](&r)
	switch {
	case r.Type == rule.Null && listed.Const == nil:
		r.Type, r.Constraints = rule.Any, []rule.Constraint{Listed{Const: new(any), Enum: listed.Enum}}
	case r.Type == rule.Null && *listed.Const == nil:
		r.Type = rule.Any
	case r.Type == rule.Null, r.Type == rule.Object && !g.countMembers(&r, where):
		g.notef(where, "no rule can say this, so no value passes now")
		return &rule.Rule{Key: r.Key, Required: r.Required, Type: rule.String, Constraints: []rule.Constraint{Length{Min: new(1), Max: new(0)}}}
	}
	return &r
}

// countMembers turns minProperties and maxProperties into which members must and may be there, if it can.
func (g *migration) countMembers(r *rule.Rule, where string) bool {
	length := rule.Get[Length](r)
	least, most := length.Min, length.Max
	*r = *rule.Without[Length](r)
	optional := slices.DeleteFunc(slices.Clone(r.Members), func(member *rule.Rule) bool { return member.Required })
	required := len(r.Members) - len(optional)
	for least != nil && required < *least {
		if len(optional) == 0 {
			g.notef(where, "minProperties has no equivalent, and too few members are declared to require %d", *least)
			return false
		}
		optional[0].Required = true
		g.notef(where, "minProperties has no equivalent, so %s is now required", diag.Quote(optional[0].Key.Text))
		required++
		optional = optional[1:]
	}
	if most == nil {
		return true
	}
	if r.Open {
		r.Open = false
		g.notef(where, "maxProperties has no equivalent, so members that are not declared are now refused")
	}
	for _, surplus := range optional[min(max(*most-required, 0), len(optional)):] {
		r.Members = slices.DeleteFunc(r.Members, func(member *rule.Rule) bool { return member == surplus })
		g.notef(where, "maxProperties has no equivalent, so %s is now refused", diag.Quote(surplus.Key.Text))
	}
	return required <= *most
}
