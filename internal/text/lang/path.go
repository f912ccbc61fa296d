// Package lang holds what is shared by the small languages inside a manifest's strings: conditions, templates,
// patterns and durations. Each has a package below this one, and so has Cedar.
//
// A parser's spans are byte ranges in the string's value; the compiler maps them to the file.
package lang

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Path is names joined by dots.
type Path struct {
	Names []string
	Span  source.Span
}

// PathAt splits the path that is written at span of text.
func PathAt(text string, span source.Span) Path {
	return Path{Names: strings.Split(span.In(text), "."), Span: span}
}

// Segment is the place of one of the names.
func (p Path) Segment(index int) source.Span {
	start := p.Span.Start
	for _, name := range p.Names[:index] {
		start += len(name) + len(".")
	}
	return source.Span{Start: start, End: start + len(p.Names[index])}
}

// IsNameRune reports whether a path's name may hold r.
func IsNameRune(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// IsName reports whether a path can spell name.
func IsName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !IsNameRune(r) })
}

// SyntaxError finds an empty name, or a character that no name may contain. why is "" if p is valid.
func (p Path) SyntaxError() (at source.Span, why string) {
	for i, name := range p.Names {
		if name == "" {
			return p.Span, "a path is names joined by single dots"
		}
		for offset, r := range name {
			if !IsNameRune(r) {
				start := p.Segment(i).Start + offset
				return source.Span{Start: start, End: start + len(string(r))}, "a name in a path has only the letters a to z, digits, `_` and `-`"
			}
		}
	}
	return source.Span{}, ""
}
