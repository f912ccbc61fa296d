package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// What a string can hold, as the tags in format.go spell it.
const (
	HoldsRelease      = "release"
	HoldsPolicy       = "policy"
	HoldsInclude      = "include"
	HoldsRule         = "rule"
	HoldsTemplate     = "template"
	HoldsCondition    = "condition"
	HoldsArgument     = "argument"
	HoldsPattern      = "pattern"
	HoldsSearch       = "search"
	HoldsForbidden    = "forbidden"
	HoldsTaskPath     = "task-path"
	HoldsDuration     = "duration"
	HoldsRoute        = "route"
	HoldsMethod       = "method"
	HoldsFolder       = "folder"
	HoldsTool         = "tool"
	HoldsResultPath   = "result-path"
	HoldsMark         = "mark"
	HoldsCarriedMark  = "carried-mark"
	HoldsWindow       = "window"
	HoldsSummand      = "summand"
	HoldsGroup        = "group"
	HoldsServer       = "server"
	HoldsNameOnServer = "name-on-server"
)

// KeysAreCompatible reports whether the keywords are of one family, which fits the type.
func (spec RuleSpec) KeysAreCompatible() bool {
	switch {
	case spec.AnyOf != nil:
		return spec.keysAgainst("any_of") == nil
	case spec.Use != nil:
		return spec.keysAgainst("use") == nil
	}
	typ, written := spec.Type.Get().JSONType(), typedKeysOf(&spec)
	if typ == rule.Any && len(written) > 0 {
		typ = written[0].family
	}
	return !slices.ContainsFunc(written, func(k typedKey) bool { return !k.fits(typ) }) &&
		spec.fitsStringType() && (spec.OrPattern == nil || spec.OneOfContext != nil)
}

// KeysAreCompatible reports whether what is for a side effect could have one. The effect may be written later.
func (spec ToolSpec) KeysAreCompatible() bool {
	readsOnly := spec.Effect.Get() == Read || spec.SideEffect.HasValue() && spec.SideEffect.Node != nil && !spec.SideEffect.Value
	hasKey, repeats := spec.IdempotencyKey != nil, spec.Repeat != nil
	retries := spec.RetryErrors != nil && (spec.RetryErrors.Value || spec.RetryErrors.Node == nil)
	return !(hasKey && repeats) && !(readsOnly && (hasKey || repeats || retries)) && !(retries && spec.Effect.Get() == Irreversible)
}

// Sample is a whole manifest.
func (DocumentSpec) Sample() string {
	return "release: my-agent\nversion: '1.0'\ntools:\n  tool_name:\n    args:\n      name: { type: string, max_len: 200, required: true }\n"
}

// Sample is a tool.
func (ToolSpec) Sample() string {
	return "tool_name:\n  args:\n    name: { type: string, max_len: 200, required: true }\n  effect: read\n"
}

// Sample is an approval of every call.
func (ApprovalSpec) Sample() string {
	return "approval:\n  approvers: ['slack:#channel']\n  ttl: 15m\n"
}

// MembersKey is the key under which a tool, or else a rule, declares its members.
func MembersKey(ofTool bool) string {
	if ofTool {
		return "args"
	}
	return "properties"
}

// RuleSample is YAML for a required value of a type.
func RuleSample(typ rule.Type) string { return "{ type: " + string(typ) + ", required: true }" }
