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
	// isHeader: path ends in the table that it opens.
	isHeader bool
}

// How a TOML table came to be, which decides what may be added to it.
type origin uint8

const (
	implied origin = iota // by a header of a table inside it
	byHeader
	byDottedKey
	sealed // an inline table, or a value
)

// tomlReader builds the tree and keeps places, and goes on after an error. go-toml judges each statement's syntax.
type tomlReader struct {
	*piece
	at         int
	recovering bool
	judge      unstable.Parser
	// section is the path of the latest header.
	section []Pair
	members map[*Node]map[string]int
	origins map[*Node]origin
	// cause is the first error in this statement for which we have better words than the judge's.
	cause            *failure
	depth, nodes     int
	lastClosingBrace int
}

// ParseTOML reads TOML 1.1. In a recovered tree, a statement with an error stays in the tree as far as it can be guessed.
func ParseTOML(file *source.File, recovering bool) *Document {
	p := &piece{text: file.Text, toml: true}
	if why, unreadable := diag.Unreadable(file, diag.Syntax); unreadable {
		return &Document{Root: p.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{why}}
	}
	r := &tomlReader{
		piece: p, recovering: recovering, members: map[*Node]map[string]int{}, origins: map[*Node]origin{}, lastClosingBrace: strings.LastIndexByte(p.text, '}'),
	}
	p.root = r.table(source.Span{End: len(p.text)}, byHeader)
	for r.skipBlank(); r.at < len(r.text) && r.failure == nil; r.skipBlank() {
		r.statement()
	}
	if r.seal(p.root, 1); r.failure != nil {
		return &Document{Root: p.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{r.failure.Diagnostic}}
	}
	return &Document{Root: p.root, Diagnostics: p.faults, Comments: p.comments}
}

// seal gives each table its entries, which with no merge keys are its pairs.
func (r *tomlReader) seal(n *Node, depth int) {
	if n.entries = n.Pairs; depth > maxDepth && (n.Kind == Map || n.Kind == List) {
		r.failure = &failure{Diagnostic: tooDeep(n.span)}
		return
	}
	for _, pair := range n.Pairs {
		r.seal(pair.Value, depth+1)
	}
	for _, item := range n.Items {
		r.seal(item, depth+1)
	}
}

func (r *tomlReader) node(kind Kind, style Style, span source.Span) *Node {
	if r.nodes++; r.nodes > maxNodes && r.failure == nil {
		r.failure = &failure{Diagnostic: tooManyNodes(span)}
	}
	return &Node{Kind: kind, Style: style, inFlow: r.depth > 0, piece: r.piece, span: span}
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
	for r.at = skipSpace(r.text, r.at); r.take("#"); r.at = skipSpace(r.text, r.at) {
		comment := restOfLine(r.text, r.at-1)
		if fault := controlCharacter(r.text, comment); fault != nil {
			r.faults = append(r.faults, fault.Diagnostic)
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

func (r *tomlReader) blame(cause *failure) {
	if r.cause == nil {
		r.cause = cause
	}
}

func (r *tomlReader) statement() {
	s, faults := statement{span: source.At(r.at), isHeader: r.take("[")}, len(r.faults)
	isList := s.isHeader && r.take("[")
	r.cause, s.keys = nil, r.keys()
	var value *Node
	switch {
	case s.isHeader && !r.take("]"), isList && !r.take("]"):
		r.blame(unclosedBracket(r.text, s.span.Start))
	case !s.isHeader:
		value = r.assignment(s.keys)
	}
	s.span.End = max(r.at, s.span.Start+1)
	if r.skipSpaces(); r.at < len(r.text) && !strings.ContainsAny(r.text[r.at:r.at+1], "#\r\n") {
		r.blame(failf(restOfLine(r.text, r.at), "text follows the end of the statement; each key needs a line of its own, and a comment starts with #"))
		r.at = nextLine(r.text, r.at)
	}
	if r.failure != nil {
		return
	}
	isSound := len(r.faults) == faults && r.isSound(s.span)
	if s.isHeader {
		r.openSection(&s, isList, isSound)
	} else {
		r.assign(&s, value, isSound)
	}
	r.statements = append(r.statements, s)
}

func (r *tomlReader) sectionTable() *Node {
	if len(r.section) == 0 {
		return r.root
	}
	return r.section[len(r.section)-1].Value
}

func (r *tomlReader) assign(s *statement, value *Node, isSound bool) {
	table := r.sectionTable()
	if value == nil && !r.recovering {
		table.Uncertain = true
		return
	}
	if value == nil {
		value = r.node(Null, Plain, source.At(s.keys[len(s.keys)-1].span.End))
	} else if !isSound && !r.recovering {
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
		r.faults = append(r.faults, diag.Errorf(diag.DuplicateKey, key.span, "the key %s is defined twice", diag.Quote(key.Text)).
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

func (r *tomlReader) openSection(s *statement, isList, isSound bool) {
	if !isSound && !r.recovering {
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
		if s.path, table = append(s.path, pair), pair.Value; table.Kind == List {
			if isLast {
				table.Items = append(table.Items, r.table(s.span, implied))
			}
			table = table.Items[len(table.Items)-1]
			s.path = append(s.path, Pair{Value: table})
		}
	}
	r.origins[table], r.section = byHeader, s.path
}

// isSound reports a statement's one error, if it has any.
func (r *tomlReader) isSound(span source.Span) bool {
	if r.cause == nil {
		text := []byte(span.In(r.text))
		r.judge.Reset(text)
		for more := true; more; {
			more = r.judge.NextExpression()
		}
		if r.judge.Error() == nil {
			return true
		}
		r.cause = explainTOML(r.text, span)
	}
	r.faults = append(r.faults, r.cause.Diagnostic)
	return false
}

func controlCharacter(text string, span source.Span) *failure {
	if at := strings.IndexFunc(span.In(text), func(r rune) bool { return r < ' ' && !isSpace(byte(r)) || r == 0x7f }); at >= 0 {
		return failf(oneByte(span.Start+at), "TOML cannot hold the control character %s; in double quotes, write it as an escape", diag.Quote(oneByte(span.Start+at).In(text)))
	}
	return nil
}

func explainTOML(text string, span source.Span) *failure {
	if fault := controlCharacter(text, span); fault != nil {
		return fault
	}
	if at := strings.IndexByte(span.In(text), '\\'); at >= 0 {
		return failf(restOfLine(text, span.Start+at), `an escape here is not one of TOML's; for a backslash write \\, or use single quotes`)
	}
	return failf(restOfLine(text, span.Start), "this is not TOML; a line reads `key = \"value\"` or `[table]`, with one comma between the items of a list")
}
