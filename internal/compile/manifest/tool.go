package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Tool is a compiled tool.
type Tool struct {
	// Name is its key.
	Name string
	// Server and OwnName are the keys `server` and `name`, or "".
	Server, OwnName string
	// UncertainPlace: an error leaves one of those two open.
	UncertainPlace bool
	// Args is the rule for the whole of a call's arguments. Its Key is the tool's name.
	Args   *rule.Rule
	Effect Effect
	// Repeat is "" where the manifest does not say.
	Repeat Repeat
	// RetryErrors: an error from the tool means that nothing was done.
	RetryErrors bool
	// IdempotencyKey is nil without a template.
	IdempotencyKey *Embedded[*template.Template]
	// Approval is nil if the manifest asks for none.
	Approval *Approval
	// After, Marks and Record are the strings of those lists.
	After, Marks, Record []*syntax.Node
	WhenMarked           []Flow
	Limits               []Limit
	// Sources are the entries of `one_of_result` in all its rules.
	Sources []rule.Source
	// MayHideMarks: an error leaves it open which marks it sets.
	MayHideMarks bool
	// Undeclared are the references that name no argument. Each has an error.
	Undeclared []Reference
	// Written is the mapping of its keys, or nil.
	Written *syntax.Node
}

// File is where the tool is written: the manifest, a rules file or a ToolContract.
func (t *Tool) File() *source.File { return t.Args.Key.File() }

// NamesEffect reports whether the tool has `effect` or `side_effect`.
func (t *Tool) NamesEffect() bool {
	return t.Written.Lookup("effect") != nil || t.Written.Lookup("side_effect") != nil
}

// AlwaysReplays reports whether the manifest says that the same call is a retry, whenever it comes.
func (t *Tool) AlwaysReplays() bool { return t.IdempotencyKey != nil || t.Repeat == Replay }

// RunsAgainAfterError reports whether a side effect that ended in an error may be retried without a person's word.
func (t *Tool) RunsAgainAfterError() bool {
	return t.Effect != Irreversible && (t.RetryErrors || t.Repeat == Run)
}

func (c compiler) tool(entry syntax.Pair) *Tool {
	field := shape.Decode[ToolSpec](c.Decoder, entry)
	spec := &field.Value
	tool := &Tool{Name: entry.Key.Text, Args: c.arguments(&field.Origin, spec.Args), Written: field.Node}
	tool.Args.Hint = string(spec.Hint.Get())
	c.placement(tool, spec)

	var certain bool
	tool.Effect, certain = c.effect(spec)
	readsOnly := tool.Effect == Read && certain && !field.Node.Uncertain
	if spec.IdempotencyKey != nil && !spec.IdempotencyKey.UncertainKey && readsOnly {
		c.Report(tool.needsSideEffect(diag.KeyWithoutSideEffect, spec.IdempotencyKey.Entry, spec.IdempotencyKey.Entry.Key))
	}
	if spec.Repeat.Certain() {
		tool.Repeat = spec.Repeat.Value
		c.checkRepeat(tool, spec, readsOnly)
	}
	if spec.RetryErrors.Certain() && spec.RetryErrors.Value {
		tool.RetryErrors = true
		c.checkRetryErrors(tool, spec, readsOnly, certain && tool.Effect == Irreversible)
	}
	tool.IdempotencyKey = c.template(tool, spec.IdempotencyKey)
	if spec.Approval != nil {
		tool.Approval = c.approval(tool, spec.Approval)
	}
	tool.Record = c.argumentNames(tool, "record", spec.Record.Get())
	c.history(tool, field)
	return tool
}

// arguments is the one rule for all the arguments of a tool or a prompt.
func (c compiler) arguments(owner *shape.Origin, args *shape.Field[shape.Map[RuleSpec]]) *rule.Rule {
	r := &rule.Rule{Key: owner.Entry.Key, Type: rule.Object}
	setMembers(r, args, c.rule)
	r.UncertainType = r.UncertainType || owner.Broken || owner.Node.Uncertain
	r.Uncertain = r.UncertainType
	return r
}

// effect is certain unless an error leaves it open.
func (c compiler) effect(spec *ToolSpec) (effect Effect, certain bool) {
	effect, certain = Read, !spec.Effect.Uncertain() && !spec.SideEffect.Uncertain()
	if spec.SideEffect.Get() {
		effect = Write
	}
	if !spec.Effect.HasValue() {
		return effect, certain
	}
	if certain && spec.SideEffect != nil && spec.SideEffect.Value == (spec.Effect.Value == Read) {
		earlier, later := spec.SideEffect.Entry.Value.Span(), spec.Effect.Entry.Value.Span()
		if later.Start < earlier.Start {
			earlier, later = later, earlier
		}
		c.Report(diag.Errorf(diag.EffectConflict, later, "`side_effect: %t` and `effect: %s` disagree on whether a call changes anything",
			spec.SideEffect.Value, spec.Effect.Value).WithRelated(earlier, "the other is here"))
		certain = false
	}
	return spec.Effect.Value, certain
}

// needsSideEffect is the error, at n, for an entry of a tool that only reads. Where no effect is named, that is the likelier mistake.
func (t *Tool) needsSideEffect(code diag.Code, entry syntax.Pair, n *syntax.Node) diag.Diagnostic {
	if t.NamesEffect() {
		return diag.Errorf(code, n.Span(), "`%s` is only for a tool with a side effect, but %s is said to only read", entry.Key.Text, diag.Quote(t.Name))
	}
	d := diag.Errorf(code, n.Span(), "%s has no `effect`, so it counts as a read, and `%s` is only for a tool with a side effect", diag.Quote(t.Name), entry.Key.Text)
	if !t.Holds(n) {
		return d
	}
	return t.WithEffectFixes(d, Write)
}

func (c compiler) checkRepeat(tool *Tool, spec *ToolSpec, readsOnly bool) {
	at := spec.Repeat.Entry.Value.Span()
	switch {
	case readsOnly:
		c.Report(tool.needsSideEffect(diag.InvalidValue, spec.Repeat.Entry, spec.Repeat.Entry.Value))
	case spec.IdempotencyKey != nil && !spec.IdempotencyKey.UncertainKey:
		c.Report(diag.Errorf(diag.InvalidValue, at, "`repeat` cannot stand beside `idempotency_key`, which already says which calls run once").
			WithRelated(spec.IdempotencyKey.Entry.Key.Span(), "the key is here"))
	}
}

func (c compiler) checkRetryErrors(tool *Tool, spec *ToolSpec, readsOnly, isIrreversible bool) {
	at := spec.RetryErrors.Entry.Value.Span()
	switch {
	case readsOnly:
		c.Report(tool.needsSideEffect(diag.InvalidValue, spec.RetryErrors.Entry, spec.RetryErrors.Entry.Value))
	case isIrreversible:
		c.Report(diag.Errorf(diag.InvalidValue, at, "`retry_errors` is not for an `irreversible` tool, where a person must say what became of a call that failed").
			WithRelated(spec.Effect.Entry.Value.Span(), "the effect is set here"))
	}
}

func (c compiler) template(tool *Tool, field *shape.Field[string]) *Embedded[*template.Template] {
	key := compileEmbedded(c, field, "template", template.Parse)
	if key == nil {
		return nil
	}
	reported := c.ReportCount
	for _, placeholder := range key.Parsed.Placeholders {
		if !placeholder.FromTask {
			c.argument(tool, Reference{Node: key.Node, Path: placeholder.Path, Holds: HoldsTemplate, canSpell: lang.IsName})
		}
	}
	key.Uncertain = key.Uncertain || c.ReportCount > reported
	return key
}
