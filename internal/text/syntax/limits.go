package syntax

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The limits of a document, all after alias expansion.
const (
	maxDepth = 64
	maxNodes = 1_000_000
	// A long string behind many aliases is few nodes, but its digest would take hours.
	maxText = 64 << 20
)

const (
	// maxSectionEntries holds for a top-level mapping such as `tools`. Each of its entries takes some kilobytes once it is compiled.
	maxSectionEntries = 100_000
	// maxIrregularNodes holds for a chunk that the quickReader gives up on. goccy takes a kilobyte for each node.
	maxIrregularNodes = 200_000
)

// expandedSize is the size of a node after alias expansion.
type expandedSize struct {
	nodes, text, depth int32
}

// add includes a child. The sums cannot overflow, because the resolver stops as soon as one exceeds a limit.
func (e *expandedSize) add(child expandedSize) {
	e.nodes += child.nodes
	e.text += child.text
	e.depth = max(e.depth, child.depth+1)
}

func (e *expandedSize) limitError(span source.Span) (diag.Diagnostic, bool) {
	switch {
	case e.nodes > maxNodes:
		return tooManyNodes(span), true
	case e.text > maxText:
		return diag.Errorf(diag.TooLarge, span, "the document holds more than %d MiB of text once its aliases are expanded", maxText>>20), true
	case e.depth > maxDepth:
		return tooDeep(span), true
	}
	return diag.Diagnostic{}, false
}

func tooDeep(span source.Span) diag.Diagnostic {
	return diag.Errorf(diag.TooLarge, span, "lists and mappings are nested more than %d levels deep", maxDepth)
}

// overfullSection gives the error for the first top-level mapping that has too many entries.
func overfullSection(root *Node) (diag.Diagnostic, bool) {
	for _, section := range root.Entries() {
		if entries := section.Value.Resolve().Entries(); len(entries) > maxSectionEntries {
			return tooManyEntries(entries[maxSectionEntries].Key), true
		}
	}
	return diag.Diagnostic{}, false
}

func tooManyEntries(key *Node) diag.Diagnostic {
	return diag.Errorf(diag.TooLarge, key.Span(), "a top-level mapping, such as `tools`, can have at most 100,000 entries")
}

func tooLargeToBeIrregular(span source.Span) diag.Diagnostic {
	return diag.Errorf(diag.TooLarge, span, "near here is a mistake or a rare form of YAML, such as a tag, a tab or text over several lines; "+
		"an entry with more than 200,000 keys and values must have none")
}

func tooManyNodes(span source.Span) diag.Diagnostic {
	return diag.Errorf(diag.TooLarge, span, "the document has more than 1,000,000 keys and values, counting each alias as what it stands for")
}
