package plugin

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file is the one description of the format's keys. The comment above a member is what users read.

// DocumentSpec is a plugin manifest as it is written.
type DocumentSpec struct {
	// The plugin's id: two or more segments of letters, digits, `_` and `-`, joined by dots.
	ID *shape.Field[string] `json:"id" example:"\"com.example.license-check\"" pattern:"^[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)+$"`
	// The name that people see.
	Name *shape.Field[shape.NonBlank] `json:"name" example:"\"License Check\""`
	// The plugin's version, in SemVer 2.0.0.
	Version *shape.Field[string] `json:"version" example:"\"1.0.0\""`
	// Who makes the plugin.
	Publisher *shape.Field[shape.NonBlank] `json:"publisher" also:"author" example:"\"Example Corp\""`
	// The publisher's Ed25519 public key: `did:key:` and 64 hex digits. A signature needs it.
	PublisherIdentity *shape.Field[string] `json:"publisher_identity,omitempty" pattern:"^did:key:[0-9a-fA-F]{64}$"`
	// The version of Tovio's plugin API. Only `v1` exists.
	APIVersion *shape.Field[APIVersion] `json:"api_version" example:"\"v1\"" shape:"open"`
	// What the plugin is for.
	Type *shape.Field[Type] `json:"type" also:"kind" example:"\"check\""`
	// What runs the artifact. Only `wasm-wasi` is known, and `native` is refused.
	Runtime *shape.Field[Runtime] `json:"runtime" example:"\"wasm-wasi\"" shape:"open"`
	// The events that the plugin handles; at least one. Tovio has more than are public: declare another with a comment `# cloakpipe: events NAME, NAME`.
	Events *shape.Field[shape.List[Event]] `json:"events" holds:"event" example:"[\"pre-land\"]" shape:"open"`
	// How long one run may take, in milliseconds: an integer from 1 to 300000.
	TimeoutMS *shape.Field[jsonval.Number] `json:"timeout_ms" also:"timeout" example:"5000"`
	// How the artifact is checked: `"local_dev"` for not at all, or else a table `[integrity.signed]`. The string must stand above the first table's header.
	Integrity *shape.Field[IntegritySpec] `json:"integrity" or:"local_dev" example:"\"local_dev\""`
	// The versions of what the plugin reads and writes.
	Schemas *shape.Field[SchemasSpec] `json:"schemas" example:"{ input = \"v1\", output = \"v1\" }"`
	// What the plugin asks to touch. Without this table it gets only `read_metadata`; with it, all twelve must be listed.
	Capabilities *shape.Field[CapabilitiesSpec] `json:"capabilities,omitempty" also:"permissions"`
}

// SchemasSpec is the table `schemas`.
type SchemasSpec struct {
	// The version of the input that the plugin reads. Only `v1` exists.
	Input *shape.Field[APIVersion] `json:"input" example:"\"v1\"" shape:"open"`
	// The version of the output that the plugin writes. Only `v1` exists.
	Output *shape.Field[APIVersion] `json:"output" example:"\"v1\"" shape:"open"`
}

// IntegritySpec is `integrity` where it is a table.
type IntegritySpec struct {
	// The artifact's digest, and perhaps a signature. `cloakpipe plugin sign` writes them.
	Signed *shape.Field[SignedSpec] `json:"signed"`
}

// SignedSpec is the table `integrity.signed`.
type SignedSpec struct {
	// The SHA-256 of the artifact, in 64 hex digits.
	SHA256 *shape.Field[string] `json:"sha256" pattern:"^[0-9a-fA-F]{64}$"`
	// The publisher's signature over the manifest and the artifact's digest: `ed25519:` and 128 hex digits.
	Signature *shape.Field[string] `json:"signature,omitempty"`
}

// CapabilitiesSpec is the table `capabilities`. Each example is the default.
type CapabilitiesSpec struct {
	// Lets the plugin see an event's paths, kind of change, actor and target.
	ReadMetadata *shape.Field[bool] `json:"read_metadata" holds:"capability" example:"true"`
	// Lets the plugin read the contents of unprotected files that match these globs.
	ReadClearPaths *shape.Field[shape.List[string]] `json:"read_clear_paths" holds:"capability" example:"[]"`
	// Lets the plugin see redacted metadata of protected paths.
	ReadProtectedMetadata *shape.Field[bool] `json:"read_protected_metadata" holds:"capability" example:"false"`
	// Lets the plugin read protected files, for which Tovio asks for its full approval chain. It needs `read_protected_metadata`.
	ReadProtectedPlaintext *shape.Field[bool] `json:"read_protected_plaintext" holds:"capability" example:"false"`
	// Lets the plugin propose changes to the working copy.
	WriteWorkingCopy *shape.Field[bool] `json:"write_working_copy" holds:"capability" example:"false"`
	// Lets the plugin write to its own cache in the sandbox.
	WritePluginCache *shape.Field[bool] `json:"write_plugin_cache" holds:"capability" example:"false"`
	// Lets the plugin open outgoing connections.
	NetworkAccess *shape.Field[bool] `json:"network_access" holds:"capability" example:"false"`
	// Lets the plugin add structured audit metadata.
	EmitAudit *shape.Field[bool] `json:"emit_audit" holds:"capability" example:"false"`
	// Lets the plugin call back into Tovio.
	InvokeTovioCommand *shape.Field[bool] `json:"invoke_tovio_command" holds:"capability" example:"false"`
	// Lets the plugin propose how a conflict is resolved.
	ProposeResolution *shape.Field[bool] `json:"propose_resolution" holds:"capability" example:"false"`
	// Lets the plugin propose transforms.
	ProposeTransform *shape.Field[bool] `json:"propose_transform" holds:"capability" example:"false"`
	// Lets the plugin block an operation, where it is bound in enforcing mode.
	BlockOperation *shape.Field[bool] `json:"block_operation" holds:"capability" example:"false"`
}

// What a value can hold, as the tags spell it.
const (
	HoldsCapability = "capability"
	HoldsEvent      = "event"
)

// CapabilityNote holds for every capability.
const CapabilityNote = "This is a request: at run time the plugin gets only what the manifest, its binding, the actor and, for an agent, its capability token all allow."

// Type is what a plugin is for.
type Type string

// Choices lists the types.
func (Type) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: "check", Doc: "It judges a change."},
		{Name: "transform", Doc: "It proposes changes to files, for which it needs `write_working_copy`."},
		{Name: "resolver", Doc: "It resolves conflicts, for which it needs `propose_resolution`."},
		{Name: "policy-adapter", Doc: "It connects Tovio to a policy."},
		{Name: "notifier", Doc: "It tells others of an event."},
	}
}

// Event is one that a plugin handles.
type Event string

const transcriptParse = "transcript-parse"

// Choices lists the public events.
func (Event) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: "pre-land", Doc: "A change is about to land."},
		{Name: "proposal-created", Doc: "A proposal has been created."},
		{Name: transcriptParse, Doc: "A transcript is to be parsed. The plugin may then have only the default capabilities."},
	}
}

// Runtime is what runs an artifact.
type Runtime string

// Choices lists the one that is known.
func (Runtime) Choices() []shape.Choice {
	return []shape.Choice{{Name: "wasm-wasi", Doc: "WebAssembly, in a sandbox."}}
}

// APIVersion is a version of the plugin API or of a schema.
type APIVersion string

// Choices lists the one that exists.
func (APIVersion) Choices() []shape.Choice {
	return []shape.Choice{{Name: "v1", Doc: "The only version."}}
}

// Noun names the record in messages.
func (DocumentSpec) Noun() string { return "plugin manifest" }

// Noun names the record in messages.
func (SchemasSpec) Noun() string { return "schemas table" }

// Noun names the record in messages.
func (IntegritySpec) Noun() string { return "integrity table" }

// Noun names the record in messages.
func (SignedSpec) Noun() string { return "signed table" }

// Noun names the record in messages.
func (CapabilitiesSpec) Noun() string { return "capabilities table" }
