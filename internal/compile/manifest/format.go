package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file is the one description of the format's keys. The comment above a member is what users read:
// in the JSON Schema, in the reference page and in the editor.

// DocumentSpec is a manifest as it is written.
type DocumentSpec struct {
	// The name of this release of the agent. A policy knows it as `Release::"name"`, and call counters are kept under it.
	Release *shape.Field[shape.NonBlank] `json:"release" holds:"release" example:"support-agent"`
	// The version of this release: a string, or a number. Put `"1.10"` in quotes, since as a number it is 1.1.
	Version *shape.Field[shape.Label] `json:"version" example:"\"1.0\""`
	// The path of a Cedar file, from the manifest's folder, or a list of them. A call that passes its rules then also needs a `permit` to hold,
	// and no `forbid`, among all the policies, included ones too. A list is an extension: CloakPipe itself takes one path.
	Policy *shape.Field[shape.List[shape.NonBlank]] `json:"policy,omitempty" holds:"policy" also:"policy_file policy_path policies" shape:"single,nonempty" example:"./policy.cedar"`
	// The paths of rules files, from the manifest's folder. Their rules, tools and policies join the manifest's own, and no name may be defined twice.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Include *shape.Field[shape.List[shape.NonBlank]] `json:"include,omitempty" holds:"include" also:"import imports" example:"[../common.cloakpipe.rules.yaml]"`
	// Rules with names, so that `use` can stand for one in many places. This key is an extension: CloakPipe itself refuses it as unknown.
	Rules *shape.Field[shape.Map[RuleSpec]] `json:"rules,omitempty" also:"definitions" shape:"nullable,nonempty,lazy" example:"{ ticket_id: { pattern: 'T-[0-9]+' } }"`
	// The tools that the agent may call, by their names in `tools/call`. A call to any other tool is refused.
	Tools *shape.Field[shape.Map[ToolSpec]] `json:"tools,omitempty" shape:"nullable,nonempty,lazy"`
	// Rules for the URIs of the resources that the agent may read or subscribe to. A URI must pass one of them, and one with a `..` segment
	// passes none. Without `resources`, every resource is refused. This key is an extension: CloakPipe itself refuses it as unknown.
	Resources *shape.Field[shape.List[RuleSpec]] `json:"resources,omitempty" example:"[{ pattern: 'docs://public/.*' }]"`
	// The prompts that the agent may get, by their names in `prompts/get`. Any other prompt is refused.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Prompts *shape.Field[shape.Map[PromptSpec]] `json:"prompts,omitempty" shape:"nonempty" example:"{ greet: {} }"`
	// Methods beyond MCP's own that the agent may send, by their exact names. They pass unchecked, so none may be a method that the gate
	// judges itself, such as `tools/call`. This key is an extension: CloakPipe itself refuses it as unknown.
	Methods *shape.Field[shape.List[shape.NonBlank]] `json:"methods,omitempty" holds:"method" example:"[acme/export]"`
}

// RulesFileSpec is a rules file as it is written.
type RulesFileSpec struct {
	// The path of a Cedar file, from this file's folder, or a list of them. They hold for every manifest that includes this file.
	Policy *shape.Field[shape.List[shape.NonBlank]] `json:"policy,omitempty" holds:"policy" also:"policy_file policy_path policies" shape:"single,nonempty" example:"./policy.cedar"`
	// The paths of other rules files, from this file's folder. Their rules, tools and policies join this file's own, and no name may be defined twice.
	Include *shape.Field[shape.List[shape.NonBlank]] `json:"include,omitempty" holds:"include" also:"import imports" example:"[base.cloakpipe.rules.yaml]"`
	// Rules with names. `use` can stand for one in this file, and in any file that includes it.
	Rules *shape.Field[shape.Map[RuleSpec]] `json:"rules,omitempty" also:"definitions" shape:"nullable,nonempty,lazy" example:"{ ticket_id: { pattern: 'T-[0-9]+' } }"`
	// Tools that every manifest that includes this file declares, by their names in `tools/call`.
	Tools *shape.Field[shape.Map[ToolSpec]] `json:"tools,omitempty" shape:"nullable,nonempty,lazy"`
}

// Noun names the record in messages.
func (RulesFileSpec) Noun() string { return "rules file" }

// PromptSpec is a prompt as it is written.
type PromptSpec struct {
	// The prompt's arguments, each with the rule that its value must pass. A request with any other argument is refused.
	// Without `args` the prompt takes none.
	Args *shape.Field[shape.Map[RuleSpec]] `json:"args,omitempty" also:"arguments params parameters"`
	// A sentence for the model, which a refusal of this prompt carries, unless the rule that refuses it has its own.
	Hint *shape.Field[shape.NonBlank] `json:"hint,omitempty" example:"Give a short name."`
}

// ToolSpec is a tool as it is written.
type ToolSpec struct {
	// The tool's arguments, each with the rule that its value must pass. A call with any other argument is refused.
	// Without `args` the tool takes none.
	Args *shape.Field[shape.Map[RuleSpec]] `json:"args,omitempty" also:"arguments params parameters"`
	// Whether a call changes something, so that a retry must not run it twice. `true` is `effect: write`, and `false` is `effect: read`.
	SideEffect *shape.Field[bool] `json:"side_effect,omitempty"`
	// What a call does to the world. `write` and `irreversible` are side effects; the default is `read`.
	Effect *shape.Field[Effect] `json:"effect,omitempty"`
	// A template that tells one operation from another, such as `"{ticket_id}:{sha256(body)}"`: calls that render the same key run once.
	// A placeholder is an argument, a `task.` path, or `sha256()` of either. Only for a tool with a side effect.
	IdempotencyKey *shape.Field[string] `json:"idempotency_key,omitempty" holds:"template" also:"idempotency" shape:"noquote" example:"\"{ticket_id}\""`
	// What becomes of the same call made again in one task. Without it, the call gets the stored result for ten minutes, unless the task
	// has had another side effect since; at any other time it is refused as `already_done`. Only for a tool with a side effect and no
	// `idempotency_key`. This key is an extension: CloakPipe itself refuses it as unknown.
	Repeat *shape.Field[Repeat] `json:"repeat,omitempty"`
	// `true` says that an error from this tool means that nothing was done, so the same call may run again. Without it, a person must first
	// say whether the call took effect, unless the tool has `repeat: run`. Only for a side effect that is not `irreversible`.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	RetryErrors *shape.Field[bool] `json:"retry_errors,omitempty" also:"retry_on_error retry_on_errors"`
	// Makes calls wait for a person's approval. `approval: {}` means every call. An approval never overrides a rule or a `forbid`.
	Approval *shape.Field[ApprovalSpec] `json:"approval,omitempty" also:"requires_approval require_approval"`
	// Tools that must each have answered with success earlier in the task, or a call is refused as `prerequisite_missing`.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	After *shape.Field[shape.List[string]] `json:"after,omitempty" holds:"tool" also:"requires depends_on only_after needs" example:"[run_tests]"`
	// Labels that the task carries for good, from the moment that a call to this tool is forwarded. `when_marked` and policies read them.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Marks *shape.Field[shape.List[string]] `json:"marks,omitempty" holds:"mark" pattern:"^[a-z][a-z0-9_-]*$" also:"labels taints" example:"[private]"`
	// Entries that refuse a call as `flow_blocked`, or make it need approval, once the task carries certain marks.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	WhenMarked *shape.Field[shape.List[FlowSpec]] `json:"when_marked,omitempty" also:"if_marked" example:"[{ marks: [private] }]"`
	// Budgets for the number of calls, or for the sum of an argument. A call that would take a total above its `max` is refused as
	// `limit_exceeded`, or needs approval. This key is an extension: CloakPipe itself refuses it as unknown.
	Limits *shape.Field[shape.List[LimitSpec]] `json:"limits,omitempty" also:"budget budgets rate_limit rate_limits quota" example:"[{ max: 10, per: task }]"`
	// The top-level arguments that the ledger keeps in each entry of this tool, for good and in the clear; by default it keeps none.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Record *shape.Field[shape.List[string]] `json:"record,omitempty" holds:"argument" also:"log audit" example:"[ticket_id]"`
	// A sentence for the model, which a refusal of a call to this tool carries, unless the rule or the `forbid` that refuses it has its own.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Hint *shape.Field[shape.NonBlank] `json:"hint,omitempty" example:"Ask the user first."`
	// The server that has this tool: only a gate with this `--server-name` offers it. Without it, every gate does.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Server *shape.Field[shape.NonBlank] `json:"server,omitempty" holds:"server" example:"files"`
	// The tool's name on its server, for where two servers use one name. The tool's key stays its name in policies, tests, history and the ledger.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Name *shape.Field[shape.NonBlank] `json:"name,omitempty" holds:"name-on-server" example:"read_file"`
}

// ApprovalSpec is a tool's approval as it is written.
type ApprovalSpec struct {
	// The condition under which a call needs approval, such as `amount > 100 && currency == 'EUR'`; without it, every call does.
	// It fails closed: if any comparison meets a missing value or one of another type, approval is needed.
	When *shape.Field[string] `json:"when,omitempty" holds:"condition" also:"if condition" shape:"noquote" example:"amount > 100"`
	// Where to ask, such as `"slack:#support-leads"`. The routes are handed back in the refusal, and never interpreted.
	Approvers *shape.Field[shape.List[shape.NonBlank]] `json:"approvers,omitempty" holds:"route" example:"[\"slack:#ops\"]"`
	// The longest that an approval stays valid: whole numbers with the units `d`, `h`, `m` and `s`, in that order, such as `15m` or `1h30m`.
	TTL *shape.Field[string] `json:"ttl,omitempty" holds:"duration" also:"expires timeout" shape:"noquote" example:"15m"`
	// The top-level arguments that are stored in the clear while a call waits, for `approvals list` and for events. An approver's key opens all the others.
	Show *shape.Field[shape.List[string]] `json:"show,omitempty" holds:"argument" example:"[amount]"`
}

// FlowSpec is an entry of `when_marked` as it is written.
type FlowSpec struct {
	// The entry applies when the task carries all of these marks.
	Marks *shape.Field[shape.List[string]] `json:"marks" holds:"carried-mark" pattern:"^[a-z][a-z0-9_-]*$" also:"labels" shape:"nonempty" example:"[private]"`
	// What becomes of a call when the entry applies; the default is `deny`.
	Then *shape.Field[Consequence] `json:"then,omitempty" also:"action"`
}

// LimitSpec is an entry of `limits` as it is written.
type LimitSpec struct {
	// The highest total that passes, this call included. Changing it does not reset the total.
	Max *shape.Field[jsonval.Number] `json:"max" also:"maximum limit" example:"10"`
	// `task` keeps a total for each task. A duration, such as `24h`, is a sliding window over all the tasks of this release name.
	Per *shape.Field[string] `json:"per" holds:"window" also:"window period" shape:"noquote" example:"task"`
	// A required numeric argument to add up; without it, calls are counted. Sums are exact in decimal, and a negative value counts as its size.
	Sum *shape.Field[string] `json:"sum,omitempty" holds:"summand" also:"total" example:"amount"`
	// A required argument, or a `task.` path. Each of its values has a total of its own.
	By *shape.Field[string] `json:"by,omitempty" holds:"group" also:"group_by key" example:"order_id"`
	// What becomes of a call that would take the total above `max`; the default is `deny`.
	Then *shape.Field[Consequence] `json:"then,omitempty" also:"action"`
}

// SourceSpec is an entry of `one_of_result` as it is written.
type SourceSpec struct {
	// The tool whose results count.
	Tool *shape.Field[string] `json:"tool" holds:"tool" also:"from" example:"find_orders"`
	// A dotted path into the result's `structuredContent`, or else into its only text block, read as JSON. It goes through arrays.
	Path *shape.Field[string] `json:"path" holds:"result-path" also:"field" example:"orders.id"`
}

// RuleSpec is a rule as it is written.
type RuleSpec struct {
	// The value's JSON type, or what a string is: a `path`, a `url`, an `email` address or a `command`. Without it, the other keywords imply one.
	Type *shape.Field[TypeName] `json:"type,omitempty"`
	// Whether a call must give this argument or member; the default is `false`. By itself it restricts nothing.
	Required *shape.Field[bool] `json:"required,omitempty"`
	// The values that pass. They are compared as JSON, and numbers by value: `1.0` equals `1`.
	Enum *shape.Field[shape.List[shape.Any]] `json:"enum,omitempty" also:"choices values" shape:"nonempty,lazy" example:"[open, closed]"`
	// The one value that passes, compared as JSON.
	Const *shape.Field[shape.Any] `json:"const,omitempty"`
	// For a string: a regular expression, in RE2 syntax, that the whole value must match.
	Pattern *shape.Field[string] `json:"pattern,omitempty" holds:"pattern" also:"regex regexp" example:"'T-[0-9]+'"`
	// For a string: a regular expression that must not be found anywhere in the value.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	NotPattern *shape.Field[string] `json:"not_pattern,omitempty" holds:"forbidden" also:"pattern_not deny_pattern exclude_pattern" example:"'sk-[A-Za-z0-9]+'"`
	// The fewest Unicode code points that a string may have or, with `type: array`, the fewest items.
	MinLen *shape.Field[shape.Count] `json:"min_len,omitempty" also:"min_length min_items"`
	// The most Unicode code points that a string may have or, with `type: array`, the most items.
	MaxLen *shape.Field[shape.Count] `json:"max_len,omitempty" also:"max_length max_items"`
	// For a `path`: the folders that it must be in. Each is absolute, or relative, or starts with a placeholder such as `{task.workspace}`.
	// For a `url`: what its path must start with, in whole segments.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Under *shape.Field[shape.List[string]] `json:"under,omitempty" holds:"folder" also:"folders directories roots" shape:"nonempty" example:"[/srv/app]"`
	// For a `path`: globs for what is refused below the folder, in any ASCII case. One without a `/` matches any segment, and one with a `/`
	// starts at the folder. `*` stays inside a segment, and `**` crosses them.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Except *shape.Field[shape.List[string]] `json:"except,omitempty" also:"exclude" example:"['.env*', .git]"`
	// For a `url`: the hosts that it may name, each with a port if that is not the scheme's default. `*.example.com` is any subdomain,
	// and `*` is any public name.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Hosts *shape.Field[shape.List[string]] `json:"hosts,omitempty" also:"hostnames allowed_hosts" shape:"nonempty" example:"[example.com]"`
	// For a `url`: the schemes that it may have; the default is `[https]`.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Schemes *shape.Field[shape.List[string]] `json:"schemes,omitempty" also:"protocols" shape:"nonempty" example:"[https, http]"`
	// For an `email`: the domains that the address may be at; the default is any. `*.example.com` is any subdomain.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Domains *shape.Field[shape.List[string]] `json:"domains,omitempty" also:"allowed_domains" shape:"nonempty" example:"[example.com]"`
	// For a `command`: the commands that pass, word for word. A last word `*` stands for any further words that do not start with `-`.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Commands *shape.Field[shape.List[string]] `json:"commands,omitempty" also:"allowed_commands" shape:"nonempty" example:"[git status, 'git diff *']"`
	// For a number: the lowest value that passes.
	Min *shape.Field[jsonval.Number] `json:"min,omitempty" also:"minimum"`
	// For a number: the highest value that passes.
	Max *shape.Field[jsonval.Number] `json:"max,omitempty" also:"maximum"`
	// For an array: the rule that every item must pass.
	Items *shape.Field[RuleSpec] `json:"items,omitempty"`
	// For an object: its members, each with its rule. An object with any other member is refused, also when there are no `properties`.
	Properties *shape.Field[shape.Map[RuleSpec]] `json:"properties,omitempty" also:"props"`
	// For an object: what becomes of the members that `properties` does not list. `true` lets them through unchecked, and a rule lets
	// through those that pass it. One that differs from a listed name only in letter case or Unicode form is always refused.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	AdditionalProperties *shape.Field[RuleSpec] `json:"additional_properties,omitempty" shape:"orbool"`
	// Two or more rules, of which the value must pass at least one. Only `required`, `nullable` and `hint` may stand beside it.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	AnyOf *shape.Field[shape.List[RuleSpec]] `json:"any_of,omitempty" also:"one_of union" shape:"several" example:"[{ type: string }, { type: integer }]"`
	// Dotted paths into the task context, such as `ticket.id`. The value must equal what one of them holds or, where that is an array,
	// one of its items. A leading `task.` is dropped.
	OneOfContext *shape.Field[shape.List[string]] `json:"one_of_context,omitempty" holds:"task-path" also:"bind_to" shape:"nonempty" example:"[ticket.id]"`
	// Places in the results of tools. The value must equal one that such a tool returned there, with success, earlier in the task.
	// Beside `one_of_context`, either will do. This key is an extension: CloakPipe itself refuses it as unknown.
	OneOfResult *shape.Field[shape.List[SourceSpec]] `json:"one_of_result,omitempty" also:"from_result" shape:"nonempty" example:"[{ tool: find_orders, path: orders.id }]"`
	// Only beside `one_of_context`: a string in which this regular expression is found passes too. Unlike `pattern` it is searched
	// anywhere in the value, so anchor it with `^` and `$`.
	OrPattern *shape.Field[string] `json:"or_pattern,omitempty" holds:"search" example:"'@example\\.com$'"`
	// `true` lets `null` pass too, whatever the other keywords say. By itself it restricts nothing.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Nullable *shape.Field[bool] `json:"nullable,omitempty"`
	// The name of a rule under `rules`, in this file or one that it includes, which this rule stands for. Only `required`, `nullable` and `hint`
	// may stand beside it. This key is an extension: CloakPipe itself refuses it as unknown.
	Use *shape.Field[shape.NonBlank] `json:"use,omitempty" holds:"rule" also:"ref $ref" example:"ticket_id"`
	// A sentence for the model, which a refusal of this value carries, unless a rule inside this one has its own. It restricts nothing.
	// This key is an extension: CloakPipe itself refuses it as unknown.
	Hint *shape.Field[shape.NonBlank] `json:"hint,omitempty" example:"Use at most 100."`
}

// Effect is what a call to a tool does to the world.
type Effect string

// The effects.
const (
	Read         Effect = "read"
	Write        Effect = "write"
	Irreversible Effect = "irreversible"
)

// Choices lists the effects.
func (Effect) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: string(Read), Also: []string{"read_only", "none"}, Doc: "A call changes nothing."},
		{Name: string(Write), Doc: "A call changes something. After an error from the server, a person must say whether it did, unless the tool has `retry_errors: true` or `repeat: run`."},
		{Name: string(Irreversible), Doc: "A call changes something for good. After an error from the server, a person must always say whether it did."},
	}
}

// Repeat is what becomes of a call that has already been made.
type Repeat string

// The ways to repeat.
const (
	Replay Repeat = "replay"
	Run    Repeat = "run"
)

// Choices lists the ways to repeat.
func (Repeat) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: string(Replay), Doc: "The call always gets the first one's stored result, however late it comes."},
		{Name: string(Run), Doc: "The call runs again, as a second click must. So does one that ended in an error, unless the tool is `irreversible`."},
	}
}

// Consequence is what becomes of a call to which a limit or an entry of `when_marked` applies.
type Consequence string

// The consequences.
const (
	Deny    Consequence = "deny"
	Approve Consequence = "approve"
)

// Choices lists the consequences.
func (Consequence) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: string(Deny), Also: []string{"refuse", "block", "forbid"}, Doc: "The call is refused, whatever else asks only for approval."},
		{Name: string(Approve), Also: []string{"approval", "require_approval", "ask"}, Doc: "The call waits for a person's approval."},
	}
}

// TypeName is a rule's `type`.
type TypeName string

// Choices lists the types.
func (TypeName) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: "string", Also: []string{"str", "text"}, Doc: "Text."},
		{Name: "number", Also: []string{"float", "double", "decimal"}, Doc: "Any number."},
		{Name: "integer", Also: []string{"int", "long"}, Doc: "A number with no fraction; `3.0` is one."},
		{Name: "boolean", Also: []string{"bool"}, Doc: "`true` or `false`."},
		{Name: "object", Also: []string{"map", "dict", "mapping"}, Doc: "An object with only the members that `properties` lists."},
		{Name: "array", Also: []string{"list"}, Doc: "An array."},
		{Name: "path", Also: []string{"file", "filepath", "directory"}, Doc: "A string that is a path in one of the folders of `under`."},
		{Name: "url", Also: []string{"uri"}, Doc: "A string that is a URL at one of `hosts`."},
		{Name: "email", Also: []string{"mail"}, Doc: "A string that is one email address."},
		{Name: "command", Also: []string{"cmd", "shell"}, Doc: "A string that is one of `commands`, in plain words that no shell expands."},
	}
}

// Noun names the record in messages.
func (DocumentSpec) Noun() string { return "manifest" }

// Noun names the record in messages.
func (ToolSpec) Noun() string { return "tool" }

// Noun names the record in messages.
func (PromptSpec) Noun() string { return "prompt" }

// Noun names the record in messages.
func (ApprovalSpec) Noun() string { return "approval" }

// Noun names the record in messages.
func (RuleSpec) Noun() string { return "rule" }

// Noun names the record in messages.
func (FlowSpec) Noun() string { return "flow rule" }

// Noun names the record in messages.
func (LimitSpec) Noun() string { return "limit" }

// Noun names the record in messages.
func (SourceSpec) Noun() string { return "source" }
