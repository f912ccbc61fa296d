package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/syntax"
	"github.com/cloakpipe-tools/cloakpipe/internal/toolset"
)

const preamble = `# A draft, from what the server says of its own tools; lines after > are the server's words.
# Remove the tools that the agent does not need, and narrow each rule to what it does need.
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

func heading(release string) string {
	return "release: " + manifest.SpellName(release) + "\nversion: \"0.1\"\n"
}

// Starter is a manifest for when there is no server to ask.
func Starter(path, release string) *source.File {
	return source.New(path, heading(release)+starterTools)
}

// Manifest is a new one with some tools.
func Manifest(path, release string, tools []toolset.Definition) (*source.File, error) {
	return Add(source.New(path, preamble+heading(release)+"tools: {}\n"), tools)
}

func compile(file *source.File) *manifest.Manifest { return new(manifest.Compiler).Compile(file) }

// Add puts tools at the end of a manifest that has no errors and lacks them. The rest of it stays as it is.
func Add(file *source.File, tools []toolset.Definition) (*source.File, error) {
	if len(tools) == 0 {
		return file, nil
	}
	var lines []string
	for _, d := range tools {
		lines = append(append(lines, ""), Tool(d)...)
	}
	before := compile(file)
	edit := insertion(before, lines)
	after := compile(file.Edited(diag.Fix{Edits: []diag.Edit{edit}}.Apply(file.Text)))
	if errors := after.Report.Diagnostics; len(errors) > 0 {
		return nil, fmt.Errorf("the tools cannot be written into a manifest: %s", errors[0].Message)
	}
	if len(after.Tools) != len(before.Tools)+len(tools) {
		return nil, errors.New("the tools cannot be added to the manifest as it is laid out; write `tools` with one tool to a line")
	}
	return ignoringWarnings(after, source.Span{Start: edit.Span.Start, End: edit.Span.Start + len(edit.Text)}), nil
}

// insertion takes lines of which the first is blank.
func insertion(m *manifest.Manifest, lines []string) diag.Edit {
	file, sample := m.Report.File, syntax.Sample(strings.Join(lines, "\n"))
	block := func(indent string, lines []string) string {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(strings.TrimRight(file.Newline()+indent+line, " "))
		}
		return text.String()
	}
	indentOf := func(key *syntax.Node) string {
		return strings.Repeat(" ", key.Span().Start-file.Line(file.LineOf(key.Span().Start)).Start)
	}
	tools, has := m.Root.Entry("tools")
	switch isFlow := m.Root.Layout().Flow; {
	case !has && isFlow:
		return m.Root.Append(file, syntax.Sample("tools:\n"+strings.Join(indented(lines), "\n")))
	case !has:
		return diag.Edit{Span: m.Root.Append(file, sample).Span, Text: block(indentOf(m.Root.Pairs[0].Key), append([]string{"tools:"}, indented(lines[1:])...))}
	case len(m.Tools) == 0 && isFlow:
		return tools.Replaced("{ " + syntax.Writer{Layout: m.Root.Layout()}.Entries(sample) + " }")
	case len(m.Tools) == 0:
		indent := indentOf(tools.Key) + "  "
		old := source.Span{Start: tools.Key.Span().End, End: afterComments(file, tools.Value.Span().End, indent)}
		return diag.Edit{Span: old, Text: ":" + commentsIn(old.In(file.Text)) + block(indent, lines[1:])}
	case tools.Value.Style == syntax.Block:
		end := source.At(afterComments(file, tools.Value.Append(file, sample).Span.End, indentOf(tools.Value.Pairs[0].Key)))
		if strings.Contains(file.Text, "|+") || strings.Contains(file.Text, ">+") {
			lines = lines[1:] // such a string would take in a blank line
		}
		return diag.Edit{Span: end, Text: block(indentOf(tools.Value.Pairs[0].Key), lines)}
	}
	return tools.Value.Resolve().Append(file, sample)
}

// afterComments is the end of offset's line, or of the last comment below it that is indented so far, and so is about what stands above.
func afterComments(file *source.File, offset int, indent string) int {
	end := file.Line(file.LineOf(offset)).End
	for i := file.LineOf(offset) + 1; i < file.LineCount(); i++ {
		line := file.Line(i).In(file.Text)
		if content := strings.TrimSpace(line); strings.HasPrefix(content, "#") && strings.HasPrefix(line, indent) {
			end = file.Line(i).End
		} else if content != "" {
			break
		}
	}
	return end
}

var comment = lazy.Regexp(`\s+#[^\r\n]*`)

// commentsIn keeps those of text that holds no string, each with the white space before it.
func commentsIn(text string) string { return strings.Join(comment().FindAllString(text, -1), "") }

// ignoringWarnings marks those that the server's own schemas draw, so that a draft starts clean and a reviewer still sees them.
func ignoringWarnings(m *manifest.Manifest, within source.Span) *source.File {
	file := m.Report.File
	var edits []diag.Edit
	for _, d := range diag.NewReport(file, new(analysis.Analyzer).Warnings(m, nil, analysis.Surroundings{})).Diagnostics {
		if edit, can := (analysis.Commented{File: file, Root: m.Root}).Silence(d); can && within.Covers(edit.Span) {
			if edit.Text = strings.TrimRight(edit.Text, "\r\n") + " (it is so in the server's schema)" + file.Newline(); !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	return file.Edited(diag.Fix{Edits: edits}.Apply(file.Text))
}
