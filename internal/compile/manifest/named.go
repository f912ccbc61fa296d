package manifest

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// NamedRule is an entry of `rules`.
type NamedRule struct {
	Name string
	// Rule's Key is the name as it is written, and Key.File() the file that defines it.
	Rule *rule.Rule
	// IsUse means that it only stands for another named rule.
	IsUse bool
	// size counts each `use` in it as what it stands for.
	size syntax.Size
}

// Use is one `use` key.
type Use struct {
	// Node is the string that gives the name.
	Node *syntax.Node
	// Target is nil if there is no such rule, or if the use closes a cycle.
	Target *NamedRule
	// holder is the mapping that has the key.
	holder *syntax.Node
}

// NamedRule is the rule that `use` means by a name in this file, or nil.
func (m *Manifest) NamedRule(name string) *NamedRule { return m.named[name] }

// RuleNames are the names that `use` can take in this file, sorted.
func (m *Manifest) RuleNames() []string { return slices.Sorted(maps.Keys(m.named)) }

// scope finds named rules, and compiles each of the file's own when it is first asked for. Once all are compiled, lookup is safe for concurrent use.
type scope struct {
	decoder  *shape.Decoder
	manifest *Manifest
	kept     *cache[*NamedRule]
	// entries are the file's own rules. waiting has the index of each that is not yet compiled, or is being compiled.
	entries []syntax.Pair
	waiting map[string]int
	// chain has the names of those being compiled, outermost first, and inChain the place of each in it.
	chain   []string
	inChain map[string]int
	// names are those that are searched for a near miss.
	names func() []string
	// users has, for each name, the file's own rules that use it.
	users func() map[string][]string
}

func newScope(decoder *shape.Decoder, m *Manifest, kept *cache[*NamedRule]) *scope {
	return &scope{decoder: decoder, manifest: m, kept: kept, waiting: map[string]int{}, inChain: map[string]int{}}
}

// lookup gives nil for an unknown rule, and for one that is being compiled.
func (s *scope) lookup(name string) *NamedRule {
	index, isWaiting := s.waiting[name]
	if !isWaiting {
		return s.manifest.named[name]
	}
	if _, isInChain := s.inChain[name]; isInChain {
		return nil
	}
	s.inChain[name] = len(s.chain)
	s.chain = append(s.chain, name)
	// The rule's errors are its own, and must not count against the rule that happens to use it first.
	reported := s.decoder.ReportCount
	named := s.compile(index)
	s.decoder.ReportCount = reported
	s.chain = s.chain[:len(s.chain)-1]
	delete(s.inChain, name)
	delete(s.waiting, name)
	s.manifest.named[name] = named
	return named
}

func (s *scope) compile(index int) *NamedRule {
	return (*s.kept)[index].update(compiler{Decoder: s.decoder, scope: s, uses: &s.manifest.Uses}, s.entries[index], compiler.namedRule)
}

func (c compiler) namedRules(m *Manifest, field *shape.Field[shape.Map[RuleSpec]]) {
	var entries []syntax.Pair
	if field.HasValue() {
		entries = field.Node.Entries()
	}
	c.scope.entries = entries
	c.scope.kept.align(entries)
	for i, entry := range entries {
		if !entry.Duplicate {
			c.scope.waiting[entry.Key.Text] = i
		}
	}
	c.scope.names = sync.OnceValue(func() []string {
		names := slices.AppendSeq(m.RuleNames(), maps.Keys(c.scope.waiting))
		slices.Sort(names)
		return slices.Compact(names)
	})
	c.scope.users = sync.OnceValue(func() map[string][]string { return usersByName(entries) })
	for i, entry := range entries {
		if entry.Duplicate {
			c.scope.compile(i) // for its errors
		} else {
			m.Rules = append(m.Rules, c.scope.lookup(entry.Key.Text))
		}
	}
}

func (c compiler) namedRule(entry syntax.Pair) *NamedRule {
	field := shape.Decode[RuleSpec](c.Decoder, entry)
	named := &NamedRule{Name: entry.Key.Text, Rule: c.rule(field), IsUse: field.Value.Use != nil}
	named.size = sizeWithUses(entry.Value, *c.uses)
	if excess := named.size.Excess(); excess != "" {
		c.Report(diag.Errorf(diag.TooLarge, entry.Key.Span(), "the rule %s has %s, counting each `use` as the rule that it stands for", diag.Quote(named.Name), excess))
		named.Rule, named.size = uncertainRule(entry.Key, entry.Value.Resolve()), syntax.Size{}
	}
	return named
}

func uncertainRule(key, written *syntax.Node) *rule.Rule {
	return &rule.Rule{Key: key, Written: written, Uncertain: true, UncertainType: true}
}

// KeysBesideUse are the only keys that may stand beside `use` or `any_of`.
var KeysBesideUse = []string{"required", "nullable", "hint"}

// use compiles a rule that stands for a named one. The two share the rules inside them, so a `use` costs the same however large its target is.
func (c compiler) use(field *shape.Field[RuleSpec]) *rule.Rule {
	spec, key := &field.Value, cmp.Or(field.Entry.Key, field.Entry.Value)
	r := uncertainRule(key, field.Node)
	if spec.Use.Certain() {
		target := c.target(spec.Use.Node)
		*c.uses = append(*c.uses, Use{Node: spec.Use.Node, Target: target, holder: field.Node})
		if target != nil {
			*r = *target.Rule
			r.Key = key
		}
	}
	if spec.Required != nil {
		r.Required = spec.Required.Value
	}
	if spec.Nullable.Get() {
		r.Nullable = true
	} else if spec.Nullable != nil {
		dropNullable(r)
	}
	if spec.Hint != nil {
		r.Hint = string(spec.Hint.Value)
	}
	hasOtherKeys := c.checkBesideUse(spec)
	r.UncertainType = r.UncertainType || hasOtherKeys || field.UncertainKey || field.Node.Uncertain
	r.Uncertain = r.Uncertain || r.UncertainType || field.HasUnknownKey || field.HasUncertainValue
	return r
}

func (c compiler) checkBesideUse(spec *RuleSpec) (hasOtherKeys bool) {
	others := spec.keysAgainst("use")
	for _, other := range others {
		if key := other.Entry.Key; !other.UncertainKey && !spec.Use.UncertainKey {
			c.Report(diag.Errorf(diag.RuleMismatch, key.Span(), "only `required`, `nullable` and `hint` may stand beside `use`; move `%s` into the named rule, or write this rule out", key.Text).
				WithRelated(spec.Use.Entry.Key.Span(), "`use` is here"))
		}
	}
	return others != nil
}

// target is the rule that a `use` names. It reports why there is none, unless another error may be the cause.
func (c compiler) target(name *syntax.Node) *NamedRule {
	if named := c.scope.lookup(name.Text); named != nil {
		return named
	}
	if start, isInChain := c.scope.inChain[name.Text]; isInChain {
		c.Report(ruleCycle(name, c.scope.chain[start:]))
	} else if !c.scope.manifest.mayHideRules {
		c.Report(unknownRule(name, c.scope.usableNames()))
	}
	return nil
}

func ruleCycle(name *syntax.Node, chain []string) diag.Diagnostic {
	d := diag.Errorf(diag.RuleCycle, name.TextSpan(), "the rule %s uses itself", diag.Quote(name.Text))
	if len(chain) > 1 {
		d.Message += " through " + diag.QuotedList(chain[1:], "and")
	}
	d.Message += ", so it would never end"
	return d
}

func unknownRule(name *syntax.Node, known []string) diag.Diagnostic {
	d := diag.Errorf(diag.UnknownRule, name.TextSpan(), "there is no rule named %s", diag.Quote(name.Text))
	near := spell.Nearest(name.Text, known[:min(len(known), maxNamesToOffer)])
	if len(near) == 0 && len(known) > 0 {
		d.Message += "; this file can use " + diag.QuotedList(known, "and")
	}
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), name.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}

// usableNames leaves out the rule that is being compiled and all that use it, since a `use` of one would be a cycle.
func (s *scope) usableNames() []string {
	if len(s.chain) == 0 {
		return s.names()
	}
	closesCycle := map[string]bool{}
	pending := slices.Clone(s.chain)
	for i := 0; i < len(pending); i++ {
		if name := pending[i]; !closesCycle[name] {
			closesCycle[name] = true
			pending = append(pending, s.users()[name]...)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.names()), func(name string) bool { return closesCycle[name] })
}

// usersByName reads the rules as they are written, since some are not yet compiled.
func usersByName(rules []syntax.Pair) map[string][]string {
	users := map[string][]string{}
	var visit func(user string, n *syntax.Node)
	visit = func(user string, n *syntax.Node) {
		for _, item := range n.Items {
			visit(user, item.Resolve())
		}
		for _, entry := range n.Entries() {
			value := entry.Value.Resolve()
			if entry.Key.Text == "use" && value.Kind == syntax.String {
				users[value.Text] = append(users[value.Text], user)
			}
			visit(user, value)
		}
	}
	for _, entry := range rules {
		visit(entry.Key.Text, entry.Value.Resolve())
	}
	return users
}
