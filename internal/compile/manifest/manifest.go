// Package manifest compiles a gate manifest. It always gives a result and diagnostics:
// an editor uses what there is, and a gate must refuse a manifest with any error.
package manifest

import (
	_ "embed"
	"reflect"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// FormatSource documents the keys, also for a format that holds rules.
//
//go:embed format.go
var FormatSource string

// The keys of a manifest, and of a rules file.
var (
	Format      = shape.Describe[DocumentSpec](FormatSource)
	RulesFormat = shape.Describe[RulesFileSpec](FormatSource)
)

var toolType = Format.TypeOf(reflect.TypeFor[ToolSpec]())

// Manifest is a compiled manifest or rules file. It is safe for concurrent use.
// Its tools and rules may be written in the files that it includes; a node's File says where.
type Manifest struct {
	// Report has the errors in its own file.
	Report diag.Report
	// Format is Format, RulesFormat, or that of a legacy document. A ToolContract has its name in Release.
	Format           *shape.Format
	Release, Version string
	Root             *syntax.Node
	// ReleaseName is the string that gives Release, or nil.
	ReleaseName *syntax.Node
	// Policies are the strings in its own file that name policy files.
	Policies []*syntax.Node
	// Includes are the items of its own `include`.
	Includes []Include
	// Included are all the files that those lead to, each once. A file comes after those that it includes.
	Included []*Manifest
	// Rules are its own named rules, in the order of the file.
	Rules []*NamedRule
	// Uses are the `use` keys in its own file.
	Uses []Use
	// ToolsKey is the key `tools`, or nil.
	ToolsKey *syntax.Node
	// Tools are those of Included and then its own, each in the order of its file.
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

	// includedTools is how many of Tools are from other files.
	includedTools int
	named         map[string]*NamedRule
	// mayHideRules: an error, here or in an included file, may hide a named rule.
	mayHideRules bool
	// size counts each `use` and each included file as what it stands for.
	size syntax.Size
	// includeDepth is the length of its longest chain of includes.
	includeDepth int
	// mayRecover: it or an included file has a syntax error.
	mayRecover bool

	policyReferences []*syntax.Node
	byName           func() toolIndex
	byNameOnServer   func() map[string][]*Tool
	digest           func() string
	recovered        func() *Manifest
}

// Tool is the tool with that key, or nil.
func (m *Manifest) Tool(name string) *Tool { return m.byName().find(name) }

// OwnTools are the tools that are written in its own file.
func (m *Manifest) OwnTools() []*Tool { return m.Tools[m.includedTools:] }

// Digest identifies the document and those that it includes, however they are spelt. Only a manifest without errors has one.
func (m *Manifest) Digest() string { return m.digest() }

// WithoutDigest is a copy whose Digest is "". It serves to try calls without reading the whole document, where no fingerprint is kept.
func (m *Manifest) WithoutDigest() *Manifest {
	bare := *m
	bare.digest = func() string { return "" }
	return &bare
}

// Recovered is the manifest with a guess at what its syntax errors hide, for an editor. It has the same Report.
// Without such errors it is m itself.
func (m *Manifest) Recovered() *Manifest { return m.recovered() }

// indexTools sets up the look-ups, which read Tools at their first use.
func (m *Manifest) indexTools() {
	m.byName = sync.OnceValue(func() toolIndex { return toolIndex{}.over(m.Tools) })
	m.byNameOnServer = sync.OnceValue(m.indexNamesOnServers)
}

// ToolNames are in the order of the file.
func (m *Manifest) ToolNames() []string {
	names := make([]string, len(m.Tools))
	for i, tool := range m.Tools {
		names[i] = tool.Name
	}
	return names
}
