package manifest

import (
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// definition is the name of a tool or a rule.
type definition struct{ noun, name string }

// definitions yields what a file itself defines, with the key of each.
func (m *Manifest) definitions(yield func(definition, *syntax.Node) bool) {
	for _, named := range m.Rules {
		if !yield(definition{"rule", named.Name}, named.Rule.Key) {
			return
		}
	}
	for _, tool := range m.OwnTools() {
		if !yield(definition{"tool", tool.Name}, tool.Args.Key) {
			return
		}
	}
}

// checkDuplicates reports each name that two files define, in the nearest file that has them both.
func (c compiler) checkDuplicates(m *Manifest) {
	if len(m.Included) == 0 {
		return
	}
	type place struct {
		file *Manifest
		key  *syntax.Node
	}
	first := map[definition]place{}
	for _, file := range m.Files() {
		for defined, key := range file.definitions {
			earlier, isTaken := first[defined]
			switch {
			case !isTaken:
				first[defined] = place{file, key}
			case file == m:
				c.Report(diag.Errorf(diag.DuplicateKey, key.Span(), "the %s %s is already defined in %s, and nothing overrides an included file",
					defined.noun, diag.Quote(defined.name), baseName(earlier.key)).WithRelatedIn(earlier.key.File(), earlier.key.Span(), "the first is here"))
			default:
				c.reportClash(defined, earlier.key, key, m.includesOf(earlier.file), m.includesOf(file))
			}
		}
	}
}

// reportClash is for a name that two included files define. Neither is wrong by itself, so the error is on the path that brings them together.
func (c compiler) reportClash(defined definition, first, second *syntax.Node, toFirst, toSecond []*syntax.Node) {
	if slices.ContainsFunc(toSecond, func(path *syntax.Node) bool { return slices.Contains(toFirst, path) }) {
		return // one included file has them both, and has the error
	}
	c.ReportOnce(second, diag.Errorf(diag.DuplicateKey, toSecond[0].TextSpan(), "the %s %s is defined in both %s and %s, and nothing overrides an included file",
		defined.noun, diag.Quote(defined.name), baseName(first), baseName(second)).
		WithRelatedIn(first.File(), first.Span(), "the first is here").WithRelatedIn(second.File(), second.Span(), "the second is here"))
}

// includesOf are the paths in m's `include` that lead to a file, directly or not.
func (m *Manifest) includesOf(file *Manifest) (paths []*syntax.Node) {
	for _, include := range m.Includes {
		if include.File == file || include.File != nil && slices.Contains(include.File.Included, file) {
			paths = append(paths, include.Node)
		}
	}
	return paths
}

// IncludeOf is the first path in m's `include` that leads to one of Included.
func (m *Manifest) IncludeOf(file *Manifest) *syntax.Node { return m.includesOf(file)[0] }

func baseName(in *syntax.Node) string { return diag.Printable(filepath.Base(in.File().Path)) }
