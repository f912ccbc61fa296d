package syntax

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Document is a parsed file. There is always a Root, however broken the text.
type Document struct {
	Root        *Node
	Diagnostics []diag.Diagnostic
	// Comments are kept only for TOML.
	Comments []source.Span
}

// HasGaps reports whether a syntax error has kept some of the text out of the tree.
func (d *Document) HasGaps() bool {
	return slices.ContainsFunc(d.Diagnostics, func(found diag.Diagnostic) bool { return found.Code == diag.Syntax })
}

// Parser parses successive versions of one file, and reads again only what has changed.
// The zero value is ready. A Document is good until its Parser's next Parse, which takes over its nodes.
type Parser struct {
	pieces map[string]*piece
	round  int
	// recovering: a piece that fails is skimmed.
	recovering bool
}

// piece is a stretch of a file that is parsed by itself. Spans inside it count from its start,
// so it can be used again wherever its text turns up.
type piece struct {
	text       string
	start      int
	json, toml bool
	root       *Node
	// faults are the errors in text that left the rest of it readable.
	faults []diag.Diagnostic
	// failure is the error that did not; root is then what could be saved.
	failure *failure
	// recovered is a guess at all of a failed piece, once one has been asked for.
	recovered *piece

	// statements and comments are a TOML file's.
	statements []statement
	comments   []source.Span

	round    int // the last parse that placed it
	revision int
	links    *links
}

// Parse reads JSON if the file's name says so, and else YAML.
func (p *Parser) Parse(file *source.File) *Document {
	whole := &piece{text: file.Text}
	if why, unreadable := diag.Unreadable(file, diag.Syntax); unreadable {
		return &Document{Root: whole.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{why}}
	}
	if strings.EqualFold(filepath.Ext(file.Path), ".json") {
		return p.link(newLinker(), readJSON(file.Text))
	}
	if p.pieces == nil {
		p.pieces = map[string]*piece{}
	}
	p.round++
	document := p.parseYAML(whole)
	for text, kept := range p.pieces {
		if kept.round != p.round {
			delete(p.pieces, text)
		}
	}
	return document
}

// Recovered is Parse for an editor: it guesses at what a syntax error keeps Parse from reading. Its diagnostics mean nothing.
func (p *Parser) Recovered(file *source.File) *Document {
	p.recovering = true
	defer func() { p.recovering = false }()
	return p.Parse(file)
}

// orSkimmed is the piece to link in place of parsed.
func (p *Parser) orSkimmed(parsed *piece, read func(*skimmer) *Node) *piece {
	if p.recovering && parsed.failure != nil && parsed.failure.Code == diag.Syntax {
		return parsed.skimmed(read)
	}
	return parsed
}

func (p *Parser) link(l *linker, whole *piece) *Document {
	return l.linkWhole(p.orSkimmed(whole, (*skimmer).document))
}

// pieceAt parses span of text, or moves there the piece that an earlier version had for it.
func (p *Parser) pieceAt(text string, span source.Span) *piece {
	found := p.pieces[span.In(text)]
	if found == nil || found.round == p.round {
		// The copy lets go of the rest of this version of the file.
		found = parseEntries(strings.Clone(span.In(text)))
		p.pieces[found.text] = found
	}
	found.start, found.round = span.Start, p.round
	return found
}

func (p *piece) faultf(code diag.Code, span source.Span, format string, args ...any) {
	p.faults = append(p.faults, diag.Errorf(code, span, format, args...))
}
