package manifest

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (c compiler) contract(m *Manifest, spec ContractSpec) {
	m.Release = string(spec.Metadata.Get().Name.Get())
	m.digest = sync.OnceValue(func() string { return legacyDigest(spec.APIVersion.Get(), "tool-contract", m.Root.Value()) })
	for _, field := range spec.Spec.Get().Tools.Get() {
		written := field.Value
		tool := &Tool{Name: field.Entry.Key.Text, Args: &rule.Rule{Key: field.Entry.Key, Type: rule.Object}, Effect: Read}
		c.contractMembers(tool.Args, written.Arguments, written.Required)
		if written.SideEffect.Get() {
			tool.Effect = Write
		}
		if asks := written.RequiresApproval; asks.Get() {
			tool.Approval = &Approval{Key: asks.Entry.Key, Value: asks.Node, IsForEveryCall: true}
		}
		if !field.Entry.Duplicate {
			m.Tools = append(m.Tools, tool)
		}
	}
}

func (c compiler) contractRule(field *shape.Field[ContractRuleSpec]) *rule.Rule {
	spec := &field.Value
	// What both formats have is compiled as the current one's.
	shared := &RuleSpec{Enum: spec.Enum, Const: spec.Const, Pattern: spec.Pattern, Min: spec.Minimum, Max: spec.Maximum,
		MinLen: cmp.Or(spec.MinLength, spec.MinItems, spec.MinProperties), MaxLen: cmp.Or(spec.MaxLength, spec.MaxItems, spec.MaxProperties)}
	if spec.BindTo != nil {
		shared.OneOfContext = &shape.Field[shape.List[string]]{Origin: spec.BindTo.Origin, Value: shape.List[string]{*spec.BindTo}}
	}
	r := c.ownKeywords(field.Entry.Key, shared)
	r.IsBoundWhole, r.Open = true, spec.AdditionalProperties.Get()
	r.UncertainType = r.UncertainType || spec.AdditionalProperties.Uncertain()
	if spec.Items != nil {
		r.Items = c.contractRule(spec.Items)
	}
	c.contractMembers(r, spec.Properties, spec.Required)
	var keys []typedKey
	for family, written := range map[rule.Type][]*shape.Origin{
		rule.String: {spec.Pattern.Where(), spec.MinLength.Where(), spec.MaxLength.Where()},
		rule.Number: {spec.Minimum.Where(), spec.Maximum.Where()},
		rule.Array:  {spec.Items.Where(), spec.MinItems.Where(), spec.MaxItems.Where()},
		rule.Object: {spec.Properties.Where(), spec.Required.Where(), spec.AdditionalProperties.Where(), spec.MinProperties.Where(), spec.MaxProperties.Where()},
	} {
		for _, origin := range written {
			if origin != nil && (origin != spec.Required.Where() || !origin.Broken) {
				keys = append(keys, typedKey{Origin: origin, family: family})
			}
		}
	}
	var certain bool
	r.Type, certain = c.ruleType(rule.Type(spec.Type.Get()), spec.Type.Where(), keys)
	r.UncertainType = r.UncertainType || !certain || field.Broken || field.UncertainKey || field.Node.Uncertain || spec.Required.Uncertain()
	c.checkRestricts(&shape.Field[RuleSpec]{Origin: field.Origin, Value: *shared}, r)
	return r
}

func (c compiler) contractMembers(r *rule.Rule, field *shape.Field[shape.Map[ContractRuleSpec]], required *shape.Field[shape.List[string]]) {
	setMembers(r, field, c.contractRule)
	for _, name := range required.Get() {
		if member := r.Member(name.Value); member != nil {
			member.Required = true
		} else if !name.Broken && !r.UncertainType {
			undeclared := diag.Errorf(diag.UndeclaredArgument, name.Node.TextSpan(), "`required` lists %s, which %s does not declare", diag.Quote(name.Value), diag.Quote(r.Key.Text))
			for _, near := range spell.Nearest(name.Value, memberNames(r)) {
				undeclared = undeclared.WithFix("change to "+diag.Quote(near), name.Node.ReplaceText(near)...)
			}
			c.Report(undeclared)
		}
	}
}

// Reference is how a release binds this contract.
func (m *Manifest) Reference() string { return contractPrefix + m.Release + "@" + m.Digest() }

// Bind gives an AgentRelease with its contracts' rules. Where they are not the ones that it names, its report has errors.
// None of the documents may have an error of its own.
func (m *Manifest) Bind(contracts []*Manifest) *Manifest {
	bound, found := *m, slices.Clone(m.Report.Diagnostics)
	wrong := func(at *syntax.Node, format string, args ...any) {
		span := source.At(0)
		if at != nil {
			span = at.Span()
		}
		found = append(found, diag.Errorf(diag.ContractBinding, span, format, args...))
	}
	given, covering := map[string]bool{}, map[string]*Manifest{}
	for _, contract := range contracts {
		reference := contract.Reference()
		if given[reference] {
			continue
		}
		given[reference] = true
		if !slices.ContainsFunc(m.policyReferences, func(ref *syntax.Node) bool { return ref.Text == reference }) {
			spec, _ := m.Root.Entry("spec")
			wrong(spec.Key, "the contract in %s is not bound; if it is the right one, `spec.policies` needs { ref: \"%s\" }",
				diag.Printable(contract.Report.File.Path), diag.Printable(reference))
		}
		for _, tool := range contract.Tools {
			if other := covering[tool.Name]; other != nil {
				wrong(m.ToolsKey, "both %s and %s cover the tool %s", diag.Printable(other.Reference()), diag.Printable(reference), diag.Quote(tool.Name))
			}
			covering[tool.Name] = contract
		}
	}
	for _, ref := range m.policyReferences {
		if strings.HasPrefix(ref.Text, contractPrefix) && !given[ref.Text] {
			wrong(ref, "no --tool-contract is the contract %s", diag.Printable(ref.Text))
		}
	}
	bound.Tools = slices.Clone(m.Tools)
	for i, tool := range bound.Tools {
		if contract := covering[tool.Name]; contract != nil {
			bound.Tools[i] = contract.Tool(tool.Name)
		}
	}
	bound.Report = diag.NewReport(m.Report.File, found)
	bound.indexTools()
	return &bound
}
