package draft

import (
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// section is new entries, or new items, for one of a manifest's top-level keys.
type section struct {
	key string
	// lines are YAML in block style. The first may be blank.
	lines []string
	count int
}

func (s *section) add(lines []string) {
	s.lines = append(s.lines, lines...)
	s.count++
}

// size is the number of entries or items that a manifest has under the key.
func (s *section) size(root *syntax.Node) int {
	value := root.Lookup(s.key)
	if value == nil {
		return 0
	}
	return len(value.Entries()) + len(value.Items)
}

func (s *section) addTo(file *source.File) (*source.File, error) {
	if s.count == 0 {
		return file, nil
	}
	badLayout := fmt.Errorf("the %s cannot be added to the manifest as it is laid out; write `%[1]s` out, with one to a line", s.key)
	before := compile(file).Root
	// Do not edit through an alias: another key uses the same value.
	if entry, has := before.Entry(s.key); has && entry.Value.Kind == syntax.Alias {
		return nil, badLayout
	}
	edit := s.insertion(file, before)
	after := compile(file.Edited(diag.Fix{Edits: []diag.Edit{edit}}.Apply(file.Text)))
	if errors := after.Report.Diagnostics; len(errors) > 0 {
		return nil, fmt.Errorf("the %s cannot be written into a manifest: %s", s.key, errors[0].Message)
	}
	if s.size(after.Root) != s.size(before)+s.count {
		return nil, badLayout
	}
	return ignoringWarnings(after, source.Span{Start: edit.Span.Start, End: edit.Span.Start + len(edit.Text)}), nil
}

func (s *section) insertion(file *source.File, root *syntax.Node) diag.Edit {
	unspaced := s.lines
	if unspaced[0] == "" {
		unspaced = unspaced[1:]
	}
	withKey := append([]string{s.key + ":"}, Indented(unspaced)...)
	whole := syntax.Sample(strings.Join(withKey, "\n"))
	sample, flow := whole.Pairs[0].Value, syntax.Writer{Layout: root.Layout()}
	flow.Flow = true
	entry, has := root.Entry(s.key)
	isFlow := root.Layout().Flow
	switch {
	case !has && isFlow:
		return root.Append(file, whole)
	case !has:
		end := root.Append(file, syntax.Sample(s.key+": {}")).Span.End
		indent := indentAt(file, root.Pairs[0].Key.Span().Start)
		return diag.Edit{Span: source.At(afterComments(file, end, indent+" ")), Text: block(file, indent, spaced(file, withKey))}
	case sample.Kind == syntax.List && entry.Value.Style == syntax.Flow && (isFlow || s.size(root) > 0):
		return appendInFlow(entry.Value, sample, flow)
	case s.size(root) == 0 && isFlow:
		return entry.Replaced("{ " + flow.Entries(sample) + " }")
	case s.size(root) == 0:
		indent := indentAt(file, entry.Key.Span().Start) + "  "
		old := source.Span{Start: entry.Key.Span().End, End: afterComments(file, entry.Value.Span().End, indent)}
		return diag.Edit{Span: old, Text: ":" + commentsIn(old.In(file.Text)) + block(file, indent, unspaced)}
	case entry.Value.Style != syntax.Block:
		return entry.Value.Append(file, sample)
	case sample.Kind == syntax.List:
		indent := indentAt(file, entry.Value.Span().Start)
		return diag.Edit{Span: source.At(afterComments(file, entry.Value.Span().End, indent)), Text: block(file, indent, unspaced)}
	}
	indent := indentAt(file, entry.Value.Pairs[0].Key.Span().Start)
	end := afterComments(file, entry.Value.Append(file, sample).Span.End, indent)
	return diag.Edit{Span: source.At(end), Text: block(file, indent, spaced(file, unspaced))}
}

// appendInFlow adds the items of sample, which are mappings, to a list in brackets.
func appendInFlow(list, sample *syntax.Node, flow syntax.Writer) diag.Edit {
	var items []string
	for _, item := range sample.Items {
		items = append(items, "{ "+flow.Entries(item)+" }")
	}
	if len(list.Items) == 0 {
		return diag.Edit{Span: source.At(list.Span().Start + len("[")), Text: strings.Join(items, ", ")}
	}
	return diag.Edit{Span: source.At(list.Items[len(list.Items)-1].Span().End), Text: ", " + strings.Join(items, ", ")}
}

// spaced puts a blank line first, unless a block string in the file could take that line as part of its text.
func spaced(file *source.File, lines []string) []string {
	if strings.Contains(file.Text, "|+") || strings.Contains(file.Text, ">+") {
		return lines
	}
	return append([]string{""}, lines...)
}

// block starts each line with a line break.
func block(file *source.File, indent string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(file.Newline()+indent+line, " "))
	}
	return text.String()
}

func indentAt(file *source.File, offset int) string {
	return strings.Repeat(" ", offset-file.Line(file.LineOf(offset)).Start)
}

// afterComments is the end of offset's line, or of the last comment below it that is indented enough to belong to that line.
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
