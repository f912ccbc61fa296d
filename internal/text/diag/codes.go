package diag

import (
	"slices"
	"sync"
)

// Code names a kind of diagnostic. Programs match on it, so a code is never renamed.
type Code string

// The errors of a gate manifest and its policy.
const (
	Syntax                  Code = "syntax"
	TooLarge                Code = "too-large"
	DuplicateKey            Code = "duplicate-key"
	UnknownKey              Code = "unknown-key"
	MissingKey              Code = "missing-key"
	WrongType               Code = "wrong-type"
	InvalidValue            Code = "invalid-value"
	PatternSyntax           Code = "pattern-syntax"
	RuleMismatch            Code = "rule-mismatch"
	RuleUnrestricted        Code = "rule-unrestricted"
	OrPatternWithoutContext Code = "or-pattern-without-context"
	ContextPath             Code = "context-path"
	EffectConflict          Code = "effect-conflict"
	KeyWithoutSideEffect    Code = "key-without-side-effect"
	TemplateSyntax          Code = "template-syntax"
	ConditionSyntax         Code = "condition-syntax"
	DurationSyntax          Code = "duration-syntax"
	ConditionType           Code = "condition-type"
	UndeclaredArgument      Code = "undeclared-argument"
	UndeclaredTool          Code = "undeclared-tool"
	UnknownMark             Code = "unknown-mark"
	LimitArgument           Code = "limit-argument"
	UnknownRule             Code = "unknown-rule"
	RuleCycle               Code = "rule-cycle"
	IncludeUnreadable       Code = "include-unreadable"
	IncludeCycle            Code = "include-cycle"
	PolicyUnreadable        Code = "policy-unreadable"
	PolicySyntax            Code = "policy-syntax"
	ManifestUnreadable      Code = "manifest-unreadable"
	TestFailed              Code = "test-failed"
	ClaimBroken             Code = "claim-broken"
	ContractBinding         Code = "contract-binding"
)

// CodeInfo documents a code.
type CodeInfo struct {
	Code Code
	// When says what causes a diagnostic with this code.
	When string
	// Advice says what to do, where a diagnostic has no fix to show.
	Advice string
}

// Codes lists every code, in the order of the manual.
var Codes = []CodeInfo{
	{Syntax, "The file is not one YAML or JSON document, or an alias has no anchor.",
		"fix this first: the text around it is not checked until it can be read"},
	{TooLarge, "The file exceeds one of the size limits.",
		"make it smaller: nothing else in the file is checked until then"},
	{DuplicateKey, "A mapping has the same key twice, two files define the same rule or tool, or one gate would know two tools by one name.",
		"keep one of the two, or rename one"},
	{UnknownKey, "A key is not one that the format has in that place.",
		"remove the key, or move it to where it belongs; a note can be a `#` comment"},
	{MissingKey, "A required key is absent.",
		"add the key, with a value"},
	{WrongType, "A value has the wrong type for its key.",
		"write the kind of value that the message names"},
	{InvalidValue, "A value is of the right kind, but not allowed.",
		"write a value that the message allows"},
	{PatternSyntax, "A `pattern` or `or_pattern` is not a regular expression in RE2 syntax.",
		"patterns are RE2; a backslash makes a special character stand for itself"},
	{RuleMismatch, "A keyword does not fit the rule's type, or two keywords are for different types.",
		"a rule describes one type of value: remove the keyword, or change `type`"},
	{RuleUnrestricted, "A rule lets every value through.",
		"say what may pass, as in `{ type: string, max_len: 200 }`"},
	{OrPatternWithoutContext, "A rule has `or_pattern` but no `one_of_context`.",
		"`or_pattern` is searched anywhere in the value, while `pattern` must match all of it"},
	{ContextPath, "A path in `one_of_context`, `one_of_result` or `by` has an empty segment.",
		"a path is names joined by single dots, as in `ticket.customer_email`"},
	{EffectConflict, "`side_effect` and `effect` disagree.",
		"keep only `effect`: it says all that `side_effect` does"},
	{KeyWithoutSideEffect, "A tool with no side effect has an `idempotency_key`.",
		"add `effect: write` if the tool changes something, and else remove the key"},
	{TemplateSyntax, "An `idempotency_key` is not a template.",
		"a template is text with placeholders, as in `\"{ticket_id}:{sha256(body)}\"`"},
	{ConditionSyntax, "A `when` is not a condition.",
		"a condition compares arguments with literals, as in `amount > 100 && currency == 'EUR'`"},
	{DurationSyntax, "A `ttl` or a `per` is not a duration above zero.",
		"write whole numbers with the units d, h, m and s, in that order, as in `1h30m`"},
	{ConditionType, "A condition uses `<` or `>` on something that is not a number.",
		"only numbers have an order; compare anything else with `==` or `!=`"},
	{UndeclaredArgument, "A template, a condition, a limit or `show` names an argument that the tool does not declare.",
		"declare it under `args`, or use a name that is declared there"},
	{UndeclaredTool, "`after`, `one_of_result` or a claim names a tool that the manifest does not declare.",
		"declare it under `tools`, or use a name that is declared there"},
	{UnknownMark, "`when_marked` names a mark that no tool and no policy sets.",
		"list the mark under `marks` in the tools that should set it"},
	{LimitArgument, "A limit's `sum` or `by` names an optional argument, or its `sum` one that is not always a number.",
		"give the argument `required: true` and, for a sum, a numeric type"},
	{UnknownRule, "`use` names a rule that neither the file nor any file that it includes defines.",
		"define the rule under `rules`, or list the file that defines it under `include`"},
	{RuleCycle, "A named rule uses itself, directly or through other rules.",
		"write out as many levels as a value may have"},
	{IncludeUnreadable, "A file that `include` names is missing, is not a regular file, or is not named as a rules file.",
		"the path starts at the folder of the file that names it, and ends in `.cloakpipe.rules.yaml`"},
	{IncludeCycle, "A rules file includes itself, directly or through other files.",
		"move what both files need into a third, and include that in each"},
	{PolicyUnreadable, "The file that `policy` names is missing, or is not a regular file.",
		"the path starts at the folder of the file that names it"},
	{PolicySyntax, "The policy file is not Cedar.",
		"a policy reads `permit (principal, action, resource) when { … };`"},
	{ManifestUnreadable, "The manifest that a file of tests names is absent, or in the legacy format.", "`manifest` is a path from the folder of the tests"},
	{TestFailed, "A test's call does not get the result that the test expects. The gate still starts.", "correct the manifest or, if the manifest is right, the test"},
	{ClaimBroken, "Some calls that the gate would forward without an approval break a claim. The gate still starts.", "tighten the manifest until it refuses one of those calls"},
	{ContractBinding, "The contracts on the command line are not those that a legacy release binds, or two cover one tool.",
		"give each bound contract with --tool-contract, and no other"},
}

// AllCodes are those of every format.
var AllCodes = sync.OnceValue(func() []CodeInfo { return slices.Concat(Codes, WarningCodes, PluginCodes) })

// CodeNames spells them.
func CodeNames() (names []string) {
	for _, info := range AllCodes() {
		names = append(names, string(info.Code))
	}
	return names
}

// Info is the code's documentation, if there is such a code.
func (c Code) Info() (CodeInfo, bool) {
	for _, info := range AllCodes() {
		if info.Code == c {
			return info, true
		}
	}
	return CodeInfo{}, false
}

// IsWarning reports whether the code is one of WarningCodes.
func (c Code) IsWarning() bool {
	return slices.ContainsFunc(WarningCodes, func(info CodeInfo) bool { return info.Code == c })
}
