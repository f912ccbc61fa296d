package diag

// The warnings of a gate manifest and its policy.
const (
	VersionNumber           Code = "version-number"
	PatternEscape           Code = "pattern-escape"
	PatternLooseDot         Code = "pattern-loose-dot"
	PatternRange            Code = "pattern-range"
	PatternGlob             Code = "pattern-glob"
	PatternClass            Code = "pattern-class"
	PatternOperator         Code = "pattern-operator"
	PatternAlternation      Code = "pattern-alternation"
	PatternPartial          Code = "pattern-partial"
	OrPatternUnanchored     Code = "or-pattern-unanchored"
	PatternOpenHost         Code = "pattern-open-host"
	PathTraversal           Code = "path-traversal"
	PatternChained          Code = "pattern-chained"
	AddressList             Code = "address-list"
	PatternPlaceholder      Code = "pattern-placeholder"
	NotPatternDodged        Code = "not-pattern-dodged"
	ExceptMisleading        Code = "except-misleading"
	EntryTooWide            Code = "entry-too-wide"
	RuleUnsatisfiable       Code = "rule-unsatisfiable"
	EnumUnreachable         Code = "enum-unreachable"
	ObjectEmpty             Code = "object-empty"
	ConditionNever          Code = "condition-never"
	ConditionAlways         Code = "condition-always"
	ConditionOptional       Code = "condition-optional"
	ComparisonNever         Code = "comparison-never"
	ConditionOneSided       Code = "condition-one-sided"
	ConditionFreeText       Code = "condition-free-text"
	ConditionReversed       Code = "condition-reversed"
	WildcardLiteral         Code = "wildcard-literal"
	ScopeOptional           Code = "scope-optional"
	ScopeBypassed           Code = "scope-bypassed"
	SafeguardOptional       Code = "safeguard-optional"
	ApprovalSplittable      Code = "approval-splittable"
	ToolUnreachable         Code = "tool-unreachable"
	UnusedMark              Code = "unused-mark"
	KeyOptionalArgument     Code = "key-optional-argument"
	KeyAmbiguous            Code = "key-ambiguous"
	KeyTooCoarse            Code = "key-too-coarse"
	EffectMissing           Code = "effect-missing"
	TTLLong                 Code = "ttl-long"
	LimitNever              Code = "limit-never"
	LimitDodged             Code = "limit-dodged"
	LimitCountsCalls        Code = "limit-counts-calls"
	ContextUnknownPath      Code = "context-unknown-path"
	ClaimUnproved           Code = "claim-unproved"
	LegacyFormat            Code = "legacy-format"
	UnusedRule              Code = "unused-rule"
	PolicyUnused            Code = "policy-unused"
	UnusedIgnore            Code = "unused-ignore"
	PolicyUnknownAction     Code = "policy-unknown-action"
	PolicyUnknownPrincipal  Code = "policy-unknown-principal"
	PolicyUnknownAttribute  Code = "policy-unknown-attribute"
	PolicyOptionalAttribute Code = "policy-optional-attribute"
	PolicyType              Code = "policy-type"
	PolicyToolUnpermitted   Code = "policy-tool-unpermitted"
	PolicyDuplicateID       Code = "policy-duplicate-id"
	PolicyAlways            Code = "policy-always"
	PolicyApprovalBypassed  Code = "policy-approval-bypassed"
	PolicyOverridden        Code = "policy-overridden"
	PolicyUnknownAnnotation Code = "policy-unknown-annotation"
	PolicyIdleAnnotation    Code = "policy-idle-annotation"
	PolicyUnknownMark       Code = "policy-unknown-mark"
	PolicyNever             Code = "policy-never"
	PolicyOpenHost          Code = "policy-open-host"
	PolicyFreeText          Code = "policy-free-text"
	PolicyDodged            Code = "policy-dodged"
	ToolNotOnServer         Code = "tool-not-on-server"
	ArgumentNotOnServer     Code = "argument-not-on-server"
	ArgumentNeededByServer  Code = "argument-needed-by-server"
	ArgumentTypeDiffers     Code = "argument-type-differs"
	EffectUnderstated       Code = "effect-understated"
	LockUnreadable          Code = "lock-unreadable"
)

// WarningCodes documents them.
var WarningCodes = []CodeInfo{
	{VersionNumber, "`version` is a number that YAML reads as other text, as it reads `1.10` as `1.1`.", "put it in quotes"},
	{PatternEscape, "The quoting has changed a pattern.", "in single quotes, a backslash is written once"},
	{PatternLooseDot, "A dot between two letters or digits, or in a host name, matches any character.", "put a backslash before the dot"},
	{PatternRange, "A range in a class, such as `.-_` or `A-z`, takes in other characters by accident.",
		"put the hyphen last in the class, and write `A-Za-z` for letters"},
	{PatternGlob, "A pattern is written like a glob, as in `src/*`.", "write `[^/]*` or `.*` for any text, or use `type: path` for a folder"},
	{PatternClass, "A choice of words stands in square brackets, as in `[dev|test]`.", "put the choice in parentheses"},
	{PatternOperator, "The `?` of a URL's query, or a `+` between two words, has no backslash.", "put a backslash before it"},
	{PatternAlternation, "A `|` that was meant for a part of a pattern splits all of it.", "put the choice in parentheses"},
	{PatternPartial, "A `pattern` is one literal, anchored at one end, and so matches only that text.", "add `.*` for the rest of the value"},
	{OrPatternUnanchored, "An alternative of an `or_pattern` is anchored at neither end.", "anchor it with `^` and `$`, and without the flag `m`"},
	{PatternOpenHost, "A pattern for one host name also accepts a name in another domain.",
		"use `type: url` with `hosts`, or `type: email` with `domains`; for a bare host name, write `\\.` or `^` before it and `$` after it"},
	{PathTraversal, "A pattern for the paths under one folder lets a `..` segment through.", "use `type: path`, and list the folder in `under`"},
	{PatternChained, "A pattern fixes how a command or an SQL statement starts, but lets a second one follow a `;`.",
		"use `type: command` for a command; for SQL, give the server a read-only database role"},
	{AddressList, "Info: a pattern for the addresses at one domain also accepts a list that starts with an address elsewhere.", "use `type: email`"},
	{PatternPlaceholder, "A pattern holds a `{task.…}` placeholder, which is not filled in there.",
		"use `one_of_context` for a whole value, or `type: path` with `under` for a folder"},
	{NotPatternDodged, "A `not_pattern` refuses a command, a statement, a URL or a path, but not another spelling of it.", "list what is allowed, with one of the types"},
	{ExceptMisleading, "An entry of `except` refuses less than it seems to, as `.git/` and `[Ss]ecrets` do.",
		"write only the part below the folder, with `*` and `**` as its only wildcards; a name with no `/` matches at any depth"},
	{EntryTooWide, "An entry such as `python *` or `*.github.io` lets any program or any owner through, or `/` stands beside other folders.", "list the very commands, hosts or folders that are needed"},
	{RuleUnsatisfiable, "No value passes a rule.", "loosen or remove one of the keywords that contradict each other"},
	{EnumUnreachable, "Some, but not all, items of an `enum` break the rule's other keywords.", "remove the item, or loosen the keyword"},
	{ObjectEmpty, "A closed object without `properties` passes only `{}`.",
		"list its members under `properties`, or let any through with `additional_properties: true`"},
	{ConditionNever, "No call that passes the rules needs approval.", "compare with a value that the argument's rule lets through"},
	{ConditionAlways, "Every call that passes the rules needs approval.", "if that is meant, remove `when`"},
	{ConditionOptional, "Info: a condition compares an optional argument, so a call without it needs approval.", "give its rule `required: true`"},
	{ComparisonNever, "One comparison of a condition can never hold, or several never hold together.", "compare with a value that the argument's rule lets through"},
	{ConditionOneSided, "Info: a side effect needs approval above a number, but any negative number needs none.", "give the argument a `min`"},
	{ConditionFreeText, "Info: a side effect needs approval for a word such as `production`, but not for another spelling of it.",
		"list the argument's values under `enum`"},
	{ConditionReversed, "Info: a side effect needs approval only for small amounts, or only outside production.", "make `when` hold for the calls that must wait"},
	{WildcardLiteral, "A comparison is written with a `*` that is no wildcard there, or a `like` with a regular expression.", "use `like` in a policy, where `*` alone stands for any text"},
	{ScopeOptional, "Info: a tool's only argument with `one_of_context` is optional.", "give its rule `required: true`"},
	{ScopeBypassed, "One alternative of a union ties a value to its task, and another takes any text.", "write the keywords of both in one rule"},
	{SafeguardOptional, "Info: a switch such as `dry_run` may only be true, but is optional.", "give its rule `required: true`"},
	{ApprovalSplittable, "Info: a side effect needs approval above a number, but smaller calls in one task can add up to more with none.",
		"add a limit on the sum for the task, with `then: approve`"},
	{ToolUnreachable, "A tool's `after`, or the `one_of_result` of a required argument, can never be met.", "let one of the tools that wait for each other be called first"},
	{UnusedMark, "No `when_marked` and no policy reads a mark.", "name it under `when_marked` in the tools that it should hold back, or remove it"},
	{KeyOptionalArgument, "A template uses an optional argument, so a call without it is refused.", "give its rule `required: true`, or leave it out of the key"},
	{KeyAmbiguous, "Two placeholders of varying length have nothing between them, so different calls can get the same key.",
		"put a character between them that neither holds, or use `sha256()`"},
	{KeyTooCoarse, "Info: an idempotency key holds only an amount, or leaves out a message's text.", "add the argument to the key, with `sha256()` if it is long"},
	{EffectMissing, "Info: a tool with a name such as `send_email` has no `effect`, although another tool has a side effect.", "say what it does with `effect`"},
	{TTLLong, "Info: an approval stays valid for more than two weeks.", "check the unit: `m` is minutes, `h` hours and `d` days"},
	{LimitNever, "A limit never applies, because a lower one refuses first.", "check its `per` and its `max`, or remove it"},
	{LimitDodged, "A tool's only limits keep a total for each amount or each text, which the agent can change at will.", "remove `by`, or add a limit without it"},
	{LimitCountsCalls, "Info: a tool with an amount may be called a hundred times or more in a task, and no limit has `sum`.", "name the amount in `sum`"},
	{ContextUnknownPath, "The `task-context.json` beside the manifest lacks a task path.", "correct the path, or add it to task-context.json"},
	{ClaimUnproved, "A claim could not be proved, and no calls were found that break it. `cloakpipe test` fails.", "say in the manifest what the claim says, as a rule or as a limit with `per: task`"},
	{LegacyFormat, "The file is in CloakPipe's legacy format.", "it still runs on the gate, but cannot use templates, conditions or a policy"},
	{UnusedRule, "Nothing in a manifest uses one of its own named rules.",
		"remove the rule, or name it with `use` where it was meant to apply; one that only claims use belongs in a rules file"},
	{PolicyUnused, "A manifest has no `policy`, and a Cedar file beside it that no manifest names speaks of its tools.",
		"name the file under `policy`, or remove it"},
	{UnusedIgnore, "An `ignore` comment silences nothing.", "remove it, or put it on the warning's line or alone on the line above"},
	{PolicyUnknownAction, "A policy names a tool that no manifest using it declares.", "use a name from the manifest's `tools`, as `Action::\"name\"`"},
	{PolicyUnknownPrincipal, "A policy names a release, and no manifest of that name uses it.", "use the manifest's `release`, as `Release::\"name\"`"},
	{PolicyUnknownAttribute, "A policy reads an argument that no tool in its scope has, or a counter or member that does not exist.",
		"a policy can read `resource.args`, `context.task`, `context.counters`, `context.marks` and `context.time`"},
	{PolicyOptionalAttribute, "A policy reads, with no guard, an argument that some calls lack.", "test it first with `has`, or narrow the policy's `action`"},
	{PolicyType, "An operator in a policy cannot take the declared type.", "use an operator for that type, or narrow the argument's rule"},
	{PolicyToolUnpermitted, "No `permit` has a tool in its scope.", "add a `permit` for it, or remove the tool"},
	{PolicyDuplicateID, "Two policies have one id.", "give each policy an id of its own"},
	{PolicyAlways, "Two `!=` tests of one value are joined by `||`, and so always hold.", "join them with `&&`"},
	{PolicyApprovalBypassed, "Wherever a `permit` with `@approval` holds, one without it holds too, so nobody is asked.", "except those calls from the other `permit`, with `unless`"},
	{PolicyOverridden, "A `permit` has conditions, but another allows the same calls with none.", "write a `forbid`, or take the tool out of the other permit"},
	{PolicyUnknownAnnotation, "An annotation is a near miss of `approval`, `id`, `hint` or `marks`.", "correct its name"},
	{PolicyIdleAnnotation, "A `forbid` has `@approval` or `@marks`, which do nothing there.", "put the annotation on a `permit`"},
	{PolicyUnknownMark, "A policy tests a mark that no tool or policy sets.", "correct the mark, or set it with `marks` or `@marks`"},
	{PolicyNever, "No call that passes the rules makes a policy hold, at any time or count.", "correct its condition, or remove it"},
	{PolicyOpenHost, "A `like` that is meant to allow one host name also allows a name in another domain.", "give the argument `type: url` with `hosts`, or `type: email` with `domains`"},
	{PolicyFreeText, "Info: a policy stops or holds a word such as `production`, and lets it through in another letter case.", "list the argument's values under `enum`"},
	{PolicyDodged, "A policy stops a path, a URL or an address, but not another spelling of it.", "say it in the argument's rule"},
	{ToolNotOnServer, "The tools lock has no such tool.", "remove the tool, or run `cloakpipe tools pin` if the server has gained it"},
	{ArgumentNotOnServer, "The server's tool has no such argument.", "remove the argument, or run `cloakpipe tools pin` if the tool has gained it"},
	{ArgumentNeededByServer, "The server requires an argument that is not declared.", "declare it under `args`"},
	{ArgumentTypeDiffers, "The rule's type and the server's type have no value in common.", "use the server's type"},
	{EffectUnderstated, "The server does not call a tool read-only, and the manifest names no effect.", "say what it does with `effect`"},
	{LockUnreadable, "The tools lock beside the manifest cannot be read, so a gate will not start.", "restore the lock, or remove it and run `cloakpipe tools pin`"},
}
