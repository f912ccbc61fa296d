package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const byteOrderMark = "\ufeff"

// mapper converts between one file's byte offsets and the protocol's positions. Nothing else does.
type mapper struct {
	file *source.File
	unit source.Unit
	// markWidth is the columns that a byte-order mark takes, where the client has sent one as part of its text.
	markWidth int
}

func (s *server) mapper(file *source.File) mapper {
	m := mapper{file: file, unit: s.client.unit}
	if _, isOpen := s.open[file.Path]; isOpen && strings.HasPrefix(file.Saved, byteOrderMark) {
		m.markWidth = map[source.Unit]int{source.Bytes: len(byteOrderMark), source.UTF16: 1}[m.unit]
	}
	return m
}

func (m mapper) position(offset int) protocol.Position {
	p := m.file.Position(offset, m.unit)
	if p.Line == 0 {
		p.Column += m.markWidth
	}
	return protocol.Position{Line: uint32(p.Line), Character: uint32(p.Column)}
}

func (m mapper) rangeOf(span source.Span) protocol.Range {
	return protocol.Range{Start: m.position(span.Start), End: m.position(span.End)}
}

func (m mapper) offset(position protocol.Position) int {
	p := source.Position{Line: int(position.Line), Column: int(position.Character)}
	if p.Line == 0 {
		p.Column -= m.markWidth
	}
	return m.file.Offset(p, m.unit)
}

func (m mapper) span(r protocol.Range) source.Span {
	start, end := m.offset(r.Start), m.offset(r.End)
	return source.Span{Start: min(start, end), End: max(start, end)}
}

func (m mapper) edit(edit diag.Edit) protocol.TextEdit {
	return protocol.TextEdit{Range: m.rangeOf(edit.Span), NewText: edit.Text}
}

func (m mapper) edits(edits []diag.Edit) (converted []protocol.TextEdit) {
	for _, edit := range edits {
		converted = append(converted, m.edit(edit))
	}
	return converted
}

// splice is the client's text with a range replaced.
func (m mapper) splice(changed protocol.Range, text string) string {
	inSaved := func(position protocol.Position) int {
		if m.markWidth > 0 && position != (protocol.Position{}) {
			return m.offset(position) + len(byteOrderMark)
		}
		return min(m.offset(position), len(m.file.Saved))
	}
	start, end := inSaved(changed.Start), inSaved(changed.End)
	return m.file.Saved[:min(start, end)] + text + m.file.Saved[max(start, end):]
}
