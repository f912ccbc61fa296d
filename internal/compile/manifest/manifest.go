// Package manifest compiles a gate manifest. It always gives a result and diagnostics:
// an editor uses what there is, and a gate must refuse a manifest with any error.
package manifest

import (
	_ "embed"
	"reflect"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

//go:embed format.go
var formatSource string

// Format describes a manifest's keys.
var Format = shape.Describe[DocumentSpec](formatSource)

var toolType = Format.TypeOf(reflect.TypeFor[ToolSpec]())

// Manifest is a compiled manifest. It is safe for concurrent use.
type Manifest struct {
	Report diag.Report
	// Format is the manifest's, or that of a legacy document. A ToolContract has its name in Release.
	Format           *shape.Format
	Release, Version string
	Root             *syntax.Node
	// ReleaseName is the string that gives Release, or nil.
	ReleaseName *syntax.Node
	// Policy is the string that names the policy file, or nil.
	Policy *syntax.Node
	// ToolsKey is the key `tools`, or nil.
	ToolsKey *syntax.Node
	// Tools are in the order of the file.
	Tools []*Tool
	// Resources are the rules for URIs, all of type string. Each one's Key is its item of the list.
	Resources []*rule.Rule
	// Prompts are in the order of the file.
	Prompts []*Prompt
	// Methods pass unchecked.
	Methods []Method
	// ResourcesKey, PromptsKey and MethodsKey are those keys, or nil.
	ResourcesKey, PromptsKey, MethodsKey *syntax.Node
	// Uncertain: an error may hide a tool, or the release's name.
	Uncertain bool

	policyReferences []*syntax.Node
	byName           func() map[string]*Tool
	digest           func() string
	recovered        func() *Manifest
}

// Tool is the tool of that name, or nil.
func (m *Manifest) Tool(name string) *Tool { return m.byName()[name] }

// Digest identifies the document, however it is spelt. Only a manifest without errors has one.
func (m *Manifest) Digest() string { return m.digest() }

// Recovered is the manifest with a guess at what its syntax errors hide, for an editor. It has the same Report.
// Without such errors it is m itself.
func (m *Manifest) Recovered() *Manifest { return m.recovered() }

// Compiler compiles successive versions of one file, and compiles again only the tools that have changed.
// The zero value is ready. A Manifest is good until its Compiler's next Compile.
type Compiler struct {
	parser syntax.Parser
	// tools holds those without errors, by their key. Places live in syntax nodes, which move with the text.
	tools map[*syntax.Node]cachedTool
}

type cachedTool struct {
	tool     *Tool
	revision int
}

// Compile reads file as YAML, or as JSON if its name says so.
func (c *Compiler) Compile(file *source.File) *Manifest {
	document := c.parser.Parse(file)
	m := c.compile(file, document)
	if document.HasGaps() {
		m.recovered = sync.OnceValue(func() *Manifest {
			recovered := c.compile(file, c.parser.Recovered(file))
			recovered.Report = m.Report
			return recovered
		})
	}
	return m
}

func (c *Compiler) compile(file *source.File, document *syntax.Document) *Manifest {
	if format := formatOf(document.Root); format != Format {
		return compileLegacy(file, document, format)
	}
	decoder := &shape.Decoder{Format: Format, File: file, Diagnostics: document.Diagnostics}
	spec := shape.Decode[DocumentSpec](decoder, syntax.Pair{Value: document.Root}).Value
	m := &Manifest{Root: document.Root, Format: Format, Release: string(spec.Release.Get()), Version: string(spec.Version.Get())}
	m.recovered = func() *Manifest { return m }
	if spec.Release.HasValue() {
		m.ReleaseName = spec.Release.Node
	}
	if spec.Policy.Certain() {
		m.Policy = spec.Policy.Node
	}
	if spec.Tools.HasValue() {
		m.ToolsKey, m.Tools = spec.Tools.Entry.Key, c.compileTools(decoder, spec.Tools.Node.Entries())
	}
	if spec.Resources.HasValue() {
		m.ResourcesKey, m.Resources = spec.Resources.Entry.Key, compiler{decoder}.resources(spec.Resources.Value)
	}
	if spec.Prompts.HasValue() {
		m.PromptsKey, m.Prompts = spec.Prompts.Entry.Key, compiler{decoder}.prompts(spec.Prompts.Value)
	}
	if spec.Methods.HasValue() {
		m.MethodsKey, m.Methods = spec.Methods.Entry.Key, compiler{decoder}.methods(spec.Methods.Value)
	}
	m.Uncertain = m.ReleaseName == nil || document.Root.Uncertain || spec.Tools.Uncertain() || spec.Tools != nil && spec.Tools.Node.Uncertain
	m.Report = diag.NewReport(file, decoder.Diagnostics)
	m.byName = sync.OnceValue(m.indexTools)
	m.digest = sync.OnceValue(func() string { return jsonval.Digest(jsonval.Canonical(document.Root.Value())) })
	return m
}

func (c *Compiler) compileTools(decoder *shape.Decoder, entries []syntax.Pair) []*Tool {
	if c.tools == nil {
		c.compileAhead(decoder, entries)
	}
	tools := make([]*Tool, 0, len(entries))
	for _, entry := range entries {
		cached := c.tools[entry.Key]
		reported := decoder.ReportCount
		if cached.tool == nil || cached.revision != entry.Key.Revision() || entry.Duplicate {
			cached = cachedTool{tool: compiler{decoder}.tool(entry), revision: entry.Key.Revision()}
			if decoder.ReportCount == reported && !entry.Duplicate {
				c.tools[entry.Key] = cached
			}
		}
		if !entry.Duplicate {
			tools = append(tools, cached.tool)
		}
	}
	compiler{decoder}.explainUnindented(entries)
	// Each edit leaves one old version of a tool behind.
	if len(c.tools) > len(entries)+len(entries)/8 {
		kept := make(map[*syntax.Node]cachedTool, len(entries))
		for _, entry := range entries {
			if cached, has := c.tools[entry.Key]; has {
				kept[entry.Key] = cached
			}
		}
		c.tools = kept
	}
	return tools
}

// compileAhead fills the cache on all processors. A tool with an error is compiled again, in its turn, so that shared errors are reported once.
func (c *Compiler) compileAhead(decoder *shape.Decoder, entries []syntax.Pair) {
	c.tools = make(map[*syntax.Node]cachedTool, len(entries))
	if len(entries) < parallel.Worthwhile {
		return
	}
	for i, tool := range parallel.Map(entries, func(entry syntax.Pair) *Tool {
		own := &shape.Decoder{Format: decoder.Format, File: decoder.File}
		if tool := (compiler{own}).tool(entry); own.ReportCount == 0 && !entry.Duplicate {
			return tool
		}
		return nil
	}) {
		if tool != nil {
			c.tools[entries[i].Key] = cachedTool{tool: tool, revision: entries[i].Key.Revision()}
		}
	}
}

func (m *Manifest) indexTools() map[string]*Tool {
	byName := make(map[string]*Tool, len(m.Tools))
	for _, tool := range m.Tools {
		byName[tool.Name] = tool
	}
	return byName
}

// compiler gives meaning to decoded values, and reports where they do not agree with each other.
type compiler struct{ *shape.Decoder }

// ToolNames are in the order of the file.
func (m *Manifest) ToolNames() []string {
	names := make([]string, len(m.Tools))
	for i, tool := range m.Tools {
		names[i] = tool.Name
	}
	return names
}
