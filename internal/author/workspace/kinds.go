package workspace

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// Kind is what a file is to us. It is also the name that `cloakpipe schema` takes.
type Kind string

// The kinds that other code refers to by name. Other is a file that is none of ours.
const (
	Other    Kind = ""
	Manifest Kind = "manifest"
	Rules    Kind = "rules"
	Policy   Kind = "policy"
	Plugin   Kind = "plugin"
	Tests    Kind = "tests"
)

// Registration describes one kind of file. Scanning, checking, fixing, the editor's features and the schemas follow from it.
type Registration struct {
	Kind Kind
	// A file is of this kind if its name, in lower case, is one of Stems followed by one of Extensions.
	// A stem may start with `*`, which stands for any text.
	Stems, Extensions []string
	// Recognize, if set, is asked about a file that has one of Extensions, and a name that no kind claims.
	Recognize func(name string, text func() string) bool
	// Check compiles a file. Its error is from reading that file.
	Check func(w *Workspace, path string) (Checked, error)
	// Format describes the file's keys. It is nil for a file that has none, and then there is no Schema.
	Format *shape.Format
	Schema SchemaInfo
}

// SchemaInfo names a JSON Schema.
type SchemaInfo struct {
	// File is its name in schemas/.
	File               string
	Title, Description string
}

// Kinds has every kind of file. If two claim a name, the first has it.
var Kinds []Registration

// An initializer would be a cycle, since checking a file consults Kinds.
func init() {
	Kinds = []Registration{{
		Kind:       Manifest,
		Stems:      []string{"cloakpipe.manifest", "*.cloakpipe.manifest", "*.cloakpipe"},
		Extensions: []string{".yaml", ".yml", ".json"},
		Recognize:  isMarkedAsManifest,
		Check:      (*Workspace).checkManifest,
		Format:     manifest.Format,
		Schema: SchemaInfo{
			File: "cloakpipe.manifest.schema.json", Title: "CloakPipe gate manifest",
			Description: "What one release of an AI agent may do at its tools. What it does not list is refused.",
		},
	}, {
		Kind:       Rules,
		Stems:      manifest.RulesStems,
		Extensions: manifest.RulesExtensions,
		Check:      (*Workspace).checkManifest,
		Format:     manifest.RulesFormat,
		Schema: SchemaInfo{
			File: "cloakpipe.rules.schema.json", Title: "CloakPipe rules file",
			Description: "Named rules, tools and policies that gate manifests share, by including this file.",
		},
	}, {
		Kind:       Policy,
		Stems:      []string{"*"},
		Extensions: []string{".cedar"},
		Check:      (*Workspace).checkPolicy,
	}, {
		Kind:       Plugin,
		Extensions: []string{".toml"},
		Recognize:  func(name string, text func() string) bool { return name == plugin.FileName && plugin.IsOurs(text()) },
		Check:      (*Workspace).checkPlugin,
		Format:     plugin.Format,
		Schema: SchemaInfo{
			File: "tovio.plugin.schema.json", Title: "Tovio plugin manifest",
			Description: "Who made a plugin, which events it handles, what it may touch, and how its artifact is checked.",
		},
	}, {
		Kind:       Tests,
		Stems:      []string{"cloakpipe.tests", "*.cloakpipe.tests"},
		Extensions: []string{".yaml", ".yml"},
		Check:      (*Workspace).checkTests,
		Format:     suite.Format,
		Schema: SchemaInfo{
			File: "cloakpipe.tests.schema.json", Title: "CloakPipe tests",
			Description: "Calls, and what a gate manifest must decide for each.",
		},
	}}
}

// Registration is nil for a kind that is not in Kinds, such as Other.
func (k Kind) Registration() *Registration {
	for i := range Kinds {
		if Kinds[i].Kind == k {
			return &Kinds[i]
		}
	}
	return nil
}
