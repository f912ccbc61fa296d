package syntax

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// statement is a table's header, or a key with its value.
type statement struct {
	span source.Span
	// keys are the segments of its key as they are written here. path leads from the root through all of them.
	keys []*Node
	path []Pair
	// isHeader marks a table's header, whose path ends in the table that it opens.
	isHeader bool
}

// origin is how a TOML table was defined, which decides what may be added to it.
type origin uint8

const (
	implied origin = iota // by a header of a table inside it
	byHeader
	byDottedKey
	sealed // an inline table, or a value
)

// tomlReader builds the tree with its positions, and continues after an error. go-toml validates each statement's syntax.
type tomlReader struct {
	*chunk
	at         int
	recovering bool
	validator  unstable.Parser
	// section is the path of the latest header.
	section []Pair
	members map[*Node]map[string]int
	origins map[*Node]origin
	// cause is the first error in this statement for which we have a clearer message than go-toml.
	cause            *failure
	depth, nodes     int
	lastClosingBrace int
}

// ParseTOML parses TOML 1.1. If recovering is set, a statement with an error stays in the tree as far as it can be guessed.
func ParseTOML(file *source.File, recovering bool) *Document {
	c := &chunk{text: file.Text, file: file, toml: true}
	if why, unreadable := diag.Unreadable(file, diag.Syntax); unreadable {
		return &Document{Root: c.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{why}}
	}
	r := &tomlReader{
		chunk: c, recovering: recovering, members: map[*Node]map[string]int{}, origins: map[*Node]origin{}, lastClosingBrace: strings.LastIndexByte(c.text, '}'),
	}
	c.root = r.table(source.Span{End: len(c.text)}, byHeader)
	r.skipBlank()
	for ; r.at < len(r.text) && r.failure == nil; r.skipBlank() {
		r.statement()
	}
	r.checkDepth(c.root, 1)
	if r.failure != nil {
		return &Document{Root: c.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{r.failure.Diagnostic}}
	}
	return &Document{Root: c.root, Diagnostics: c.errors}
}

func (r *tomlReader) checkDepth(n *Node, depth int) {
	if depth > maxDepth && (n.Kind == Map || n.Kind == List) {
		r.failure = &failure{Diagnostic: tooDeep(n.span)}
		return
	}
	for _, pair := range n.Pairs {
		r.checkDepth(pair.Value, depth+1)
	}
	for _, item := range n.Items {
		r.checkDepth(item, depth+1)
	}
}

func (r *tomlReader) node(kind Kind, style Style, span source.Span) *Node {
	r.nodes++
	if r.nodes > maxNodes && r.failure == nil {
		r.failure = &failure{Diagnostic: tooManyNodes(span)}
	}
	return &Node{Kind: kind, Style: style, inFlow: r.depth > 0, chunk: r.chunk, span: span}
}

func (r *tomlReader) table(span source.Span, how origin) *Node {
	n := r.node(Map, Block, span)
	r.origins[n] = how
	return n
}

func (r *tomlReader) skipSpaces() {
	for r.at < len(r.text) && (r.text[r.at] == ' ' || r.text[r.at] == '\t') {
		r.at++
	}
}

func (r *tomlReader) skipBlank() {
	r.at = skipSpace(r.text, r.at)
	for ; r.take("#"); r.at = skipSpace(r.text, r.at) {
		comment := restOfLine(r.text, r.at-1)
		if problem := controlCharacter(r.text, comment); problem != nil {
			r.errors = append(r.errors, problem.Diagnostic)
		}
		r.comments = append(r.comments, comment)
		r.at = nextLine(r.text, r.at)
	}
}

func (r *tomlReader) take(sign string) bool {
	is := strings.HasPrefix(r.text[r.at:], sign)
	if is {
		r.at += len(sign)
	}
	return is
}

func (r *tomlReader) setCause(cause *failure) {
	if r.cause == nil {
		r.cause = cause
	}
}

func (r *tomlReader) statement() {
	s, errorCount := statement{span: source.At(r.at), isHeader: r.take("[")}, len(r.errors)
	isList := s.isHeader && r.take("[")
	r.cause, s.keys = nil, r.keys()
	var value *Node
	switch {
	case s.isHeader && !r.take("]"), isList && !r.take("]"):
		r.setCause(unclosedBracket(r.text, s.span.Start))
	case !s.isHeader:
		value = r.assignment(s.keys)
	}
	s.span.End = max(r.at, s.span.Start+1)
	r.skipSpaces()
	if r.at < len(r.text) && !strings.ContainsAny(r.text[r.at:r.at+1], "#\r\n") {
		r.setCause(failf(restOfLine(r.text, r.at), "text follows the end of the statement; each key needs a line of its own, and a comment starts with #"))
		r.at = nextLine(r.text, r.at)
	}
	if r.failure != nil {
		return
	}
	isValid := len(r.errors) == errorCount && r.validate(s.span)
	if s.isHeader {
		r.openSection(&s, isList, isValid)
	} else {
		r.assign(&s, value, isValid)
	}
	r.statements = append(r.statements, s)
}

func (r *tomlReader) sectionTable() *Node {
	if len(r.section) == 0 {
		return r.root
	}
	return r.section[len(r.section)-1].Value
}

func (r *tomlReader) assign(s *statement, value *Node, isValid bool) {
	table := r.sectionTable()
	if value == nil && !r.recovering {
		table.Uncertain = true
		return
	}
	if value == nil {
		value = r.node(Null, Plain, source.At(s.keys[len(s.keys)-1].span.End))
	} else if !isValid && !r.recovering {
		value = r.brokenAt(value.span)
	}
	s.path = slices.Concat(r.section, r.put(table, s.keys, value))
	for _, pair := range r.section {
		pair.Value.span.End = max(pair.Value.span.End, s.span.End)
	}
}

// put adds a value under a dotted key, and gives the path to it.
func (r *tomlReader) put(table *Node, keys []*Node, value *Node) (path []Pair) {
	for _, key := range keys[:len(keys)-1] {
		pair, has := r.entry(table, key)
		if !has || pair.Value.Kind != Map || r.origins[pair.Value] != byDottedKey {
			pair = r.add(table, key, r.table(key.span, byDottedKey))
		}
		path, table = append(path, pair), pair.Value
		table.span.End = value.span.End
	}
	return append(path, r.add(table, keys[len(keys)-1], value))
}

func (r *tomlReader) entry(table, key *Node) (Pair, bool) {
	if i, has := r.members[table][key.Text]; has {
		return table.Pairs[i], true
	}
	return Pair{}, false
}

func (r *tomlReader) add(table, key, value *Node) Pair {
	first, has := r.entry(table, key)
	pair := Pair{Key: key, Value: value, Duplicate: has}
	if has {
		r.errors = append(r.errors, diag.Errorf(diag.DuplicateKey, key.span, "the key %s is defined twice", diag.Quote(key.Text)).
			WithRelated(first.Key.span, "the first is here"))
	} else {
		if r.members[table] == nil {
			r.members[table] = map[string]int{}
		}
		r.members[table][key.Text] = len(table.Pairs)
	}
	table.Pairs = append(table.Pairs, pair)
	return pair
}

func (r *tomlReader) openSection(s *statement, isList, isValid bool) {
	if !isValid && !r.recovering {
		// There is no telling which table the next keys are for.
		r.root.Uncertain, r.section = true, []Pair{{Key: s.keys[0], Value: r.table(s.span, byHeader)}}
		return
	}
	table := r.root
	for i, key := range s.keys {
		pair, has := r.entry(table, key)
		isLast, isTables := i == len(s.keys)-1, has && pair.Value.Kind == List && pair.Value.Style == Block
		switch {
		case isLast && isList && !isTables:
			pair = r.add(table, key, r.node(List, Block, s.span))
		case isTables && (isList || !isLast):
		case !has || pair.Value.Kind != Map || r.origins[pair.Value] == sealed || isLast && r.origins[pair.Value] != implied:
			pair = r.add(table, key, r.table(s.span, implied))
		}
		s.path, table = append(s.path, pair), pair.Value
		if table.Kind == List {
			if isLast {
				table.Items = append(table.Items, r.table(s.span, implied))
			}
			table = table.Items[len(table.Items)-1]
			s.path = append(s.path, Pair{Value: table})
		}
	}
	r.origins[table], r.section = byHeader, s.path
}

// validate reports whether a statement is valid, and records its first error if it is not.
func (r *tomlReader) validate(span source.Span) bool {
	if r.cause == nil {
		text := []byte(span.In(r.text))
		r.validator.Reset(text)
		for more := true; more; {
			more = r.validator.NextExpression()
		}
		if r.validator.Error() == nil {
			return true
		}
		r.cause = explainTOML(r.text, span)
	}
	r.errors = append(r.errors, r.cause.Diagnostic)
	return false
}

func controlCharacter(text string, span source.Span) *failure {
	if at := strings.IndexFunc(span.In(text), func(r rune) bool { return r < ' ' && !isSpace(byte(r)) || r == 0x7f }); at >= 0 {
		return failf(oneByte(span.Start+at), "TOML cannot hold the control character %s; in double quotes, write it as an escape", diag.Quote(oneByte(span.Start+at).In(text)))
	}
	return nil
}

func explainTOML(text string, span source.Span) *failure {
	if problem := controlCharacter(text, span); problem != nil {
		return problem
	}
	if at := strings.IndexByte(span.In(text), '\\'); at >= 0 {
		return failf(restOfLine(text, span.Start+at), `an escape here is not one of TOML's; for a backslash write \\, or use single quotes`)
	}
	return failf(restOfLine(text, span.Start), "this is not TOML; a line reads `key = \"value\"` or `[table]`, with one comma between the items of a list")
}
