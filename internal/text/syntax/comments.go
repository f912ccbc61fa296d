package syntax

import (
	"sort"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Comments lists the document's comments in order, each from its `#` to the end of its line, without trailing white space.
//
// YAML comments are found on request, in the text between the tree's scalars, so parsing spends nothing on them.
// If the document HasGaps, comments in the text that could not be parsed may be missed or misjudged.
func (d *Document) Comments() []source.Span {
	switch {
	case d.Root.IsTOML():
		return d.Root.chunk.comments
	case d.Root.Kind == Broken:
		return nil
	}
	finder := commentFinder{text: d.text}
	finder.visit(d.Root)
	finder.skip(source.At(len(d.text)))
	return finder.comments
}

type commentFinder struct {
	text     string
	at       int // the end of what has been searched or skipped
	comments []source.Span
}

func (f *commentFinder) visit(n *Node) {
	span := n.Span()
	switch {
	case n.Kind == List || n.Kind == Map:
		for _, item := range n.Items {
			f.visit(item)
		}
		for _, pair := range n.Pairs {
			f.visit(pair.Key)
			f.visit(pair.Value)
		}
	case n.Style == Block:
		// The header line of a block scalar may end in a comment.
		f.skip(source.Span{Start: nextLine(f.text, span.Start), End: span.End})
	default:
		f.skip(span)
	}
}

// skip collects the comments before a scalar, and moves past it.
func (f *commentFinder) skip(scalar source.Span) {
	for f.at < min(scalar.Start, len(f.text)) {
		if f.text[f.at] == '#' && (f.at == 0 || isSpace(f.text[f.at-1])) {
			comment := restOfLine(f.text, f.at)
			f.comments = append(f.comments, comment)
			f.at = comment.End
		} else {
			f.at++
		}
	}
	f.at = max(f.at, scalar.End)
}

// Placement is where a comment stands in relation to its entry.
type Placement uint8

// The placements.
const (
	// Above is on a line of its own before the entry, however it is indented.
	Above Placement = iota
	// EndOfLine is after other text of the entry on the same line.
	EndOfLine
	// Inside is on a line of its own with no entry to stand above: between a key and its scalar or bracket,
	// before a closing bracket, or at the end of the file.
	Inside
)

// Comment is a YAML comment and the entry that it belongs to.
type Comment struct {
	Span      source.Span
	Placement Placement
	// Entry has no Key if it is an item of a list. It is the zero Pair if the comment belongs to the document as a whole.
	Entry Pair
}

// AttachedComments lists the Comments of a YAML document, each with its entry. A comment above `- a: 1` belongs to
// the outermost entry that starts there, the item. One after it belongs to the innermost entry that ends there, `a`.
// One after a flow collection belongs to the entry that holds the collection.
func (d *Document) AttachedComments() []Comment {
	if d.Root.IsTOML() {
		return nil
	}
	var comments []Comment
	for _, span := range d.Comments() {
		comment := Comment{Span: span, Placement: EndOfLine}
		if skipSpace(d.text, lineAt(d.text, span.Start).Start) == span.Start {
			comment.Placement = Inside
		}
		comments = append(comments, comment)
	}
	d.attach(comments, Pair{}, d.Root)
	return comments
}

// attach gives comments to owner, and then passes on to the entries of its value those that belong to one of them.
func (d *Document) attach(comments []Comment, owner Pair, value *Node) {
	for i := range comments {
		comments[i].Entry = owner
	}
	if value.Style == Flow {
		comments = comments[countBefore(comments, value.Span().Start):countBefore(comments, value.Span().End)]
	}
	end := value.Span().Start
	for i := 0; i < value.entryCount() && len(comments) > 0; i++ {
		entry := value.entryAt(i)
		start := entry.Span().Start
		if value.Kind == List && value.Style == Block {
			start = skipComments(d.text, end) // the item's dash
		}
		end = entry.Span().End

		first := countBefore(comments, start)
		for j := range comments[:first] {
			if comments[j].Placement == Inside {
				comments[j].Placement, comments[j].Entry = Above, entry
			}
		}
		comments = comments[first:]

		own := countBefore(comments, end)
		if own < len(comments) && !strings.Contains(d.text[end:comments[own].Span.Start], "\n") && !value.entryStartsBefore(i+1, comments[own].Span.Start) {
			own++
		}
		d.attach(comments[:own], entry, entry.Value)
		comments = comments[own:]
	}
}

func (n *Node) entryStartsBefore(index, offset int) bool {
	return index < n.entryCount() && n.entryAt(index).Span().Start < offset
}

func countBefore(comments []Comment, offset int) int {
	return sort.Search(len(comments), func(i int) bool { return comments[i].Span.Start >= offset })
}
