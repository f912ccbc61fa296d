package draft

import (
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
	// own has the keywords but for those that hold rules. It is nil for what is left out.
	own                   *rule.Rule
	notes                 []string
	items, others         *Rule
	members, alternatives []*Rule
}

// A schema may refer to itself without end, and a manifest nests at most 64 levels.
const (
	maxDepth        = 12
	maxRulesPerTool = 2000
)

// drafter counts the rules of one tool.
type drafter struct{ rules int }

// Arguments drafts those of a tool. Where the server takes several sets of arguments, they are those of all the sets.
func Arguments(d toolset.Definition) []*Rule {
	sets := slices.DeleteFunc(d.Arguments().Branches(), func(branch toolset.Schema) bool {
		return branch.IsForbidden || branch.Type() != rule.Object && branch.Type() != rule.Any
	})
	return new(drafter).members(0, sets...)
}

// members drafts those of some objects. A member is required if it is in each of them.
func (d *drafter) members(depth int, objects ...toolset.Schema) (members []*Rule) {
	var names []string
	schemas, timesRequired := map[string][]toolset.Schema{}, map[string]int{}
	for _, object := range objects {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(object.Required()))) {
			timesRequired[name]++
		}
		for _, name := range object.Members() {
			schema := object.Member(name)
			if schema.IsForbidden {
				continue
			}
			if schemas[name] == nil {
				names = append(names, name)
			}
			schemas[name] = append(schemas[name], schema)
		}
	}
	for _, name := range names {
		member, isRequired := d.rule(name, depth+1, schemas[name]...), timesRequired[name] == len(objects)
		members = append(members, member)
		if member.own == nil && depth == 0 && !isRequired {
			member.notes = []string{diag.Quote(name) + " is left out: it takes any value, so give it a rule if the agent needs it."}
			continue
		}
		if member.own == nil {
			member.takeAnyValue()
		}
		member.own.Required = isRequired
	}
	return members
}

// alternative drafts one branch of a schema. It gives nil if that takes any value.
func (d *drafter) alternative(s toolset.Schema, depth int) *Rule {
	d.rules++
	own := &rule.Rule{Type: s.ImpliedType()}
	r := &Rule{own: own}
	if _, hasSeveral := s.Keywords["type"].(jsonval.Array); hasSeveral {
		own.Type = rule.Any // its values are listed, and a bound for one type must not refuse the others
	}
	listed, _ := s.Keywords["enum"].(jsonval.Array)
	notNull := slices.DeleteFunc(slices.Clone(listed), func(value jsonval.Value) bool { return value == nil })
	if value, has := s.Keywords["const"]; has {
		r.add(manifest.Listed{Const: &value})
	} else if len(notNull) > 0 {
		r.add(manifest.Listed{Enum: notNull})
		own.Nullable = len(notNull) < len(listed)
	}
	isListed := own.Constraints != nil
	switch {
	case own.Type == rule.Any && !isListed:
		return nil
	case isListed && (!own.IsSingle() || s.Type() == rule.Any):
		own.Type = rule.Any
		return r
	case s.Type() == rule.Any:
		r.notes = append(r.notes, "The server names no type here; this draft takes only type "+string(own.Type)+".")
	}
	isCut := s.IsOpaque || depth > maxDepth || d.rules > maxRulesPerTool
	switch {
	case own.Type == rule.String:
		r.add(manifest.Length{Min: count(s.Keywords["minLength"]), Max: count(s.Keywords["maxLength"])})
		r.setPattern(s.Keywords["pattern"])
		if s.Keywords["format"] == "email" && !isListed {
			r.add(manifest.Email{})
			r.notes = append(r.notes, "This takes one plain address. It refuses a list, a display name, and anything but letters, digits and ._+'- before the @.")
		}
	case own.Type == rule.Number, own.Type == rule.Integer:
		r.add(manifest.Range{Min: r.bound(s, "minimum", "exclusiveMinimum", 1), Max: r.bound(s, "maximum", "exclusiveMaximum", -1)})
	case isCut && !own.IsSingle():
		own.Open, r.notes = own.Type == rule.Object, append(r.notes, "The server's schema goes on deeper than a draft can; what is inside passes unchecked.")
	case own.Type == rule.Array:
		r.add(manifest.Length{Min: count(s.Keywords["minItems"]), Max: count(s.Keywords["maxItems"])})
		if s.Keywords["prefixItems"] == nil {
			r.items = d.ruleIfAny("items", depth, s.At(s.Keywords["items"]))
		}
	case own.Type == rule.Object:
		r.members = d.members(depth, s)
		own.Open = s.TakesOthers() || r.members == nil && s.Keywords["additionalProperties"] == nil
		if own.Open {
			r.others = d.ruleIfAny(rule.OthersStep, depth, s.Others())
		}
	}
	return r
}

// ruleIfAny drafts the rule for items or unlisted members. It gives nil if they need none.
func (d *drafter) ruleIfAny(key string, depth int, s toolset.Schema) *Rule {
	if r := d.rule(key, depth+1, s); r.own != nil && !s.IsForbidden {
		return r
	}
	return nil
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
