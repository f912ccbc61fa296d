package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Include is one item of `include`.
type Include struct {
	// Node is the string that gives the path.
	Node *syntax.Node
	// Path is where that leads.
	Path string
	// File is nil if Err says why there is none. It is for the caller of CompileWith to report that, since only it knows the files.
	File *Manifest
	Err  error
}

// Loader finds the rules file at a path, as that is written in the file being compiled. It leaves Node unset.
// It must give the same *Manifest for every way to one file, and an error for a file that is still being compiled.
type Loader func(written string) Include

var errNotRead = errors.New("it has not been read")

// The names of rules files: one of the stems, in which `*` is any text, and then one of the extensions.
var (
	RulesStems      = []string{"cloakpipe.rules", "*.cloakpipe.rules"}
	RulesExtensions = []string{".yaml", ".yml", ".json"}
)

// IsRulesFile reports whether a path has the name of a rules file.
func IsRulesFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	extension := filepath.Ext(name)
	return slices.Contains(RulesExtensions, extension) && strings.HasSuffix("."+name, "."+RulesStems[0]+extension)
}

// IsRulesFile reports whether m is a rules file, which has no release and decides no call by itself.
func (m *Manifest) IsRulesFile() bool { return m.Format == RulesFormat }

// Files are the included files, and then m itself.
func (m *Manifest) Files() []*Manifest { return append(slices.Clip(m.Included), m) }

// HasAllFiles reports whether every file that m includes, directly or not, has been read.
func (m *Manifest) HasAllFiles() bool {
	return !slices.ContainsFunc(m.Files(), func(each *Manifest) bool {
		return slices.ContainsFunc(each.Includes, func(include Include) bool { return include.File == nil })
	})
}

// HasErrors reports whether m or an included file has an error, or an included file has not been read.
func (m *Manifest) HasErrors() bool {
	return !m.HasAllFiles() || slices.ContainsFunc(m.Files(), func(each *Manifest) bool { return diag.Count(diag.Error, each.Report) > 0 })
}

// HasPolicy reports whether m or an included file names a policy.
func (m *Manifest) HasPolicy() bool {
	return slices.ContainsFunc(m.Files(), func(each *Manifest) bool { return each.Policies != nil })
}

// HasSameIncludes reports whether load still gives what m was compiled with.
func (m *Manifest) HasSameIncludes(load Loader) bool {
	for _, before := range m.Includes {
		now := load(before.Node.Text)
		if now.File != before.File || now.Path != before.Path || fmt.Sprint(now.Err) != fmt.Sprint(before.Err) {
			return false
		}
	}
	return true
}

// loadRecovered is the Loader for m's recovered tree.
func (m *Manifest) loadRecovered(written string) Include {
	for _, include := range m.Includes {
		if include.Node.Text == written && include.File != nil {
			return Include{Path: include.Path, File: include.File.Recovered()}
		} else if include.Node.Text == written {
			return include
		}
	}
	return Include{Err: errNotRead}
}

// include loads the included files, and gives m their rules and tools.
func (c compiler) include(m *Manifest, field *shape.Field[shape.List[shape.NonBlank]], load Loader) {
	isIncluded, bytes := map[*Manifest]bool{}, len(c.File.Saved)
	mayHideFiles := field.Uncertain()
	for _, item := range field.Get() {
		if !field.Certain() || !item.Certain() {
			mayHideFiles = true
			continue
		}
		include := load(item.Node.Text)
		include.Node = item.Node
		m.Includes = append(m.Includes, include)
		if include.File == nil {
			mayHideFiles = true
			continue
		}
		if isIncluded[include.File] {
			continue
		}
		for _, file := range include.File.Files() {
			if !isIncluded[file] {
				isIncluded[file] = true
				m.Included = append(m.Included, file)
				bytes += len(file.Report.File.Saved)
			}
		}
		// A file that is too large has its own error. Either way, no further file is read.
		if include.File.isTooLarge() || !c.checkFiles(m, include, bytes) {
			mayHideFiles = true
			break
		}
	}
	m.Uncertain, m.mayHideRules = m.Uncertain || mayHideFiles, m.mayHideRules || mayHideFiles
	m.inherit()
}

// inherit gives m the rules and the tools of the files that it includes. Of two with one name, which is an error, the first stays.
func (m *Manifest) inherit() {
	m.named = map[string]*NamedRule{}
	hasTool := map[string]bool{}
	for _, file := range m.Included {
		m.Uncertain, m.mayHideRules = m.Uncertain || file.Uncertain, m.mayHideRules || file.mayHideRules
		for _, named := range file.Rules {
			m.named[named.Name] = cmp.Or(m.named[named.Name], named)
		}
		for _, tool := range file.OwnTools() {
			if !hasTool[tool.Name] {
				hasTool[tool.Name] = true
				m.Tools = append(m.Tools, tool)
			}
		}
	}
	m.includedTools = len(m.Tools)
}

// document is m as JSON, with each path in `include` replaced by that file's document.
func (m *Manifest) document() jsonval.Value {
	document, isObject := m.Root.Value().(jsonval.Object)
	if !isObject {
		return m.Root.Value()
	}
	if len(m.Includes) > 0 {
		documents := make(jsonval.Array, len(m.Includes))
		for i, include := range m.Includes {
			if include.File != nil {
				documents[i] = include.File.document()
			}
		}
		document["include"] = documents
	}
	return document
}
