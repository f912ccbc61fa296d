package syntax

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// resolver visits a document's chunks in order. It resolves aliases, expands merge keys,
// finds duplicate keys and enforces the size limits, all without copying a node.
type resolver struct {
	file        *source.File
	anchors     map[string]*Node
	diagnostics []diag.Diagnostic
	total       expandedSize
	stopped     bool // a limit has been exceeded
	current     *dependencies
	// unknown has each alias with no anchor above it, by the index of its error.
	unknown map[int]*Node
}

// dependencies are the anchors that a chunk uses from earlier chunks, and those that it defines for later ones.
type dependencies struct {
	uses    []use
	defines []*Node
}

// use is an alias's target in another chunk.
type use struct {
	target   *Node
	revision int
}

func newResolver(file *source.File) *resolver {
	return &resolver{file: file, anchors: map[string]*Node{}, unknown: map[int]*Node{}}
}

func (r *resolver) document(root *Node) *Document {
	if r.stopped {
		last := r.diagnostics[len(r.diagnostics)-1]
		return &Document{Root: root.chunk.brokenAt(source.At(0)), Diagnostics: []diag.Diagnostic{last}}
	}
	for i, alias := range r.unknown {
		if r.anchors[alias.Text] != nil {
			r.diagnostics[i] = r.aliasAboveAnchor(alias, r.diagnostics[i].Span)
		}
	}
	return &Document{Root: root, Diagnostics: r.diagnostics}
}

func (r *resolver) report(d diag.Diagnostic) {
	if !r.stopped {
		r.diagnostics = append(r.diagnostics, d)
		r.stopped = d.Code == diag.TooLarge
	}
}

// resolveWhole resolves a chunk that is a whole document.
func (r *resolver) resolveWhole(c *chunk) *Document {
	c.file = r.file
	r.reportErrors(c)
	r.current = &dependencies{}
	r.walk(c.root)
	return r.document(c.root)
}

// resolveEntries resolves a chunk that holds some of a mapping's entries.
// It reuses the previous result if none of the anchors that the chunk uses has changed.
func (r *resolver) resolveEntries(c *chunk) {
	c.file = r.file
	r.reportErrors(c)
	if c.isResolved && !slices.ContainsFunc(c.dependencies.uses, r.isStale) {
		for _, node := range c.dependencies.defines {
			r.anchors[node.anchor()] = node
		}
	} else {
		r.resolveAgain(c)
	}
	if r.total.nodes+c.valueNodes <= maxNodes {
		r.total.nodes += c.valueNodes
		return
	}
	for _, pair := range c.root.Pairs {
		r.total.nodes += pair.Value.expandedSize.nodes
		r.withinLimits(r.total, pair.Key)
	}
}

func (r *resolver) resolveAgain(c *chunk) {
	before := len(r.diagnostics)
	c.dependencies, c.valueNodes = dependencies{}, 0
	r.current = &c.dependencies
	c.revision++
	for _, pair := range c.root.Pairs {
		r.walk(pair.Key)
		r.walk(pair.Value)
		c.valueNodes = min(c.valueNodes+pair.Value.expandedSize.nodes, maxNodes+1)
	}
	if pairs := c.root.Pairs; len(pairs) == 1 && !isIndirect(pairs[0]) && !c.root.Uncertain {
		c.sole, c.soleSize = pairs[0], expandedSize{}
		c.soleSize.add(c.sole.Key.expandedSize)
		c.soleSize.add(c.sole.Value.expandedSize)
	}
	// A chunk with an error is resolved every time, so that the error is reported at its current position.
	c.isResolved = len(r.diagnostics) == before && !r.stopped
}

func (r *resolver) isStale(u use) bool {
	return r.anchors[u.target.anchor()] != u.target || u.target.Revision() != u.revision
}

func (r *resolver) reportErrors(c *chunk) {
	for _, problem := range c.errors {
		r.report(problem.Shift(c.start))
	}
	if c.failure != nil {
		r.report(c.failure.Shift(c.start))
		r.defineBrokenAnchors(c)
	}
}

// defineBrokenAnchors defines the anchors of a chunk that could not be parsed, so that their aliases cause no further errors.
func (r *resolver) defineBrokenAnchors(c *chunk) {
	for _, name := range anchorNames(c.text) {
		r.anchors[name] = &Node{Kind: Broken, extra: &extras{anchor: name}, chunk: c, expandedSize: expandedSize{nodes: 1}}
	}
}

func (r *resolver) withinLimits(size expandedSize, at *Node) bool {
	if why, past := size.limitError(at.Span()); past {
		r.report(why)
	}
	return !r.stopped
}

func (r *resolver) walk(n *Node) {
	if r.stopped {
		return
	}
	n.expandedSize = expandedSize{} // stays zero while n is visited, which reveals an alias inside its own anchor
	if n.anchor() != "" {
		r.anchors[n.anchor()] = n
		r.current.defines = append(r.current.defines, n)
	}
	switch n.Kind {
	case Alias:
		n.ownExtras().target = r.targetOf(n)
		n.expandedSize = n.Resolve().expandedSize
	case List:
		r.walkList(n)
	case Map:
		r.walkMap(n)
	case Broken, Null, Bool, Number, String, Date:
		n.expandedSize = expandedSize{nodes: 1, text: int32(len(n.Text))}
	}
}

func (r *resolver) walkList(n *Node) {
	size := expandedSize{nodes: 1, depth: 1}
	for _, item := range n.Items {
		r.walk(item)
		size.add(item.expandedSize)
		if !r.withinLimits(size, item) {
			return
		}
	}
	n.expandedSize = size
}

func (r *resolver) walkMap(n *Node) {
	n.Uncertain = false // an earlier pass may have set it because of a broken anchor
	var soFar expandedSize
	for _, pair := range n.Pairs {
		r.walk(pair.Key)
		r.walk(pair.Value)
		soFar.nodes += pair.Value.expandedSize.nodes
		if !r.withinLimits(soFar, pair.Key) {
			return
		}
	}
	r.finishMap(n)
}

func (r *resolver) targetOf(alias *Node) *Node {
	target := r.anchors[alias.Text]
	switch {
	case target == nil:
		r.unknown[len(r.diagnostics)] = alias
		r.report(r.unknownAlias(alias))
	case target.expandedSize.nodes == 0:
		r.report(diag.Errorf(diag.Syntax, alias.Span(),
			"the alias %s stands inside its own anchor, so it would never end", diag.Quote(alias.Written())))
	default:
		if target.chunk != alias.chunk {
			r.current.uses = append(r.current.uses, use{target: target, revision: target.Revision()})
		}
		return target
	}
	return &Node{Kind: Broken, chunk: alias.chunk, span: alias.span, expandedSize: expandedSize{nodes: 1}}
}
