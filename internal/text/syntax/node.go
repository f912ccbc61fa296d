// Package syntax parses YAML, JSON and TOML into one kind of tree. Every node knows its position in the file,
// and every part of a string's value can be mapped back to the characters that spell it.
//
// YAML goes through these steps:
//
//  1. The splitter cuts the file into chunks, about one for each tool, which are parsed and cached separately.
//  2. The quickReader reads each chunk that has no mistake and no rare form.
//  3. For any other, goccy/go-yaml lexes a simplified copy, and parses the tokens after the normalizer has prepared them.
//     The treeBuilder converts goccy's tree to Nodes.
//  4. The resolver resolves aliases and merge keys across all chunks.
//
// After a syntax error, an editor can ask the recoveryParser to guess the rest of the tree.
package syntax

import "github.com/cloakpipe-tools/cloakpipe/internal/text/source"

// Kind is what a node holds.
type Kind uint8

// The kinds of node.
const (
	// Broken stands for something that could not be read. Its error has been reported.
	Broken Kind = iota
	Null
	Bool
	Number
	String
	List
	Map
	Alias
	// Date is any of TOML's dates and times.
	Date
)

// String names the kind as a message does.
func (k Kind) String() string {
	return [...]string{"unreadable text", "null", "a boolean", "a number", "a string", "a list", "a mapping", "an alias", "a date"}[k]
}

// Style is how a node is written.
type Style uint8

// The styles. A List or a Map is Block or Flow.
const (
	Plain Style = iota
	SingleQuoted
	DoubleQuoted
	Block
	Flow
)

// Node is one value as it is written. A file may have a million, so its fields are chosen and ordered to fit in 112 bytes.
type Node struct {
	Kind  Kind
	Style Style
	// Uncertain marks a Map in which some entries could not be parsed.
	Uncertain bool
	inFlow    bool
	// The resolver sets expandedSize.
	expandedSize expandedSize
	// Text is a scalar's value before it is typed, or an alias's name.
	Text  string
	Items []*Node
	// Pairs are a Map's entries as written. Most callers want Entries.
	Pairs []Pair

	chunk *chunk
	span  source.Span // within chunk
	extra *extras
}

// extras are the fields that few nodes need.
type extras struct {
	anchor      string
	anchorStart int32 // within chunk
	// unclosed marks a string or collection with no closing quote or bracket, whose end was guessed.
	unclosed bool
	// isExpanded marks a Map whose entries are not its Pairs.
	isExpanded bool
	segments   []segment // nil where Text stands in the source as it is

	// The resolver sets the remaining fields.
	target  *Node
	entries []Pair
}

var noExtras extras

// extras is for reading only.
func (n *Node) extras() *extras {
	if n.extra == nil {
		return &noExtras
	}
	return n.extra
}

// ownExtras is for writing.
func (n *Node) ownExtras() *extras {
	if n.extra == nil {
		n.extra = new(extras)
	}
	return n.extra
}

func (n *Node) anchor() string { return n.extras().anchor }

// setAnchor takes the place of the name in n's chunk.
func (n *Node) setAnchor(name source.Span) {
	extra := n.ownExtras()
	extra.anchor, extra.anchorStart = name.In(n.chunk.text), int32(name.Start)
}

// Pair is one entry of a Map.
type Pair struct {
	Key, Value *Node
	// Duplicate marks a key that an earlier entry has too. Its error has been reported.
	Duplicate bool
}

// Span is the node's place in the file, with its quotes or brackets but not its anchor or tag.
func (n *Node) Span() source.Span { return n.span.Shift(n.chunk.start) }

// File is the file that Span is in. It is nil for a tree from ParseJSON, which has only text.
func (n *Node) File() *source.File { return n.chunk.file }

// Written is the node's source text.
func (n *Node) Written() string { return n.span.In(n.chunk.text) }

// IsEmpty reports whether nothing is written, as after a bare key.
func (n *Node) IsEmpty() bool { return n.span.Len() == 0 }

// IsJSON reports whether n is in a JSON file, where text that a fix adds must be JSON.
func (n *Node) IsJSON() bool { return n.chunk.json }

// IsScalar reports whether n is a Null, a Bool, a Number or a String.
func (n *Node) IsScalar() bool { return n.Kind >= Null && n.Kind <= String }

// Resolve is the node that an alias stands for, and any other node itself.
func (n *Node) Resolve() *Node {
	if n.Kind == Alias {
		return n.extras().target
	}
	return n
}

// Entries are a Map's pairs with merge keys expanded: the merged pairs, then the written ones.
// Every key is a scalar; a value may still be an alias.
func (n *Node) Entries() []Pair {
	if n.extras().isExpanded {
		return n.extra.entries
	}
	return n.Pairs
}

// Revision changes whenever the meaning of n does. If a later parse returns the same node with the same revision,
// its text and the targets of its aliases are unchanged, although it may have moved in the file.
func (n *Node) Revision() int { return n.chunk.revision }

// brokenAt returns a placeholder for a value that could not be parsed.
func (c *chunk) brokenAt(span source.Span) *Node {
	return &Node{Kind: Broken, chunk: c, span: span}
}
