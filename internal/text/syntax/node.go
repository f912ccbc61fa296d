// Package syntax reads YAML, JSON and TOML into one kind of tree, in which every node knows its
// place and every string can map a part of its value back to the source.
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

// Node is one value as it is written.
type Node struct {
	Kind  Kind
	Style Style
	// Uncertain marks a Map of which some entries could not be read.
	Uncertain bool
	inFlow    bool
	// unclosed: a recovered tree has guessed where its quote or bracket ends.
	unclosed    bool
	anchorStart int32 // within piece
	// Text is a scalar's value before it is typed, or an alias's name.
	Text  string
	Items []*Node
	// Pairs are a Map's entries as written. Most callers want Entries.
	Pairs []Pair

	anchor string
	piece  *piece
	span   source.Span // within piece
	runs   []run       // nil where Text stands in the source as it is

	// The linker sets the rest.
	target  *Node
	entries []Pair
	extent  extent
}

// Pair is one entry of a Map.
type Pair struct {
	Key, Value *Node
	// Duplicate marks a key that an earlier entry has too. Its error has been reported.
	Duplicate bool
}

// Span is the node's place in the file, with its quotes or brackets but not its anchor or tag.
func (n *Node) Span() source.Span { return n.span.Shift(n.piece.start) }

// Written is the node's source text.
func (n *Node) Written() string { return n.span.In(n.piece.text) }

// IsEmpty reports whether nothing is written, as after a bare key.
func (n *Node) IsEmpty() bool { return n.span.Len() == 0 }

// IsJSON reports whether n is in a JSON file, where text that a fix adds must be JSON.
func (n *Node) IsJSON() bool { return n.piece.json }

// IsScalar reports whether n is a Null, a Bool, a Number or a String.
func (n *Node) IsScalar() bool { return n.Kind >= Null && n.Kind <= String }

// Resolve is the node that an alias stands for, and any other node itself.
func (n *Node) Resolve() *Node {
	if n.Kind == Alias {
		return n.target
	}
	return n
}

// Entries are a Map's pairs with merge keys expanded: the merged pairs, then the written ones.
// Every key is a scalar; a value may still be an alias.
func (n *Node) Entries() []Pair { return n.entries }

// Revision changes whenever what n means does: a node that a later parse gives again, with the same
// revision, has the same text and its aliases the same targets. It may have moved in the file.
func (n *Node) Revision() int { return n.piece.revision }

// brokenAt stands in for what should have been at span.
func (p *piece) brokenAt(span source.Span) *Node {
	return &Node{Kind: Broken, piece: p, span: span}
}
