package syntax

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// How many bytes beyond the file's own size may be read again in search of a closing quote or bracket.
const rereadAllowance = 1 << 20

const maxReadAhead = 20_000

// splitter cuts a document into chunks by indentation: one for each top-level entry or, if that entry is a section
// (a top-level mapping such as `tools`), one for each of the section's entries. An edit then costs one chunk, and
// an error affects one chunk. The cuts depend on the text alone, never on what is cached.
type splitter struct {
	parser   *Parser
	resolver *resolver
	whole    *chunk
	text     string // up to the end of the document
	// rereadBudget is how many more bytes may be parsed again in search of a closing quote or bracket.
	rereadBudget int
	// isFirstVersion means that nothing is cached, so every chunk must be parsed.
	isFirstVersion bool
	// latest is the last entry that was cut.
	latest *chunk
	// wasDistinct is the parser's distinct, as of the version before.
	wasDistinct map[string][]Pair
	unchanged   unchanged
}

// line is a line that holds more than white space and a comment.
type line struct {
	start, indent int
	content       int // the offset of its first character
}

func (s *splitter) nextContent(start int) (line, bool) {
	for ; start < len(s.text); start = nextLine(s.text, start) {
		indent := indentOf(s.text[start:])
		content := start + indent
		for content < len(s.text) && (s.text[content] == '\t' || s.text[content] == ' ') {
			content++
		}
		if !spaceAt(s.text, content) && s.text[content] != '#' {
			return line{start: start, indent: indent, content: content}, true
		}
	}
	return line{start: len(s.text), indent: -1, content: len(s.text)}, false
}

// nextEntry is the first line after offset's that can start an entry at indent or further out.
func (s *splitter) nextEntry(offset, indent int) line {
	for {
		l, found := s.nextContent(nextLine(s.text, offset))
		if !found || l.indent <= indent && !s.continuesEntry(l) {
			return l
		}
		offset = l.content
	}
}

// continuesEntry reports whether a line belongs to the entry above it, however it is indented.
func (s *splitter) continuesEntry(l line) bool {
	rest := s.text[l.content:]
	return l.content > l.start+l.indent || strings.IndexByte(",]}", rest[0]) >= 0 || strings.HasPrefix(rest, "\u00a0") ||
		startsWithWord(rest, "-") || startsWithWord(rest, ":")
}

func (s *splitter) isKey(l line) bool {
	return keyStart().MatchString(restOfLine(s.text, l.content).In(s.text))
}

// startsMapping reports whether a block mapping starts at first, even one whose first key is half typed.
func (s *splitter) startsMapping(first line) bool {
	if s.isKey(first) {
		return true
	}
	if strings.IndexByte(`"'[{|>&!-?`, s.text[first.content]) >= 0 {
		return false
	}
	for l := s.nextEntry(first.content, first.indent); l.indent == first.indent; l = s.nextEntry(l.content, l.indent) {
		if s.isKey(l) {
			return true
		}
	}
	return false
}

// fill reads the entries from first to the next line that is indented no further than parent, and returns that line.
func (s *splitter) fill(n *splitMapping, first line, parent int) line {
	indent, at := first.indent, first
	var misalignedIndents []int
	for at.indent > parent && !s.resolver.stopped {
		isMisaligned, entries := at.indent < indent, len(n.Pairs)
		if isMisaligned {
			if !slices.Contains(misalignedIndents, at.indent) {
				misalignedIndents = append(misalignedIndents, at.indent)
				s.resolver.report(diag.Errorf(diag.Syntax, restOfLine(s.text, at.content),
					"this line is indented by %d, and the entries above it by %d; line them up", at.indent, indent))
			}
			// If this entry's children are indented no further than the first entry, then the first entry was the misaligned one.
			below, _ := s.nextContent(nextLine(s.text, at.content))
			if below.indent > at.indent && below.indent <= indent && opensBlock().MatchString(restOfLine(s.text, at.content).In(s.text)) {
				indent = at.indent
			}
		}
		at = s.entry(n, at, indent, parent < 0)
		if isMisaligned && parent >= 0 && len(n.Pairs) > entries && n.Pairs[entries].Value.IsScalar() {
			n.Pairs, n.Uncertain = n.Pairs[:entries], true // it may belong to any mapping
		}
		if parent >= 0 && len(n.Pairs) > maxSectionEntries {
			s.resolver.report(tooManyEntries(n.Pairs[maxSectionEntries].Key))
		}
	}
	n.span = source.Span{Start: first.content, End: len(strings.TrimRight(s.text[:at.start], whiteSpace))}
	if len(n.Pairs) > 0 && !n.Uncertain {
		n.span.End = n.Pairs[len(n.Pairs)-1].Value.Span().End
	}
	return at
}

var opensBlock = lazy.Regexp(`:(\s+[&#].*)?$`)

// A key with nothing after it on its line, or only the start of a flow mapping.
var sectionHeader = lazy.Regexp(`^( *(?:[\w-]+|"[\w-]+"|'[\w-]+') *:)(?:[ \t]+(\{))?(?:[ \t]+#.*|[ \t]*)\r?\n$`)

// entry adds the entry at a line to n, and returns the line after it.
func (s *splitter) entry(n *splitMapping, at line, indent int, isTop bool) line {
	var header []string
	var child line
	if isTop {
		header = sectionHeader().FindStringSubmatch(s.text[at.start:nextLine(s.text, at.content)])
		child, _ = s.nextContent(nextLine(s.text, at.content))
	}
	isSection := header != nil && child.indent > indent && !s.continuesEntry(child) && s.startsMapping(child)
	if isSection && header[2] == "" {
		key := s.sectionKey(at, header[1])
		value, next := s.section(key.Text, child, indent)
		n.Pairs = append(n.Pairs, Pair{Key: key, Value: value})
		return next
	}
	c, next := s.parseEntry(at, indent)
	c = s.parser.orRecovered(c, (*recoveryParser).entries)
	if isSection && c.failure != nil && c.failure.Code == diag.Syntax {
		key := s.sectionKey(at, header[1])
		n.Pairs = append(n.Pairs, Pair{Key: key, Value: s.brokenFlowMapping(c, child, next.start)})
		return next
	}
	if header != nil && header[2] == "" && c.failure != nil && c.failure.Code == diag.Syntax {
		if list := s.brokenList(child, next.start); list != nil {
			n.Pairs = append(n.Pairs, Pair{Key: s.sectionKey(at, header[1]), Value: list})
			return next
		}
	}
	s.add(n, c)
	return next
}

// readAhead parses a section's entries on all processors, into the cache.
func (s *splitter) readAhead(first line) {
	var texts []string
	for at := first; at.indent == first.indent; {
		next := s.nextEntry(at.content, at.indent)
		texts, at = append(texts, s.text[at.start:next.start]), next
	}
	// Many small chunks would be a file past the limits, which must be refused quickly.
	if len(texts) < parallel.Worthwhile || len(texts) > maxReadAhead {
		return
	}
	for _, parsed := range parallel.Map(texts, func(text string) *chunk { return parseEntries(strings.Clone(text)) }) {
		if s.parser.chunks[parsed.text] == nil {
			s.parser.chunks[parsed.text], s.parser.used = parsed, append(s.parser.used, parsed)
		}
	}
}

func (s *splitter) sectionKey(at line, header string) *Node {
	c := s.parser.chunkAt(s.text, source.Span{Start: at.start, End: at.start + len(header)})
	s.resolver.resolveEntries(c)
	return c.root.Pairs[0].Key
}

// parseEntry parses the entry at a line. If a string or a flow collection is still open at its end,
// it includes the following entries too, provided that the result then parses.
func (s *splitter) parseEntry(at line, indent int) (*chunk, line) {
	alone, end := s.cut(at, indent)
	for p, next := alone, end; p.failure != nil && p.failure.unfinished && next.indent >= 0 && s.rereadBudget > 0; {
		closer := strings.Index(s.text[next.start:], p.failure.awaited)
		if closer < 0 {
			s.rereadBudget -= len(s.text) - next.start
			break
		}
		next = s.nextEntry(next.start+closer, indent)
		s.rereadBudget -= next.start - at.start
		p = s.parser.chunkAt(s.text, source.Span{Start: at.start, End: next.start})
		if p.failure == nil {
			return p, next
		}
	}
	return alone, end
}

// cut gives the entry at a line, and the line after it. Most entries follow the same one as in the last version, and are
// unchanged, which is quicker to confirm than their end is to find.
func (s *splitter) cut(at line, indent int) (c *chunk, end line) {
	c = s.latest.follower
	if c != nil && c.version == s.parser.version-1 && c.cutAt == indent && (s.unchanged.isAt(c, at.start) || strings.HasPrefix(s.text[at.start:], c.text)) {
		end = s.nextEntry(at.start+len(c.text)-1, indent)
	}
	if end.start == 0 || end.start != at.start+len(c.text) {
		end = s.nextEntry(at.content, indent)
		c = s.parser.chunkAt(s.text, source.Span{Start: at.start, End: end.start})
	} else {
		s.parser.place(c, at.start)
	}
	c.cutAt = indent
	s.latest.follower, s.latest = c, c
	return c, end
}

// brokenFlowMapping reads `key: {` with an entry to a line, which failed as a whole, as if it were in block style.
func (s *splitter) brokenFlowMapping(failed *chunk, first line, end int) *Node {
	n := s.newMapping(0)
	n.Style, n.Uncertain, n.span = Flow, true, source.Span{Start: first.content, End: end}
	if last := lineAt(s.text, len(strings.TrimRight(s.text[:end], whiteSpace))); strings.TrimSpace(last.In(s.text)) == "}" {
		end = last.Start
	}
	var chunks []*chunk
	for at := first; at.start < end; {
		next := s.nextEntry(at.content, first.indent)
		entry := strings.TrimRight(s.text[at.start:min(next.start, end)], whiteSpace)
		if comma := trailingComma().FindStringIndex(entry); comma != nil {
			entry = entry[:comma[0]]
		}
		chunks, at = append(chunks, s.parser.chunkAt(s.text, source.Span{Start: at.start, End: at.start + len(entry)})), next
	}
	if !slices.ContainsFunc(chunks, func(c *chunk) bool { return c.failure != nil }) {
		s.resolver.reportErrors(failed) // the error lies between the entries
	}
	for _, c := range chunks {
		s.add(n, c)
	}
	s.resolver.finishMap(n.Node)
	return n.Node
}

var trailingComma = lazy.Regexp(`,(\s+#[^\n]*)*$`)
