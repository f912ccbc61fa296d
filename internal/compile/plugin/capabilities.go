package plugin

import (
	"reflect"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (c compiler) checkCapabilities() {
	table := c.spec.Capabilities
	granted := table.Get()
	c.checkNeeded("transform", "write_working_copy", granted.WriteWorkingCopy)
	c.checkNeeded("resolver", "propose_resolution", granted.ProposeResolution)
	if !table.HasValue() {
		return
	}
	c.checkComplete(table)
	for _, glob := range granted.ReadClearPaths.Get() {
		if !glob.Broken && !doublestar.ValidatePattern(glob.Value) {
			c.Report(diag.Errorf(diag.PluginGlob, glob.Node.TextSpan(), "%s is not a glob: a `[` or `{` is empty or not closed, or it ends in a backslash", diag.Quote(glob.Value)))
		}
	}
	if plaintext, metadata := granted.ReadProtectedPlaintext, granted.ReadProtectedMetadata; plaintext.Get() && metadata.Certain() && !metadata.Value {
		c.Report(diag.Errorf(diag.PluginCapabilityConflict, plaintext.Entry.Span(), "reading protected files needs `read_protected_metadata = true` too").
			WithRelated(metadata.Entry.Span(), "it is refused here"))
	}
	events := c.spec.Events.Get()
	if i := slices.IndexFunc(events, func(event shape.Field[Event]) bool { return event.Value == transcriptParse }); i >= 0 {
		for _, entry := range table.Node.Entries() {
			key := shape.KeyOf[CapabilitiesSpec](Format, entry.Key.Text)
			if key != nil && key.Example != "true" && (entry.Value.Kind == syntax.Bool && entry.Value.Bool() || len(entry.Value.Items) > 0) {
				c.Report(diag.Errorf(diag.PluginTranscriptCapability, entry.Span(), "a plugin that handles transcript-parse gets only the default capabilities, and so not %s", key.Name).
					WithRelated(events[i].Node.Span(), "the event is here").WithFix("change to "+key.Example, entry.Replaced(key.Example)))
			}
		}
	}
}

// checkComplete reports all the missing capabilities in one error.
func (c compiler) checkComplete(table *shape.Field[CapabilitiesSpec]) {
	var names, lines []string
	for _, key := range Format.TypeOf(reflect.TypeFor[CapabilitiesSpec]()).Keys {
		if _, has := table.Node.Entry(key.Name); !has && !table.Node.Uncertain {
			names, lines = append(names, key.Name), append(lines, key.Name+" = "+key.Example)
		}
	}
	if names == nil {
		return
	}
	header := table.Entry.Key.Span()
	c.removeDiagnostics(func(d diag.Diagnostic) bool { return d.Code == diag.MissingKey && d.Span == header })
	c.Diagnostics = append(c.Diagnostics, diag.Errorf(diag.MissingKey, header, "a capabilities table must list all twelve, and this one lacks %s", diag.List(names, "and")).
		WithFix("add them with their defaults", table.Node.AppendTOML(c.File, lines...)))
}

func (c compiler) checkNeeded(typ Type, name string, capability *shape.Field[bool]) {
	if c.spec.Type.Get() != typ || capability.Get() || capability.Uncertain() || c.spec.Capabilities != nil && capability == nil || c.document.Root.Uncertain {
		return
	}
	c.Report(diag.Warnf(diag.PluginCapabilityNeeded, c.spec.Type.Node.Span(), "a %s cannot do its work without `%s = true` under [capabilities]", typ, name))
}
