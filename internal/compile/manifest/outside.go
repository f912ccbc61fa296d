package manifest

import (
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// CompileRules compiles rules that stand in a file of another format, as a claim's do. `use` names a rule of m.
// If m is nil, it names an uncertain rule, without an error.
func CompileRules(decoder *shape.Decoder, field *shape.Field[shape.Map[RuleSpec]], m *Manifest) (rules []*rule.Rule, uses []Use) {
	if m == nil {
		m = &Manifest{mayHideRules: true}
	}
	all := &rule.Rule{}
	c := compiler{Decoder: decoder, scope: &scope{manifest: m, names: sync.OnceValue(m.RuleNames)}, uses: &uses}
	setMembers(all, field, c.rule)
	return all.Members, uses
}
