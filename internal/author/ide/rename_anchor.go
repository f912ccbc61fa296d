package ide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// YAML allows more in an anchor's name, but not every parser does.
var anchorName = lazy.Regexp(`^[\pL\pN_.-]+$`)

// anchoredIn lists the keys and values under n that have an anchor.
func anchoredIn(n *syntax.Node) (found []*syntax.Node) {
	for _, entry := range writtenEntries(n) {
		for _, inner := range []*syntax.Node{entry.Key, entry.Value} {
			if inner == nil {
				continue
			}
			if _, has := inner.Anchor(); has {
				found = append(found, inner)
			}
			found = append(found, anchoredIn(inner)...)
		}
	}
	return found
}

// anchorNames are the names after each `&` and `*` in a tree.
func anchorNames(root *syntax.Node) (names []source.Span) {
	for _, n := range anchoredIn(root) {
		name, _ := n.Anchor()
		names = append(names, name)
	}
	for _, alias := range root.Aliases() {
		names = append(names, aliasName(alias))
	}
	return names
}

func aliasName(alias *syntax.Node) source.Span {
	return source.Span{Start: alias.Span().Start + len("*"), End: alias.Span().End}
}

// anchorAt is the name at offset if that is an anchor, or an alias of one.
func (s *structured) anchorAt(offset int) *name {
	if line := s.file.Line(s.file.LineOf(offset)); !strings.ContainsAny(line.In(s.file.Text), "*&") {
		return nil
	}
	aliases, found := s.root.Aliases(), &name{anchorRoot: s.root}
	var anchored *syntax.Node
	for _, n := range anchoredIn(s.root) {
		if anchor, _ := n.Anchor(); anchor.Touches(offset) || anchor.Start-len("&") == offset {
			anchored, found.span = n, anchor
		}
	}
	for _, alias := range aliases {
		if alias.Span().Touches(offset) {
			anchored, found.span = alias.Resolve(), aliasName(alias)
		}
	}
	if anchored == nil {
		return nil
	}
	anchor, has := anchored.Anchor()
	if !has {
		return nil
	}
	found.places = []Location{{File: s.file, Span: anchor}}
	for _, alias := range aliases {
		if alias.Resolve() == anchored {
			found.places = append(found.places, Location{File: s.file, Span: aliasName(alias)})
		}
	}
	return found
}

func (n *name) isAnchor() bool { return n != nil && n.anchorRoot != nil }

// renameAnchor changes an anchor and its aliases, which are all in one file.
func renameAnchor(named *name, to string) ([]FileEdit, error) {
	file := named.places[0].File
	from, known := named.span.In(file.Text), anchorNames(named.anchorRoot)
	if to == from {
		return nil, nil
	}
	if !anchorName().MatchString(to) {
		return nil, fmt.Errorf("an anchor cannot be called %s, because its name may have only letters, digits, `_`, `-` and `.`", diag.Quote(to))
	}
	if taken := slices.IndexFunc(known, func(name source.Span) bool { return name.In(file.Text) == to }); taken >= 0 {
		return nil, fmt.Errorf("an anchor or an alias on line %d is already called %s", lineOf(file, known[taken].Start), diag.Quote(to))
	}
	if new(syntax.Parser).Parse(file).HasGaps() {
		written := regexp.MustCompile(`[&*](` + regexp.QuoteMeta(from) + `|` + regexp.QuoteMeta(to) + `)([\s,\]}]|$)`)
		for _, match := range written.FindAllStringSubmatchIndex(file.Text, -1) {
			if name := (source.Span{Start: match[2], End: match[3]}); !slices.Contains(known, name) {
				return nil, fmt.Errorf("a syntax error may hide a use of %s on line %d; fix the error first", diag.Quote(name.In(file.Text)), lineOf(file, name.Start))
			}
		}
	}
	edit := FileEdit{File: file}
	for _, place := range named.places {
		edit.Edits = append(edit.Edits, diag.Edit{Span: place.Span, Text: to})
	}
	return []FileEdit{edit}, nil
}
