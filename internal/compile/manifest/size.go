package manifest

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// The most files in one chain of includes.
const maxIncludeDepth = 64

// measured is a value whose size is known.
type measured struct {
	node *syntax.Node
	size syntax.Size
}

// sizeWithUses is the size of a value with each of its uses replaced by the rule that it stands for.
func sizeWithUses(value *syntax.Node, uses []Use, known ...measured) syntax.Size {
	if len(uses) == 0 {
		return value.Resolve().Size()
	}
	replaced := make(map[*syntax.Node]syntax.Size, len(uses)+len(known))
	for _, use := range uses {
		if use.Target != nil {
			replaced[use.holder] = use.Target.size
		}
	}
	for _, each := range known {
		replaced[each.node] = each.size
	}
	return value.SizeWith(replaced)
}

func (m *Manifest) isTooLarge() bool {
	return slices.ContainsFunc(m.Files(), func(file *Manifest) bool {
		return diag.Has(file.Report.Diagnostics, diag.TooLarge)
	})
}

// checkFiles reports whether the files are still within the limits after one more include. bytes is their sum.
func (c compiler) checkFiles(m *Manifest, include Include, bytes int) bool {
	m.includeDepth = max(m.includeDepth, include.File.includeDepth+1)
	switch {
	case bytes > source.MaxSize:
		c.Report(diag.Errorf(diag.TooLarge, include.Node.TextSpan(), "this file and those that it includes are larger than %d MiB together", source.MaxSize>>20))
	case m.includeDepth > maxIncludeDepth:
		c.Report(diag.Errorf(diag.TooLarge, include.Node.TextSpan(), "this starts a chain of more than %d files that include each other", maxIncludeDepth))
	default:
		return true
	}
	return false
}

// checkSize holds a file, with all that its uses and includes stand for, to the limits of one document.
// All later work is then bounded as it is for aliases.
func (c compiler) checkSize(m *Manifest, tools cache[*Tool]) {
	if diag.Has(c.Diagnostics, diag.TooLarge) && len(m.Uses) > 0 {
		m.dropRules()
		return
	}
	var known []measured // which spares a walk through the tools and named rules
	if len(m.Uses) > 0 {
		known = tools.appendSizes(c.scope.kept.appendSizes(nil))
	}
	m.size = sizeWithUses(m.Root, m.Uses, known...)
	if excess := m.size.Excess(); excess != "" && len(m.Uses) > 0 {
		largest := slices.MaxFunc(m.Uses, func(a, b Use) int { return cmp.Compare(a.size(), b.size()) })
		c.refuseSize(m, diag.Errorf(diag.TooLarge, largest.Node.TextSpan(), "the document has %s, counting each `use` as the rule that it stands for", excess))
		return
	}
	for _, include := range m.Includes {
		if include.File == nil || include.File.isTooLarge() {
			continue
		}
		m.size = m.size.Plus(include.File.size)
		if excess := m.size.Excess(); excess != "" {
			c.refuseSize(m, diag.Errorf(diag.TooLarge, include.Node.TextSpan(), "the document has %s, counting each path in `include` as the file that it stands for", excess))
			return
		}
	}
}

func (u Use) size() int {
	if u.Target == nil {
		return 0
	}
	return u.Target.size.Nodes
}

func (c compiler) refuseSize(m *Manifest, why diag.Diagnostic) {
	c.Report(why)
	m.dropRules()
}

// dropRules is for a file that is too large, so that an editor never walks them.
func (m *Manifest) dropRules() {
	m.Tools, m.includedTools, m.Rules, m.named, m.Uses, m.Resources, m.Prompts = nil, 0, nil, nil, nil, nil, nil
	m.Uncertain, m.mayHideRules = true, true
	m.indexTools()
}
