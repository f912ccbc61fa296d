package manifest

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Reference is a path in a template, a condition, a limit or `show`, where an argument must be named.
type Reference struct {
	Node *syntax.Node
	Path lang.Path
	// Holds is the language of Node.
	Holds string
	// canSpell reports whether a name can stand there.
	canSpell func(string) bool
}

// Span is the path's place in the file.
func (r Reference) Span() source.Span { return r.Node.Locate(r.Path.Span) }

// Dotted is the path as it reads. An entry of `show` is one name, even with dots in it.
func (r Reference) Dotted() lang.Path { return lang.PathAt(r.Node.Text, r.Path.Span) }

// isWrittenIn is false for a string that stands above its tool. That has come through an alias, and may be right where it is.
func (r Reference) isWrittenIn(tool *Tool) bool {
	return r.Node.Span().Start > tool.Args.Key.Span().Start
}

func (r Reference) changedTo(path string) []diag.Edit {
	return r.Node.Rewrite(diag.Edit{Span: r.Path.Span, Text: path})
}

// argument is the rule for a reference, or nil if it has none. It reports a path that is not declared.
func (c compiler) argument(tool *Tool, r Reference) *rule.Rule {
	last, depth := tool.Args.Follow(r.Path.Names)
	if depth == len(r.Path.Names) {
		return last
	}
	if last.TakesAnyMember() || last.UncertainType {
		return nil
	}
	tool.Undeclared = append(tool.Undeclared, r)
	dotted := r.Dotted()
	origin, length := dotted.Prefix()
	switch {
	case origin == lang.NoOrigin || depth > 0:
		c.Report(r.undeclared(tool))
	case origin == lang.FromArguments:
		c.Report(r.withNeedlessPrefix(tool, length))
	case origin == lang.FromTask:
		c.Report(r.IntoTask(tool, dotted.Names[length:]))
	default:
		c.Report(diag.Errorf(diag.UndeclaredArgument, r.Span(), "%s is no argument; only a policy can read counters and the time", diag.Quote(dotted.Span.In(r.Node.Text))))
	}
	return nil
}

func (r Reference) undeclared(tool *Tool) diag.Diagnostic {
	names := r.Path.Names
	last, depth := tool.Args.Follow(names)
	d := diag.Errorf(diag.UndeclaredArgument, r.Span(), "%s has no argument %s", diag.Printable(tool.Name), diag.Quote(names[0]))
	if depth > 0 {
		d.Message = "the argument " + diag.Quote(strings.Join(names[:depth], ".")) + " has no member " + diag.Quote(names[depth])
	}
	declared := memberNames(last)
	near := spell.Nearest(names[depth], declared)
	switch {
	case len(near) > 0:
		d = d.WithGuesses(near...)
	case last.AnyOf != nil && len(declared) == 0:
		d.Message += "; none of its alternatives declares any"
	case last.AnyOf == nil && last.Type != rule.Object:
		d.Message += "; it is of type " + string(last.Type)
	case len(declared) == 0:
		d.Message += "; it declares none"
	default:
		d.Message += "; it declares " + diag.QuotedList(declared, "and")
	}
	for _, name := range near {
		if r.canSpell(name) && r.isWrittenIn(tool) {
			d = d.WithFix("change to "+diag.Quote(name), r.Node.Rewrite(diag.Edit{Span: r.Path.Segment(depth), Text: name})...)
		}
	}
	return d
}

// withNeedlessPrefix is the error for a path such as args.amount.
func (r Reference) withNeedlessPrefix(tool *Tool, length int) diag.Diagnostic {
	names := r.Dotted().Names
	prefix, rest := strings.Join(names[:length], ".")+".", names[length:]
	d := diag.Errorf(diag.UndeclaredArgument, r.Span(), "an argument is named here by itself, without %s", diag.Quote(prefix))
	isDeclared := tool.Args.Member(rest[0]) != nil
	meant := rest[:1]
	if !isDeclared {
		d.Message += ", and " + diag.Printable(tool.Name) + " has no argument " + diag.Quote(rest[0])
		meant = spell.Nearest(rest[0], memberNames(tool.Args))
	}
	for _, name := range meant {
		path := strings.Join(append([]string{name}, rest[1:]...), ".")
		readsTheTask := (r.Holds == HoldsTemplate || r.Holds == HoldsGroup) && strings.HasPrefix(path, template.TaskPrefix)
		if r.canSpell(name) && r.isWrittenIn(tool) && !readsTheTask {
			d = d.WithFix("change to "+diag.Quote(path), r.changedTo(path)...)
		}
	}
	return d.SafeIf(isDeclared && tool.Args.At(rest) != nil)
}

// IntoTask is the error for a reference by which the task context's value at names is meant.
// It offers no argument in its place, since the model chooses those.
func (r Reference) IntoTask(tool *Tool, names []string) diag.Diagnostic {
	path := template.TaskPrefix + strings.Join(names, ".")
	d := diag.Errorf(diag.UndeclaredArgument, r.Span(), "%s points into the task context, and is no argument of %s; ",
		diag.Quote(r.Path.Span.In(r.Node.Text)), diag.Printable(tool.Name))
	switch r.Holds {
	case HoldsTemplate, HoldsGroup:
		d.Message += map[string]string{HoldsTemplate: "a template", HoldsGroup: "`by`"}[r.Holds] + " reads it as " + diag.Quote(path)
		if r.isWrittenIn(tool) {
			d = d.WithFix("change to "+diag.Quote(path), r.changedTo(path)...)
		}
	case HoldsCondition:
		d.Message += "a condition reads only arguments, but a policy can read it as " + diag.Quote("context."+path)
	case HoldsSummand:
		d.Message += "`sum` adds up only arguments"
	default:
		d.Message += "`show` lists only arguments"
	}
	return d
}

// No message needs more names than this, and a list of all of them for each error would be quadratic.
const maxNamesToOffer = 500

func memberNames(r *rule.Rule) []string {
	if r.AnyOf != nil {
		names := r.MemberNames()
		return names[:min(len(names), maxNamesToOffer)]
	}
	names := make([]string, min(len(r.Members), maxNamesToOffer))
	for i := range names {
		names[i] = r.Members[i].Key.Text
	}
	return names
}
