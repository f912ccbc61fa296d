package manifest

import (
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Compiler compiles successive versions of one file, and compiles again only the tools and named rules that have changed.
// The zero value is ready. A Manifest is good until its Compiler's next Compile, or that of a file that it includes.
type Compiler struct {
	parser syntax.Parser
	tools  cache[*Tool]
	rules  cache[*NamedRule]
	index  toolIndex
}

// compiler gives meaning to decoded values, and reports where they do not agree with each other.
type compiler struct {
	*shape.Decoder
	// scope has the rules that `use` can name, and uses collects each `use` that is compiled. A legacy document has neither.
	scope *scope
	uses  *[]Use
}

// Compile is CompileWith for a file by itself. If the file has an `include`, the result HasErrors.
func (c *Compiler) Compile(file *source.File) *Manifest {
	return c.CompileWith(file, func(string) Include { return Include{Err: errNotRead} })
}

// CompileWith reads file as YAML, or as JSON if its name says so. Its name also says whether it is a rules file.
func (c *Compiler) CompileWith(file *source.File, load Loader) *Manifest {
	document := c.parser.Parse(file)
	m := c.compile(file, document, load)
	hasGaps := document.HasGaps()
	m.mayRecover = hasGaps || slices.ContainsFunc(m.Included, func(other *Manifest) bool { return other.mayRecover })
	if m.mayRecover {
		m.recovered = sync.OnceValue(func() *Manifest {
			recovered := c.compile(file, c.parser.Recovered(file), m.loadRecovered)
			recovered.Report = m.Report
			return recovered
		})
	}
	return m
}

func (c *Compiler) compile(file *source.File, document *syntax.Document, load Loader) *Manifest {
	format := RulesFormat
	if !IsRulesFile(file.Path) {
		format = formatOf(document.Root)
	}
	if format != Format && format != RulesFormat {
		return compileLegacy(file, document, format)
	}
	m := &Manifest{Root: document.Root, Format: format}
	m.recovered = func() *Manifest { return m }
	m.indexTools()
	m.digest = sync.OnceValue(func() string { return jsonval.Digest(jsonval.Canonical(m.document())) })

	decoder := &shape.Decoder{Format: format, File: file, Diagnostics: document.Diagnostics}
	spec := decodeRoot(decoder, document.Root)
	whole := compiler{Decoder: decoder, uses: &m.Uses}
	whole.header(m, spec)
	whole.include(m, spec.Value.Include, load)
	whole.scope = newScope(decoder, m, &c.rules)
	whole.namedRules(m, spec.Value.Rules)
	whole.tools(m, spec.Value.Tools, &c.tools)
	index := c.index.over(m.Tools)
	c.index, m.byName = index, func() toolIndex { return index }
	whole.requests(m, &spec.Value)
	whole.checkDuplicates(m)
	whole.checkNamesOnServers(m)
	whole.checkToolNames(m)
	whole.checkSize(m, c.tools)
	m.Report = diag.NewReport(file, decoder.Diagnostics)
	return m
}

// decodeRoot gives a rules file as a manifest that has only those keys.
func decodeRoot(decoder *shape.Decoder, root *syntax.Node) *shape.Field[DocumentSpec] {
	if decoder.Format == Format {
		return shape.Decode[DocumentSpec](decoder, syntax.Pair{Value: root})
	}
	field := shape.Decode[RulesFileSpec](decoder, syntax.Pair{Value: root})
	spec := field.Value
	return &shape.Field[DocumentSpec]{Origin: field.Origin, Value: DocumentSpec{Policy: spec.Policy, Include: spec.Include, Rules: spec.Rules, Tools: spec.Tools}}
}

// header compiles the release, the version and the policies' paths, and notes what the errors at the top level may hide.
func (c compiler) header(m *Manifest, root *shape.Field[DocumentSpec]) {
	spec := &root.Value
	m.Release, m.Version = string(spec.Release.Get()), string(spec.Version.Get())
	if spec.Release.HasValue() {
		m.ReleaseName = spec.Release.Node
	}
	for _, path := range spec.Policy.Get() {
		if spec.Policy.Certain() && path.Certain() {
			m.Policies = append(m.Policies, path.Node)
		}
	}
	isUnread := root.Broken || m.Root.Uncertain
	m.Uncertain = isUnread || m.ReleaseName == nil && !m.IsRulesFile() || spec.Tools.Uncertain() || spec.Tools != nil && spec.Tools.Node.Uncertain
	m.mayHideRules = isUnread || spec.Rules.Uncertain() || spec.Rules != nil && spec.Rules.Node.Uncertain
}

func (c compiler) requests(m *Manifest, spec *DocumentSpec) {
	if spec.Resources.HasValue() {
		m.ResourcesKey, m.Resources = spec.Resources.Entry.Key, c.resources(spec.Resources.Value)
	}
	if spec.Prompts.HasValue() {
		m.PromptsKey, m.Prompts = spec.Prompts.Entry.Key, c.prompts(spec.Prompts.Value)
	}
	if spec.Methods.HasValue() {
		m.MethodsKey, m.Methods = spec.Methods.Entry.Key, c.methods(spec.Methods.Value)
	}
}

func (c compiler) tools(m *Manifest, field *shape.Field[shape.Map[ToolSpec]], kept *cache[*Tool]) {
	if !field.HasValue() {
		*kept = nil
		return
	}
	entries := field.Node.Entries()
	m.ToolsKey, m.Tools = field.Entry.Key, slices.Grow(m.Tools, len(entries))
	if len(*kept) == 0 && len(entries) >= parallel.Worthwhile {
		*kept = c.compileAhead(entries)
	}
	kept.align(entries)
	for i, entry := range entries {
		tool := (*kept)[i].update(c, entry, compiler.tool)
		if !entry.Duplicate {
			m.Tools = append(m.Tools, tool)
		}
	}
	c.explainUnindented(entries)
}

// compileAhead fills the cache on all processors. A tool with an error is compiled again, in its turn, so that shared errors are reported once.
func (c compiler) compileAhead(entries []syntax.Pair) cache[*Tool] {
	return parallel.Map(entries, func(entry syntax.Pair) compiled[*Tool] {
		own := compiler{Decoder: &shape.Decoder{Format: c.Format, File: c.File}, scope: c.scope}
		return compileEntry(own, entry, compiler.tool)
	})
}
