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

// sizeWithUses is the size of a value with each of its uses replaced by the rule that it stands for.
func sizeWithUses(value *syntax.Node, uses []Use) syntax.Size {
	replaced := map[*syntax.Node]syntax.Size{}
	for _, use := range uses {
		if use.Target != nil {
			replaced[use.holder] = use.Target.size
		}
	}
	if len(replaced) == 0 {
		return value.Resolve().Size()
	}
	return value.SizeWith(replaced)
}

func (m *Manifest) isTooLarge() bool {
	return slices.ContainsFunc(m.Files(), func(file *Manifest) bool {
		return len(file.Report.Diagnostics) > 0 && file.Report.Diagnostics[0].Code == diag.TooLarge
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
func (c compiler) checkSize(m *Manifest) {
	m.size = sizeWithUses(m.Root, m.Uses)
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

// refuseSize also drops the rules, so that an editor never walks them.
func (c compiler) refuseSize(m *Manifest, why diag.Diagnostic) {
	c.Report(why)
	m.Tools, m.includedTools, m.Rules, m.named, m.Uses, m.Resources, m.Prompts = nil, 0, nil, nil, nil, nil, nil
	m.Uncertain, m.mayHideRules = true, true
}
