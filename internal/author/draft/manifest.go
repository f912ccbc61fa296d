package draft

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const preamble = `# A draft, from what the server says of itself; lines after > are the server's words.
# Remove what the agent does not need, and narrow each rule to what it does need.
# It refuses a name that a schema does not list, unless the schema asks for others, and a listed name in another case.
`

const starterTools = `tools:
  # Each tool that the agent may call, by its name in tools/call. Any other is refused.
  read_ticket:
    args:
      ticket_id: { type: string, pattern: 'T-[0-9]+', required: true }
  issue_refund:
    args:
      # It must equal ticket.id in the task context, which the model cannot write.
      ticket_id: { type: string, one_of_context: [ticket.id], required: true }
      amount: { type: integer, min: 1, max: 500, required: true }
    effect: write
    approval:
      when: amount > 100
`

// ReleaseName is that of a draft in a folder, where the user gives none.
func ReleaseName(folder string) string {
	return cmp.Or(strings.ToValidUTF8(strings.Trim(filepath.Base(folder), " ./\\"), ""), "agent")
}

func heading(release string) string {
	return "release: " + manifest.SpellName(release) + "\nversion: \"0.1\"\n"
}

// Starter is a manifest for when there is no server to ask.
func Starter(path, release string) *source.File {
	return source.New(path, heading(release)+starterTools)
}

// Entries are what is to be written into a manifest.
type Entries struct {
	Tools     []Tool
	Resources []Resource
	// Prompts are items of `prompts/list`, each with a name of its own.
	Prompts []jsonval.Object
}

// Manifest is a new one with some entries.
func Manifest(path, release string, entries Entries) (*source.File, error) {
	return Add(source.New(path, preamble+heading(release)+"tools: {}\n"), entries)
}

func compile(file *source.File) *manifest.Manifest { return new(manifest.Compiler).Compile(file) }

// Add puts entries at the end of their keys, in a manifest that has no errors and lacks them. The rest of it stays as it is.
func Add(file *source.File, entries Entries) (*source.File, error) {
	tools, resources, prompts := section{key: "tools"}, section{key: "resources"}, section{key: "prompts"}
	for _, tool := range entries.Tools {
		tools.add(append([]string{""}, tool.Entry()...))
	}
	for _, r := range entries.Resources {
		resources.add(r)
	}
	for _, p := range entries.Prompts {
		prompts.add(append([]string{""}, prompt(p)...))
	}
	for _, s := range []section{tools, resources, prompts} {
		var err error
		file, err = s.addTo(file)
		if err != nil {
			return nil, err
		}
	}
	return file, nil
}

// ignoringWarnings marks those that the server's own schemas draw, so that a draft starts clean and a reviewer still sees them.
func ignoringWarnings(m *manifest.Manifest, within source.Span) *source.File {
	file := m.Report.File
	var edits []diag.Edit
	for _, d := range diag.NewReport(file, new(analysis.Analyzer).Warnings(m, nil, analysis.Surroundings{})).Diagnostics {
		if edit, can := (analysis.Commented{File: file, Root: m.Root}).Silence(d); can && within.Covers(edit.Span) {
			edit.Text = strings.TrimRight(edit.Text, "\r\n") + " (it is so in the server's schema)" + file.Newline()
			if !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	return file.Edited(diag.Fix{Edits: edits}.Apply(file.Text))
}
