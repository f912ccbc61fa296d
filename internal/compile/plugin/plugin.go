// Package plugin checks the manifest.toml of a plugin for Tovio, a separate product, and signs and verifies
// the plugin's package. It never runs a plugin.
package plugin

import (
	_ "embed" // for the format's comments
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// FileName is a plugin manifest's name in its package. Other tools use it too.
const FileName = "manifest.toml"

//go:embed format.go
var formatSource string

// Format describes a plugin manifest's keys.
var Format = shape.Describe[DocumentSpec](formatSource).InTOML().WarningOfUnknownKeys()

// Manifest is a compiled plugin manifest.
type Manifest struct {
	Report diag.Report
	Spec   DocumentSpec
	Root   *syntax.Node
}

// Tovio's own ids, by which its users look an error up.
var references = map[diag.Code]string{
	diag.MissingKey: "TVO-PLUGIN-001", diag.WrongType: "TVO-PLUGIN-001", diag.PluginIntegrity: "TVO-PLUGIN-001", diag.PluginIntegrityPosition: "TVO-PLUGIN-001",
	diag.PluginArtifactDigest: "TVO-PLUGIN-003", diag.PluginID: "REQ-PLUGIN-006", diag.PluginVersion: "REQ-PLUGIN-007", diag.PluginType: "REQ-PLUGIN-010",
	diag.PluginEvents: "REQ-PLUGIN-021", diag.PluginTimeout: "REQ-PLUGIN-039", diag.PluginRuntime: "REQ-PLUGIN-045", diag.PluginIdentity: "REQ-PLUGIN-087",
	diag.PluginPublisher: "REQ-PLUGIN-087", diag.PluginTranscriptCapability: "REQ-PLUGIN-091",
}

func report(file *source.File, found []diag.Diagnostic) diag.Report {
	for i := range found {
		found[i].Reference = references[found[i].Code]
	}
	return diag.NewReport(file, found)
}

type compiler struct {
	*shape.Decoder
	spec     *DocumentSpec
	document *syntax.Document
}

// Compile always gives a result and diagnostics.
func Compile(file *source.File) *Manifest {
	document := syntax.ParseTOML(file, false)
	c := compiler{Decoder: &shape.Decoder{Format: Format, File: file, Diagnostics: document.Diagnostics}, document: document}
	c.spec = &shape.Decode[DocumentSpec](c.Decoder, syntax.Pair{Value: document.Root}).Value
	c.checkIdentification()
	c.checkRunning()
	c.checkEvents()
	c.checkIntegrity()
	c.checkCapabilities()
	return &Manifest{Report: report(file, c.Diagnostics), Spec: *c.spec, Root: document.Root}
}

var (
	distinctiveKey = lazy.Regexp(`(?m)^[ \t]*\[?[ \t]*["']?(api_version|publisher|runtime|events|timeout_ms|integrity)["']?[ \t]*[=.\]]`)
	number         = `(0|[1-9]\d*)`
	identifier     = `(` + number + `|\d*[A-Za-z-][0-9A-Za-z-]*)`
	semVer         = lazy.Regexp(`^` + number + `\.` + number + `\.` + number + `(-` + identifier + `(\.` + identifier + `)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$`)
	ownEvents      = lazy.Regexp(`^#+\s*cloakpipe:\s*events\s+(.*)`)
)

// IsOurs distinguishes a plugin manifest from another tool's manifest.toml, even if it has syntax errors.
func IsOurs(text string) bool {
	first := ""
	for _, match := range distinctiveKey().FindAllStringSubmatch(text, -1) {
		if first != "" && match[1] != first {
			return true
		}
		first = match[1]
	}
	return false
}

// removeDiagnostics drops diagnostics of the decoder that this package replaces with its own.
func (c compiler) removeDiagnostics(isWrong func(diag.Diagnostic) bool) {
	c.Diagnostics = slices.DeleteFunc(c.Diagnostics, isWrong)
}

// These are the patterns that the schema has too.
var (
	idForm       = lazy.Regexp(shape.KeyOf[DocumentSpec](Format, "id").Pattern)
	identityForm = lazy.Regexp(shape.KeyOf[DocumentSpec](Format, "publisher_identity").Pattern)
	sumForm      = lazy.Regexp(shape.KeyOf[SignedSpec](Format, "sha256").Pattern)
)

func (c compiler) checkIdentification() {
	if id := c.spec.ID; id.HasValue() && !idForm().MatchString(id.Value) {
		c.Report(diag.Errorf(diag.PluginID, id.Node.Span(),
			"the id %s needs two or more segments of letters, digits, `_` and `-`, joined by dots, as in \"com.example.check\"", diag.Quote(id.Value)))
	}
	if version := c.spec.Version; version.HasValue() && !semVer().MatchString(version.Value) {
		wrong := diag.Errorf(diag.PluginVersion, version.Node.Span(), "the version %s is not SemVer, which is three numbers, as in \"1.2.0\" or \"1.2.0-rc.1\"", diag.Quote(version.Value))
		bare := strings.TrimLeft(version.Value, "vV")
		if meant := bare + strings.Repeat(".0", max(2-strings.Count(bare, "."), 0)); semVer().MatchString(meant) {
			wrong = wrong.WithFix("change to "+diag.Quote(meant), version.Node.ReplaceText(meant)...)
		}
		c.Report(wrong)
	}
	if identity := c.spec.PublisherIdentity; identity.HasValue() && !IsIdentity(identity.Value) {
		c.Report(diag.Errorf(diag.PluginIdentity, identity.Node.Span(), "an identity is `did:key:` and 64 hex digits, which %s is not", diag.Quote(identity.Value)))
	}
}

// IsIdentity reports whether text names a publisher's key.
func IsIdentity(text string) bool { return identityForm().MatchString(text) }

func (c compiler) checkRunning() {
	for i, d := range c.Diagnostics {
		if typ := c.spec.Type; typ != nil && d.Code == diag.InvalidValue && d.Span == typ.Node.Span() {
			c.Diagnostics[i].Code = diag.PluginType
		}
	}
	for _, version := range []*shape.Field[APIVersion]{c.spec.APIVersion, c.spec.Schemas.Get().Input, c.spec.Schemas.Get().Output} {
		if version.HasValue() && version.Value != "v1" {
			c.Report(diag.Warnf(diag.PluginAPIVersion, version.Node.Span(), "there is no version %s; only \"v1\" exists", diag.Quote(string(version.Value))).
				WithFix(`change to "v1"`, version.Node.ReplaceText("v1")...))
		}
	}
	if runtime := c.spec.Runtime; runtime.HasValue() && runtime.Value != "wasm-wasi" {
		wrong := diag.Warnf(diag.PluginRuntime, runtime.Node.Span(), "the runtime %s is not known; plugins run as \"wasm-wasi\"", diag.Quote(string(runtime.Value)))
		if runtime.Value == "native" || runtime.Value == "" {
			wrong = diag.Errorf(diag.PluginRuntime, wrong.Span, "the runtime cannot be %s: Tovio runs plugins only in its sandbox, as \"wasm-wasi\"", diag.Quote(string(runtime.Value)))
		}
		c.Report(wrong.WithFix(`change to "wasm-wasi"`, runtime.Node.ReplaceText("wasm-wasi")...))
	}
	timeout := c.spec.TimeoutMS
	switch {
	case !timeout.HasValue():
	case !timeout.Node.IsInteger():
		wrong := diag.Errorf(diag.WrongType, timeout.Node.Span(), `"timeout_ms" must be an integer, with no point or exponent`)
		if timeout.Value.IsWhole() {
			wrong = wrong.WithFix("change to "+timeout.Value.String(), timeout.Entry.Replaced(timeout.Value.String()))
		}
		c.Report(wrong)
	case timeout.Value.Float() < MinTimeout || timeout.Value.Float() > MaxTimeout:
		c.Report(diag.Errorf(diag.PluginTimeout, timeout.Node.Span(), "the timeout must be from %d to %d milliseconds, not %s", MinTimeout, MaxTimeout, timeout.Value))
	}
}

// The bounds of timeout_ms.
const (
	MinTimeout = 1
	MaxTimeout = 300_000
)

// Events are the public events and those that a file's comments declare.
func Events(file *source.File, document *syntax.Document) (known []string) {
	for _, choice := range Event("").Choices() {
		known = append(known, choice.Name)
	}
	for _, comment := range document.Comments() {
		if match := ownEvents().FindStringSubmatch(comment.In(file.Text)); match != nil {
			known = append(known, strings.Fields(strings.ReplaceAll(match[1], ",", " "))...)
		}
	}
	return known
}

func (c compiler) checkEvents() {
	events, known := c.spec.Events, Events(c.File, c.document)
	if events.HasValue() && len(events.Value) == 0 {
		c.Report(diag.Errorf(diag.PluginEvents, events.Node.Span(), "a plugin needs at least one event, or it would never run"))
	}
	isKnown := map[string]bool{}
	for _, name := range known {
		isKnown[name] = true
	}
	for _, event := range events.Get() {
		name := string(event.Value)
		if event.Broken || isKnown[name] {
			continue
		}
		unknown := diag.Errorf(diag.PluginEvents, event.Node.Span(), "the event %s is not known; ", diag.Quote(name))
		near := spell.Nearest(name, known[:min(len(known), 100)])
		if len(near) > 0 {
			unknown.Message += "did you mean " + diag.QuotedList(near, "or") + "? If Tovio has it"
		} else {
			unknown.Message += "the public ones are " + diag.List(known[:len(Event("").Choices())], "and") + ". If Tovio has it"
		}
		unknown.Message += ", declare it with a comment `# cloakpipe: events NAME`"
		for _, meant := range near {
			unknown = unknown.WithFix("change to "+diag.Quote(meant), event.Node.ReplaceText(meant)...)
		}
		c.Report(unknown.SafeIf(len(near) == 1 && spell.IsTypo(name, near[0])))
	}
}
