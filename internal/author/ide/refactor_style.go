package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// restyle switches a rule between flow and block style. Brackets cannot hold a block, so those around the rule go too.
func (r *refactorer) restyle(at site) []Refactoring {
	c := copier{refactorer: r}
	switch {
	case r.manifest.Root.Layout().Flow:
		return nil
	case at.node().Style == syntax.Block:
		return []Refactoring{r.offer(Rewrite, "write this rule on one line, in flow style", c.replace(at.entry(), at.node().Pairs, false))}
	}
	brackets := at[slices.IndexFunc(at, func(s step) bool { return s.Value.Style == syntax.Flow }):]
	for _, s := range brackets {
		c.unfolded = append(c.unfolded, s.Value)
	}
	return []Refactoring{r.offer(Rewrite, "write this rule in block style", c.replace(brackets[0], writtenEntries(brackets[0].Value), true))}
}
