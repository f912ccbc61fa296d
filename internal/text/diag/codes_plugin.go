package diag

// The codes of a plugin manifest.
const (
	PluginID                   Code = "plugin-id"
	PluginVersion              Code = "plugin-version"
	PluginIdentity             Code = "plugin-identity"
	PluginAPIVersion           Code = "plugin-api-version"
	PluginType                 Code = "plugin-type"
	PluginRuntime              Code = "plugin-runtime"
	PluginEvents               Code = "plugin-events"
	PluginTimeout              Code = "plugin-timeout"
	PluginIntegrity            Code = "plugin-integrity"
	PluginIntegrityPosition    Code = "plugin-integrity-position"
	PluginSignature            Code = "plugin-signature"
	PluginCapabilityConflict   Code = "plugin-capability-conflict"
	PluginTranscriptCapability Code = "plugin-transcript-capability"
	PluginGlob                 Code = "plugin-glob"
	PluginCapabilityNeeded     Code = "plugin-capability-needed"
	PluginArtifactDigest       Code = "plugin-artifact-digest"
	PluginPublisher            Code = "plugin-publisher"
)

// PluginCodes documents them.
var PluginCodes = []CodeInfo{
	{PluginID, "The `id` is not two or more segments joined by dots.", "an id is most often a domain, backwards, and then a name"},
	{PluginVersion, "The `version` is not SemVer 2.0.0.", "write MAJOR.MINOR.PATCH, with no `v` and no leading zeros"},
	{PluginIdentity, "`publisher_identity` is malformed, or a signature lacks it.", "`cloakpipe plugin sign --key` writes both"},
	{PluginAPIVersion, "Warning: a version of the API or of a schema is not `v1`.", "write \"v1\""},
	{PluginType, "The `type` is not one of the five.", "pick the one that says what the plugin does"},
	{PluginRuntime, "The `runtime` is `native` or empty; any other but `wasm-wasi` is a warning.", "build the plugin for WASI"},
	{PluginEvents, "There is no event, or one that is not known.", "list the events on which the plugin is to run"},
	{PluginTimeout, "`timeout_ms` is not from 1 to 300000.", "a run may take five minutes at most"},
	{PluginIntegrity, "`integrity` is another string than `local_dev`, or `sha256` is malformed.", "`cloakpipe plugin sign` writes the table"},
	{PluginIntegrityPosition, "`integrity = \"local_dev\"` stands below a header, and so in that table.", "move it above the first header"},
	{PluginSignature, "Warning: the signature is malformed. In `plugin verify`, an error: it does not verify.", "sign the package again, with `cloakpipe plugin sign --key`"},
	{PluginCapabilityConflict, "`read_protected_plaintext` is asked for without `read_protected_metadata`.", "ask for both, or for neither"},
	{PluginTranscriptCapability, "A plugin for `transcript-parse` asks for more than the default.", "move the other work into a second plugin"},
	{PluginGlob, "A glob in `read_clear_paths` does not parse.", "globs have `*`, `**`, `?`, `[a-z]` and `{a,b}`; a backslash makes one stand for itself"},
	{PluginCapabilityNeeded, "Warning: a `transform` or a `resolver` lacks the capability for its work.", "ask for the capability, or change the type"},
	{PluginArtifactDigest, "In `plugin verify`: the artifact's SHA-256 is not `sha256`.", "get the package again or, if it is yours, sign it again"},
	{PluginPublisher, "In `plugin verify`: the publisher is revoked, or one is required and there is no trusted one.", "`cloakpipe plugin trust list` shows who is trusted"},
}
