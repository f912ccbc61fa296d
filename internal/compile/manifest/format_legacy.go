package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file describes the two documents of CloakPipe v0.11, as format.go does the manifest.

// ReleaseSpec is an AgentRelease as it is written.
type ReleaseSpec struct {
	// Marks the legacy format. `cloakpipe manifest migrate` prints the equivalent current manifest.
	APIVersion *shape.Field[APIVersion] `json:"apiVersion" holds:"release" example:"cloakpipe.co/v1alpha1"`
	// Which of the two legacy documents this is.
	Kind *shape.Field[Kind] `json:"kind" example:"AgentRelease"`
	// The agent's name and version.
	Metadata *shape.Field[ReleaseMetadataSpec] `json:"metadata" example:"{ agent: crm-agent, version: \"1\" }"`
	// What the release consists of. All of it is hashed, and only its tools and their contracts are enforced.
	Spec *shape.Field[ReleaseBodySpec] `json:"spec"`
}

// ReleaseMetadataSpec is an AgentRelease's `metadata`.
type ReleaseMetadataSpec struct {
	// The agent's name, which is the release's.
	Agent *shape.Field[shape.NonBlank] `json:"agent" also:"name" example:"crm-agent"`
	// The release's version. It is not hashed.
	Version *shape.Field[shape.Label] `json:"version" example:"\"1\""`
	// Labels of your own. They are not hashed.
	Labels *shape.Field[shape.Map[shape.Any]] `json:"labels,omitempty"`
}

// ReleaseBodySpec is an AgentRelease's `spec`.
type ReleaseBodySpec struct {
	// The tools that the agent may call, each as `tool:NAME@VERSION`. One that no contract covers takes any arguments.
	Tools *shape.Field[shape.List[RefSpec]] `json:"tools,omitempty" example:"[{ ref: \"tool:crm.patch@1\" }]"`
	// Each `policy:tool-contract/NAME@sha256:DIGEST` binds a ToolContract. Any other reference is hashed, not enforced.
	Policies *shape.Field[shape.List[RefSpec]] `json:"policies,omitempty"`
	// The agent's source. It is hashed, not enforced.
	Code *shape.Field[CodeSpec] `json:"code,omitempty"`
	// The agent's prompts, in order. They are hashed, not enforced.
	Prompts *shape.Field[shape.List[RefSpec]] `json:"prompts,omitempty"`
	// The agent's model. It is hashed, not enforced.
	Model *shape.Field[RefSpec] `json:"model,omitempty"`
	// The model's parameters. They are hashed, not enforced.
	Parameters *shape.Field[shape.Map[shape.Any]] `json:"parameters,omitempty"`
	// The agent's MCP servers. They are hashed, not enforced.
	MCPServers *shape.Field[shape.List[RefSpec]] `json:"mcpServers,omitempty"`
	// The agent's retrieval. It is hashed, not enforced.
	Retrieval *shape.Field[RefSpec] `json:"retrieval,omitempty" shape:"nullable"`
	// Where the agent runs. It is hashed, not enforced.
	Runtime *shape.Field[RuntimeSpec] `json:"runtime,omitempty"`
	// What the agent depends on. It is hashed, not enforced.
	Dependencies *shape.Field[shape.List[DependencySpec]] `json:"dependencies,omitempty"`
	// The agent's feature flags. They are hashed, not enforced.
	FeatureFlags *shape.Field[shape.Map[shape.Any]] `json:"featureFlags,omitempty"`
}

// RefSpec names something that is kept elsewhere.
type RefSpec struct {
	// A reference: `KIND:NAME@VERSION`.
	Ref *shape.Field[shape.NonBlank] `json:"ref" example:"\"tool:crm.patch@1\""`
}

// CodeSpec is an AgentRelease's `code`.
type CodeSpec struct {
	// The repository's name.
	Repository *shape.Field[string] `json:"repository,omitempty"`
	// The commit's id.
	Commit *shape.Field[string] `json:"commit,omitempty"`
}

// RuntimeSpec is an AgentRelease's `runtime`.
type RuntimeSpec struct {
	// The container image.
	Image *shape.Field[string] `json:"image,omitempty"`
	// The region.
	Region *shape.Field[string] `json:"region,omitempty"`
}

// DependencySpec is one of an AgentRelease's `dependencies`.
type DependencySpec struct {
	// The dependency's name.
	Name *shape.Field[shape.NonBlank] `json:"name"`
	// The dependency's version.
	Version *shape.Field[shape.Label] `json:"version"`
}

// ContractSpec is a ToolContract as it is written.
type ContractSpec struct {
	// Marks the legacy format. `cloakpipe manifest migrate` prints the equivalent current manifest.
	APIVersion *shape.Field[APIVersion] `json:"apiVersion" holds:"release" example:"cloakpipe.co/v1alpha1"`
	// Which of the two legacy documents this is.
	Kind *shape.Field[Kind] `json:"kind" example:"ToolContract"`
	// The contract's name.
	Metadata *shape.Field[ContractMetadataSpec] `json:"metadata" example:"{ name: crm-tools }"`
	// The tools that the contract covers.
	Spec *shape.Field[ContractBodySpec] `json:"spec"`
}

// ContractMetadataSpec is a ToolContract's `metadata`.
type ContractMetadataSpec struct {
	// The name by which a release binds the contract.
	Name *shape.Field[shape.NonBlank] `json:"name" example:"crm-tools"`
	// Labels of your own.
	Labels *shape.Field[shape.Map[shape.Any]] `json:"labels,omitempty"`
}

// ContractBodySpec is a ToolContract's `spec`.
type ContractBodySpec struct {
	// The tools, by their names in `tools/call`. Only those that the release declares can be called.
	Tools *shape.Field[shape.Map[ContractToolSpec]] `json:"tools" shape:"nonempty"`
}

// ContractToolSpec is a tool of a ToolContract.
type ContractToolSpec struct {
	// The tool's arguments, each with its rule. A call with any other is refused.
	Arguments *shape.Field[shape.Map[ContractRuleSpec]] `json:"arguments,omitempty" also:"args"`
	// The arguments that a call must give.
	Required *shape.Field[shape.List[string]] `json:"required,omitempty" example:"[tenant]"`
	// Whether a call changes something, so that a retry must not run it twice.
	SideEffect *shape.Field[bool] `json:"sideEffect,omitempty"`
	// Whether every call waits for a person's approval.
	RequiresApproval *shape.Field[bool] `json:"requiresApproval,omitempty" also:"approval"`
}

// ContractRuleSpec is a rule of a ToolContract.
type ContractRuleSpec struct {
	// The value's JSON type. Without it, the other keywords imply one. `"null"` needs its quotes.
	Type *shape.Field[ContractTypeName] `json:"type,omitempty"`
	// A path into the task context, such as `task.tenant`. The value must equal all that it holds, even an array.
	BindTo *shape.Field[string] `json:"bindTo,omitempty" example:"task.tenant"`
	// The values that pass, compared as JSON.
	Enum *shape.Field[shape.List[shape.Any]] `json:"enum,omitempty" shape:"nonempty,lazy" example:"[open, closed]"`
	// The one value that passes, compared as JSON.
	Const *shape.Field[shape.Any] `json:"const,omitempty"`
	// For a string: a regular expression, in RE2 syntax, that the whole value must match.
	Pattern *shape.Field[string] `json:"pattern,omitempty" holds:"pattern"`
	// For a string: the fewest Unicode code points.
	MinLength *shape.Field[shape.Count] `json:"minLength,omitempty" also:"min_len"`
	// For a string: the most Unicode code points.
	MaxLength *shape.Field[shape.Count] `json:"maxLength,omitempty" also:"max_len"`
	// For a number: the lowest value that passes.
	Minimum *shape.Field[jsonval.Number] `json:"minimum,omitempty" also:"min"`
	// For a number: the highest value that passes.
	Maximum *shape.Field[jsonval.Number] `json:"maximum,omitempty" also:"max"`
	// For an array: the rule that every item must pass.
	Items *shape.Field[ContractRuleSpec] `json:"items,omitempty"`
	// For an array: the fewest items.
	MinItems *shape.Field[shape.Count] `json:"minItems,omitempty"`
	// For an array: the most items.
	MaxItems *shape.Field[shape.Count] `json:"maxItems,omitempty"`
	// For an object: its members, each with its rule.
	Properties *shape.Field[shape.Map[ContractRuleSpec]] `json:"properties,omitempty"`
	// For an object: the members that it must have.
	Required *shape.Field[shape.List[string]] `json:"required,omitempty" example:"[stage]"`
	// For an object: `true` lets members that `properties` does not list through, unchecked. The default is `false`.
	AdditionalProperties *shape.Field[bool] `json:"additionalProperties,omitempty"`
	// For an object: the fewest members.
	MinProperties *shape.Field[shape.Count] `json:"minProperties,omitempty"`
	// For an object: the most members.
	MaxProperties *shape.Field[shape.Count] `json:"maxProperties,omitempty"`
}

// APIVersion marks a legacy document.
type APIVersion string

// Choices lists the two spellings.
func (APIVersion) Choices() []shape.Choice {
	return []shape.Choice{{Name: "cloakpipe.co/v1alpha1", Doc: "The legacy format."}, {Name: "cloakpipe.dev/v1alpha1", Doc: "The same, with other digests."}}
}

// Kind is a legacy document's.
type Kind string

const contractKind = "ToolContract"

// Choices lists the kinds.
func (Kind) Choices() []shape.Choice {
	return []shape.Choice{{Name: "AgentRelease", Doc: "It declares an agent's tools."}, {Name: contractKind, Doc: "It gives tools their rules."}}
}

// ContractTypeName is a legacy rule's `type`.
type ContractTypeName string

// Choices lists the types.
func (ContractTypeName) Choices() []shape.Choice {
	jsonTypes := slices.DeleteFunc(TypeName("").Choices(), func(choice shape.Choice) bool { return stringTypeNamed(TypeName(choice.Name)) != nil })
	return append(jsonTypes, shape.Choice{Name: "null", Doc: "Only `null`."})
}

// Noun names the record in messages.
func (ReleaseSpec) Noun() string { return "agent release" }

// Noun names the record in messages.
func (ReleaseMetadataSpec) Noun() string { return "metadata section" }

// Noun names the record in messages.
func (ReleaseBodySpec) Noun() string { return "spec section" }

// Noun names the record in messages.
func (RefSpec) Noun() string { return "reference" }

// Noun names the record in messages.
func (CodeSpec) Noun() string { return "code section" }

// Noun names the record in messages.
func (RuntimeSpec) Noun() string { return "runtime section" }

// Noun names the record in messages.
func (DependencySpec) Noun() string { return "dependency" }

// Noun names the record in messages.
func (ContractSpec) Noun() string { return "tool contract" }

// Noun names the record in messages.
func (ContractMetadataSpec) Noun() string { return "metadata section" }

// Noun names the record in messages.
func (ContractBodySpec) Noun() string { return "spec section" }

// Noun names the record in messages.
func (ContractToolSpec) Noun() string { return "tool" }

// Noun names the record in messages.
func (ContractRuleSpec) Noun() string { return "rule" }
