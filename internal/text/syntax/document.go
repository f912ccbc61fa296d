package syntax

import (
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Document is a parsed file. It always has a Root, even if the text has errors.
type Document struct {
	Root        *Node
	Diagnostics []diag.Diagnostic

	// text is the text of a YAML file, which Comments searches.
	text string
}

// HasGaps reports whether a syntax error has kept some of the text out of the tree.
func (d *Document) HasGaps() bool {
	return diag.Has(d.Diagnostics, diag.Syntax)
}

// Parser parses successive versions of one file, and parses again only what has changed. The zero value is ready to use.
// A Document is valid until the next call of Parse, which reuses its nodes.
type Parser struct {
	chunks  map[string]*chunk
	version int
	// text is the latest that has been split.
	text string
	// used are the chunks of the latest version, and spare is room for those of the next.
	used, spare []*chunk
	// distinct has, by its key, the entries of each section of the latest version in which no key comes twice.
	distinct map[string][]Pair
	// recovering is set while a chunk with a syntax error is to be replaced by its recovered tree.
	recovering bool
}

// chunk is a part of a file that is parsed on its own: one entry of a YAML mapping, or else the whole file.
// Spans inside it are relative to its start, so it can be reused when its text moves.
type chunk struct {
	text       string
	file       *source.File // the latest version of the file that contained it
	start      int
	json, toml bool
	root       *Node
	// errors are those after which parsing could go on.
	errors []diag.Diagnostic
	// failure is the error that stopped the parser. root then holds only what could be kept.
	failure *failure
	// recovered is the guessed tree of a chunk that failed. It is built on first use.
	recovered *chunk

	// statements and comments are a TOML file's.
	statements []statement
	comments   []source.Span

	version  int // the number of that version
	revision int
	// follower is the entry that came next in that version, and cutAt the indentation at which this one was cut from the text.
	follower *chunk
	cutAt    int
	// isResolved means that its aliases are resolved without an error, for as long as its dependencies stay the same.
	isResolved   bool
	dependencies dependencies
	// valueNodes is how many nodes the values of its entries expand to.
	valueNodes int32
	// sole is its only entry, if that has an ordinary key, and soleSize what the entry adds to a mapping. They spare an edit a visit to its nodes.
	soleSize expandedSize
	sole     Pair
}

// Parse reads JSON if the file's name says so, and else YAML.
func (p *Parser) Parse(file *source.File) *Document {
	document := p.parse(file)
	if why, past := overfullSection(document.Root); past {
		return &Document{Root: document.Root.chunk.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{why}}
	}
	return document
}

func (p *Parser) parse(file *source.File) *Document {
	whole := &chunk{text: file.Text, file: file}
	if why, unreadable := diag.Unreadable(file, diag.Syntax); unreadable {
		return &Document{Root: whole.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{why}}
	}
	if strings.EqualFold(filepath.Ext(file.Path), ".json") {
		return p.parseJSON(file)
	}
	if p.chunks == nil {
		p.chunks = map[string]*chunk{}
	}
	earlier := p.used
	p.version, p.used = p.version+1, p.spare
	document := p.parseYAML(whole)
	document.text = file.Text
	p.dropUnused(earlier, file)
	return document
}

func (p *Parser) dropUnused(earlier []*chunk, latest *source.File) {
	for _, c := range earlier {
		if c.version == p.version {
			continue
		}
		if p.chunks[c.text] == c {
			delete(p.chunks, c.text)
		}
		c.release(latest)
	}
	clear(earlier)
	p.spare = earlier[:0]
}

func (p *Parser) parseJSON(file *source.File) *Document {
	r, whole := newResolver(file), readJSON(file.Text)
	if !p.recovering {
		if document := splitJSON(r, whole); document != nil {
			return document
		}
	}
	return p.resolve(r, whole)
}

// Recovered is Parse with error recovery, for an editor: it guesses the parts of the tree that a syntax error hides.
// Its diagnostics must not be used.
func (p *Parser) Recovered(file *source.File) *Document {
	p.recovering = true
	defer func() { p.recovering = false }()
	return p.Parse(file)
}

// orRecovered returns parsed, or its recovered form if it has a syntax error and recovery is on.
func (p *Parser) orRecovered(parsed *chunk, read func(*recoveryParser) *Node) *chunk {
	if p.recovering && parsed.failure != nil && parsed.failure.Code == diag.Syntax {
		return parsed.recoverTree(read)
	}
	return parsed
}

func (p *Parser) resolve(r *resolver, whole *chunk) *Document {
	return r.resolveWhole(p.orRecovered(whole, (*recoveryParser).document))
}

// chunkAt parses a span of text, or reuses the cached chunk that has the same text.
func (p *Parser) chunkAt(text string, span source.Span) *chunk {
	found := p.chunks[span.In(text)]
	if found == nil || found.version == p.version {
		// Without the copy, the cache would keep this whole version of the file in memory.
		found = parseEntries(strings.Clone(span.In(text)))
		p.chunks[found.text] = found
	}
	p.place(found, span.Start)
	return found
}

// place makes a chunk a part of the version that is being parsed.
func (p *Parser) place(c *chunk, start int) {
	c.start, c.version, p.used = start, p.version, append(p.used, c)
}

// release lets go of an earlier version of the file. Other caches keep a chunk's nodes for a while, and must not keep that too.
func (c *chunk) release(latest *source.File) {
	if c.file != latest {
		c.file, c.follower, c.recovered = nil, nil, nil
	}
}

func (c *chunk) errorf(code diag.Code, span source.Span, format string, args ...any) {
	c.errors = append(c.errors, diag.Errorf(code, span, format, args...))
}
