package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Rule is a drafted rule, with what its author should know.
type Rule struct {
	Name string
	// own has the keywords but for items and members. It is nil for what is left out.
	own       *rule.Rule
	notes     []string
	items     *Rule
	members   []*Rule
	takesNull bool
}

// A schema may refer to itself without end, and a manifest nests at most 64 levels.
const (
	maxDepth        = 12
	maxRulesPerTool = 2000
)

// drafter counts the rules of one tool.
type drafter struct{ rules int }

// Arguments drafts those of a tool.
func Arguments(d toolset.Definition) []*Rule {
	for _, branch := range d.Arguments().Branches() {
		if members := new(drafter).members(branch, 0); members != nil {
			return members
		}
	}
	return nil
}

func (d *drafter) members(s toolset.Schema, depth int) (members []*Rule) {
	required := s.Required()
	for i, name := range s.Members() {
		schema, isRequired := s.Member(name), i < len(required) && slices.Contains(required, name)
		member := d.rule(name, schema, depth+1)
		switch {
		case schema.IsForbidden:
			continue
		case member.own == nil && !isRequired:
			member.notes = []string{fmt.Sprintf("%s is left out: it takes any value, and a rule must restrict it.", diag.Quote(name))}
		case member.own == nil:
			member.own, member.notes = &rule.Rule{Type: rule.String, Nullable: member.takesNull}, append(member.notes, "The server takes any value here; this draft takes a string.")
		}
		members = append(members, member)
		if member.own != nil {
			member.own.Required = isRequired
		}
	}
	return members
}

// rule takes null and the first other branch that a rule can express.
func (d *drafter) rule(name string, s toolset.Schema, depth int) *Rule {
	d.rules++
	r, isNullable := &Rule{Name: name, notes: described(s.Keywords["description"])}, s.Keywords["nullable"] == true
	var others []string
	for _, branch := range s.Branches() {
		switch {
		case branch.Type() == rule.Null:
			isNullable = true
		case r.own == nil && d.express(r, branch, depth):
		default:
			others = append(others, summary(branch))
		}
	}
	r.takesNull = isNullable
	if r.own == nil && others == nil {
		r.own = &rule.Rule{Constraints: []rule.Constraint{manifest.Listed{Const: new(jsonval.Value)}}}
	} else if r.own != nil {
		r.own.Nullable = r.own.Nullable || isNullable
	}
	if r.own != nil && others != nil {
		r.notes = append(r.notes, "The server also takes "+diag.List(others, "and")+", which this rule refuses.")
	}
	return r
}

func summary(s toolset.Schema) string {
	for _, keyword := range []string{"const", "enum"} {
		if listed, has := s.Keywords[keyword]; has {
			return diag.Quote(strings.Trim(string(jsonval.Canonical(listed)), `"`))
		}
	}
	if members := s.Members(); members != nil {
		return "an object with " + diag.QuotedList(members, "and")
	}
	return "type " + cmp.Or(string(s.ImpliedType()), "any")
}

func (d *drafter) express(r *Rule, s toolset.Schema, depth int) bool {
	own := &rule.Rule{Type: s.ImpliedType()}
	if _, hasSeveral := s.Keywords["type"].(jsonval.Array); hasSeveral {
		own.Type = rule.Any // its values are listed, and a bound for one type must not refuse the others
	}
	listed, _ := s.Keywords["enum"].(jsonval.Array)
	notNull := slices.DeleteFunc(slices.Clone(listed), func(value jsonval.Value) bool { return value == nil })
	if value, has := s.Keywords["const"]; has {
		own.Constraints = []rule.Constraint{manifest.Listed{Const: &value}}
	} else if len(notNull) > 0 {
		own.Constraints = []rule.Constraint{manifest.Listed{Enum: notNull}}
		own.Nullable = len(notNull) < len(listed)
	}
	isListed := own.Constraints != nil
	isCut := s.IsOpaque || depth > maxDepth || d.rules > maxRulesPerTool
	if own.Type == rule.Any && !isListed {
		return false
	}
	r.own = own
	switch {
	case isListed && !own.IsSingle():
		own.Type = rule.Any
	case own.Type == rule.String:
		r.add(manifest.Length{Min: count(s.Keywords["minLength"]), Max: count(s.Keywords["maxLength"])})
		r.setPattern(s.Keywords["pattern"])
	case own.Type == rule.Number, own.Type == rule.Integer:
		r.add(manifest.Range{Min: r.bound(s, "minimum", "exclusiveMinimum", 1), Max: r.bound(s, "maximum", "exclusiveMaximum", -1)})
	case isCut && !own.IsSingle():
		own.Open, r.notes = own.Type == rule.Object, append(r.notes, "The server's schema goes on deeper than a draft can; what is inside passes unchecked.")
	case own.Type == rule.Array:
		r.add(manifest.Length{Min: count(s.Keywords["minItems"]), Max: count(s.Keywords["maxItems"])})
		if items := d.rule("items", s.At(s.Keywords["items"]), depth+1); items.own != nil && s.Keywords["prefixItems"] == nil {
			r.items = items
		}
	case own.Type == rule.Object:
		r.members = d.members(s, depth)
		own.Open = s.TakesOthers() || r.members == nil && s.Keywords["additionalProperties"] == nil
	}
	return true
}

func (r *Rule) add(constraint rule.Constraint) {
	r.own.Constraints = append(r.own.Constraints, constraint)
}

func count(value jsonval.Value) *int {
	if number, is := value.(jsonval.Number); is && number.IsWhole() && number.Float() >= 0 && number.Float() < math.MaxInt32 {
		return new(int(number.Float()))
	}
	return nil
}

// bound is a schema's minimum or maximum. An exclusive one becomes the nearest value that passes.
func (r *Rule) bound(s toolset.Schema, inclusive, exclusive string, inward int) *jsonval.Number {
	bound, has := s.Keywords[inclusive].(jsonval.Number)
	open, isOpen := s.Keywords[exclusive].(jsonval.Number)
	if s.Keywords[exclusive] == true {
		open, isOpen = bound, has
	}
	switch {
	case !isOpen && !has:
		return nil
	case !isOpen || has && bound.Compare(open) == inward:
		return &bound
	case r.own.Type == rule.Number:
		return new(jsonval.FromFloat(math.Nextafter(open.Float(), math.Copysign(math.MaxFloat64, float64(inward)))))
	case open.IsWhole():
		return new(open.TruncatedPlus(inward))
	}
	return &open
}

var unicodeEscape = lazy.Regexp(`\\\\|\\u[0-9a-fA-F]{4}`)

// setPattern converts a JSON Schema pattern, which may match anywhere, into one that matches the whole value.
func (r *Rule) setPattern(value jsonval.Value) {
	search, has := value.(string)
	if !has {
		return
	}
	text := unicodeEscape().ReplaceAllStringFunc(search, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + escape[2:] + `}`
	})
	if _, invalid := pattern.Parse(text); invalid != nil || len(text) > manifest.MaxEmbedded/2 {
		r.notes = append(r.notes, "The server's pattern is not RE2, or is too long, and is left out: "+diag.Quote(search))
		return
	}
	tokens := slices.Collect(pattern.Tokens(text))
	isAnchor := func(i int, anchor string) bool { return len(tokens) > 0 && tokens[i].Span.In(text) == anchor }
	before, after := "(?s:.*)", "(?s:.*)"
	if alternatives := pattern.Alternatives(text); len(alternatives) > 1 || strings.Contains(text, `\Q`) || strings.Contains(text, "(?m") {
		text = pattern.Alone(text)
	} else {
		if isAnchor(0, "^") {
			before = ""
		}
		if isAnchor(len(tokens)-1, "$") {
			after = ""
		}
	}
	if whole, _ := pattern.Parse(before + text + after); whole != nil {
		r.add(manifest.Pattern{Pattern: whole})
	}
}
