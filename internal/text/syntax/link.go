package syntax

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// linker goes through a document's pieces in order. It gives aliases their targets, expands
// merge keys, finds duplicate keys and holds the limits, all without copying a node.
type linker struct {
	anchors     map[string]*Node
	diagnostics []diag.Diagnostic
	total       extent
	stopped     bool // at a limit
	current     *links
}

// links is what a piece takes from the pieces before it, and gives to those after it.
type links struct {
	uses    []use
	defines []*Node
}

// use is an alias's target in another piece.
type use struct {
	target   *Node
	revision int
}

const maxAnchorsToSuggest = 100

func newLinker() *linker { return &linker{anchors: map[string]*Node{}} }

func (l *linker) document(root *Node) *Document {
	if l.stopped {
		last := l.diagnostics[len(l.diagnostics)-1]
		return &Document{Root: root.piece.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{last}}
	}
	return &Document{Root: root, Diagnostics: l.diagnostics}
}

func (l *linker) report(d diag.Diagnostic) {
	if !l.stopped {
		l.diagnostics = append(l.diagnostics, d)
		l.stopped = d.Code == diag.TooLarge
	}
}

// linkWhole links a piece that is all of a document.
func (l *linker) linkWhole(p *piece) *Document {
	l.reportErrors(p)
	l.current = &links{}
	l.walk(p.root)
	return l.document(p.root)
}

// linkEntries links a piece whose pairs join a mapping of many pieces, unless nothing that it uses has changed.
func (l *linker) linkEntries(p *piece) {
	l.reportErrors(p)
	if p.links != nil && !slices.ContainsFunc(p.links.uses, l.isStale) {
		for _, node := range p.links.defines {
			l.anchors[node.anchor] = node
		}
	} else {
		l.relink(p)
	}
	for _, pair := range p.root.Pairs {
		l.total.nodes += pair.Value.extent.nodes
		l.within(l.total, pair.Key)
	}
}

func (l *linker) relink(p *piece) {
	before := len(l.diagnostics)
	l.current, p.links = &links{}, nil
	p.revision++
	for _, pair := range p.root.Pairs {
		l.walk(pair.Key)
		l.walk(pair.Value)
	}
	// A piece with an error is linked each time, which reports the error at its new place.
	if len(l.diagnostics) == before && !l.stopped {
		p.links = l.current
	}
}

func (l *linker) isStale(u use) bool {
	return l.anchors[u.target.anchor] != u.target || u.target.Revision() != u.revision
}

func (l *linker) reportErrors(p *piece) {
	for _, fault := range p.faults {
		l.report(fault.Shift(p.start))
	}
	if p.failure != nil {
		l.report(p.failure.Shift(p.start))
		l.forgive(p)
	}
}

// forgive defines the anchors of a piece that could not be read, so that their aliases draw no error.
func (l *linker) forgive(p *piece) {
	for _, name := range anchorNames(p.text) {
		l.anchors[name] = &Node{Kind: Broken, anchor: name, piece: p, extent: extent{nodes: 1}}
	}
}

func (l *linker) within(size extent, at *Node) bool {
	if why, past := size.excess(at.Span()); past {
		l.report(why)
	}
	return !l.stopped
}

func (l *linker) walk(n *Node) {
	if l.stopped {
		return
	}
	n.extent = extent{} // until it is done, which shows an alias that it is inside its anchor
	if n.anchor != "" {
		l.anchors[n.anchor] = n
		l.current.defines = append(l.current.defines, n)
	}
	switch n.Kind {
	case Alias:
		n.target = l.targetOf(n)
		n.extent = n.target.extent
	case List:
		l.walkList(n)
	case Map:
		l.walkMap(n)
	case Broken, Null, Bool, Number, String, Date:
		n.extent = extent{nodes: 1, text: int32(len(n.Text))}
	}
}

func (l *linker) walkList(n *Node) {
	size := extent{nodes: 1, depth: 1}
	for _, item := range n.Items {
		l.walk(item)
		if size.add(item.extent); !l.within(size, item) {
			return
		}
	}
	n.extent = size
}

func (l *linker) walkMap(n *Node) {
	n.Uncertain = false // an earlier link may have met a broken anchor
	var soFar extent
	for _, pair := range n.Pairs {
		l.walk(pair.Key)
		l.walk(pair.Value)
		if soFar.nodes += pair.Value.extent.nodes; !l.within(soFar, pair.Key) {
			return
		}
	}
	l.finishMap(n)
}

func (l *linker) targetOf(alias *Node) *Node {
	target := l.anchors[alias.Text]
	switch {
	case target == nil:
		l.report(l.unknownAlias(alias))
	case target.extent.nodes == 0:
		l.report(diag.Errorf(diag.Syntax, alias.Span(),
			"the alias %s stands inside its own anchor, so it would never end", diag.Quote(alias.Written())))
	default:
		if target.piece != alias.piece {
			l.current.uses = append(l.current.uses, use{target: target, revision: target.Revision()})
		}
		return target
	}
	return &Node{Kind: Broken, piece: alias.piece, span: alias.span, extent: extent{nodes: 1}}
}

func (l *linker) unknownAlias(alias *Node) diag.Diagnostic {
	unknown := diag.Errorf(diag.Syntax, alias.Span(), "the alias %s has no anchor above it", diag.Quote(alias.Written()))
	var near []string
	if len(l.anchors) <= maxAnchorsToSuggest {
		near = spell.Nearest(alias.Text, slices.Sorted(maps.Keys(l.anchors)))
	}
	if len(near) == 0 {
		unknown.Message += "; if this is text, put it in quotes"
		return unknown
	}
	unknown.Message += "; did you mean " + diag.Quote("*"+near[0]) + "?"
	return unknown.WithFix("change to "+diag.Quote("*"+near[0]), diag.Edit{Span: alias.Span(), Text: "*" + near[0]})
}
