package syntax

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

const maxAnchorsToSuggest = 100

// aliasAboveAnchor replaces the error for an unknown alias whose anchor has turned up later.
func (r *resolver) aliasAboveAnchor(alias *Node, at source.Span) diag.Diagnostic {
	d := diag.Errorf(diag.Syntax, at, "the alias %s stands above its anchor; write the value with %s here, and the alias below",
		diag.Quote("*"+alias.Text), diag.Quote("&"+alias.Text))
	if target := r.anchors[alias.Text]; target.Kind != Broken {
		anchor, _ := target.Anchor()
		d = d.WithRelated(anchor, "the anchor is here")
	}
	return d
}

func (r *resolver) unknownAlias(alias *Node) diag.Diagnostic {
	unknown := diag.Errorf(diag.Syntax, alias.Span(), "the alias %s has no anchor above it", diag.Quote(alias.Written()))
	var near []string
	if len(r.anchors) <= maxAnchorsToSuggest {
		near = spell.Nearest(alias.Text, slices.Sorted(maps.Keys(r.anchors)))
	}
	if len(near) == 0 {
		unknown.Message += "; if this is text, put it in quotes"
		return unknown
	}
	unknown.Message += "; did you mean " + diag.Quote("*"+near[0]) + "?"
	return unknown.WithFix("change to "+diag.Quote("*"+near[0]), diag.Edit{Span: alias.Span(), Text: "*" + near[0]})
}
