package change

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func documentOf(text string) Release {
	// An included file's name stands for the one tool that it declares.
	load := func(name string) manifest.Include {
		return manifest.Include{File: new(manifest.Compiler).Compile(source.New("cloakpipe.rules.yaml", "tools: { "+name+": {} }"))}
	}
	r := Release{Manifest: new(manifest.Compiler).CompileWith(source.New("m.yaml", text), load)}
	if r.Manifest.Policies != nil {
		// The policy's name stands for its text.
		r.Policy = policy.Compile(source.New("p", map[string]string{"p": permitAll, "none": ""}[r.Manifest.Policies[0].Text]))
	}
	return r
}

// edit is a change to one key, and what diff must say of it.
type edit struct {
	// document has a %s for the key's entry.
	document, before, after string
	want                    Direction
}

const (
	inTop      = "{ release: r, version: v, %s }"
	inTool     = "{ release: r, version: v, tools: { t: { args: { a: { type: integer } }, effect: write, %s } } }"
	inBareTool = "{ release: r, version: v, tools: { t: { %s } } }"
	inApproval = "{ release: r, version: v, tools: { t: { args: { a: { type: integer } }, approval: { %s } } } }"
	inPrompt   = "{ release: r, version: v, prompts: { p: { %s } } }"
	inLimit    = "{ release: r, version: v, tools: { t: { args: { a: { min: 1, required: true } }, limits: [{ %s }] } } }"
	inFlow     = "{ release: r, version: v, tools: { u: { marks: [m] }, v: { marks: [n] }, t: { when_marked: [{ %s }] } } }"
	inSource   = "{ release: r, version: v, tools: { u: {}, v: {}, t: { args: { a: { one_of_result: [{ %s }] } } } } }"
	inRule     = "{ release: r, version: v, tools: { t: { args: { a: { %s } } } } }"
)

// edits has one for each key that is no registered keyword. Same says that the edit changes no verdict.
var edits = map[string]edit{
	"manifest release":   {"{ version: v, tools: { t: {} }, %s }", "release: r", "release: s", Same},
	"manifest version":   {"{ release: r, tools: { t: {} }, %s }", "version: v", "version: w", Same},
	"manifest policy":    {inTop, "tools: { t: {} }, policy: none", "tools: { t: {} }, policy: p", Wider},
	"manifest include":   {inTop, "tools: { t: {} }", "tools: { t: {} }, include: [u]", Wider},
	"manifest rules":     {"{ release: r, version: v, tools: { t: { args: { a: { use: n } } } }, %s }", "rules: { n: { max: 1 } }", "rules: { n: { max: 2 } }", Wider},
	"manifest tools":     {inTop, "tools: { t: {} }", "tools: { t: {}, u: {} }", Wider},
	"manifest resources": {inTop, "resources: [{ const: a }]", "resources: [{ pattern: a+ }]", Wider},
	"manifest prompts":   {inTop, "prompts: { p: {} }", "prompts: { p: {}, q: {} }", Wider},
	"manifest methods":   {inTop, "methods: [x/a]", "methods: [x/a, x/b]", Wider},

	"tool server":          {inBareTool, "server: a", "", Wider},
	"tool name":            {inBareTool, "name: a", "name: b", Mixed},
	"tool args":            {inBareTool, "args: {}", "args: { a: { const: 1 } }", Wider},
	"tool side_effect":     {inBareTool, "side_effect: true", "side_effect: false", Wider},
	"tool effect":          {inBareTool, "effect: irreversible", "effect: write", Wider},
	"tool idempotency_key": {inTool, "idempotency_key: 'x{a}'", "idempotency_key: 'y{a}'", Unknown},
	"tool repeat":          {inTool, "repeat: replay", "repeat: run", Wider},
	"tool retry_errors":    {inTool, "retry_errors: false", "retry_errors: true", Wider},
	"tool hint":            {inTool, "hint: a", "hint: b", Same},
	"tool record":          {inTool, "record: [a]", "", Same},
	"tool approval":        {inTool, "approval: {}", "", Wider},
	"tool after":           {"{ release: r, version: v, tools: { u: {}, t: { %s } } }", "after: [u]", "", Wider},
	"tool marks":           {"{ release: r, version: v, tools: { u: { marks: [m], when_marked: [{ marks: [m] }] }, t: { %s } } }", "marks: [m]", "", Wider},
	"tool when_marked":     {inBareTool, "marks: [m], when_marked: [{ marks: [m] }]", "marks: [m]", Wider},
	"tool limits":          {inTool, "limits: [{ max: 1, per: task }]", "", Wider},

	"limit max":  {inLimit, "max: 1, per: task", "max: 2, per: task", Wider},
	"limit per":  {inLimit, "max: 1, per: 2h", "max: 1, per: 1h", Wider},
	"limit sum":  {inLimit, "max: 2, per: task, sum: a", "max: 2, per: task", Mixed},
	"limit by":   {inLimit, "max: 1, per: task", "max: 1, per: task, by: a", Wider},
	"limit then": {inLimit, "max: 1, per: task", "max: 1, per: task, then: approve", Wider},

	"flow rule marks": {inFlow, "marks: [m]", "marks: [m, n]", Wider},
	"flow rule then":  {inFlow, "marks: [m]", "marks: [m], then: approve", Wider},

	"source tool": {inSource, "tool: u, path: p", "tool: v, path: p", Mixed},
	"source path": {inSource, "tool: u, path: p", "tool: u, path: q", Mixed},

	"approval when":      {inApproval, "when: a > 1", "when: a > 2", Wider},
	"approval approvers": {inApproval, "approvers: [x]", "approvers: [y]", Same},
	"approval ttl":       {inApproval, "ttl: 5m", "ttl: 6m", Wider},
	"approval show":      {inApproval, "show: [a]", "", Same},

	"prompt hint": {inPrompt, "hint: a", "hint: b", Same},
	"prompt args": {inPrompt, "args: {}", "args: { a: { const: x } }", Wider},

	"rule use":                   {"{ release: r, version: v, rules: { m: { max: 1 }, n: { max: 2 } }, tools: { t: { args: { a: { %s } } } } }", "use: m", "use: n", Wider},
	"rule type":                  {inRule, "type: integer", "type: number", Wider},
	"rule required":              {inRule, "min: 0, required: true", "min: 0", Wider},
	"rule nullable":              {inRule, "min: 0", "min: 0, nullable: true", Wider},
	"rule any_of":                {inRule, "any_of: [{ const: 1 }, { const: a }]", "any_of: [{ const: a }, { min: 1 }]", Wider},
	"rule hint":                  {inRule, "min: 0, hint: a", "min: 0, hint: b", Same},
	"rule items":                 {inRule, "items: { max: 1 }", "items: { max: 2 }", Wider},
	"rule properties":            {inRule, "properties: {}", "properties: { x: { max: 1 } }", Wider},
	"rule additional_properties": {inRule, "additional_properties: false", "additional_properties: true", Wider},
	"rule one_of_context":        {inRule, "one_of_context: [p]", "one_of_context: [p, q]", Wider},
	"rule one_of_result":         {inRule, "type: string, one_of_result: [{ tool: t, path: p }]", "type: string", Wider},
	"rule or_pattern":            {inRule, "one_of_context: [p], or_pattern: ^a", "one_of_context: [p], or_pattern: a", Wider},
}

func (e edit) compare(t *testing.T) []Change {
	t.Helper()
	before, after := documentOf(fmt.Sprintf(e.document, e.before)), documentOf(fmt.Sprintf(e.document, e.after))
	if diag.Count(diag.Error, before.Manifest.Report, after.Manifest.Report) > 0 {
		t.Fatalf("%q to %q: %v %v", e.before, e.after, before.Manifest.Report.Diagnostics, after.Manifest.Report.Diagnostics)
	}
	return Compare(before, after)
}

func isKeyword(key string) bool {
	return slices.ContainsFunc(manifest.Keywords(), func(k *manifest.Keyword) bool { return slices.Contains(k.Keys, key) })
}

// A key that the gate enforces and diff does not know would make diff say "same".
func TestDiffKnowsEveryKey(t *testing.T) {
	for _, record := range manifest.Format.Records {
		for _, key := range record.Keys {
			if record.Noun == "rule" && isKeyword(key.Name) {
				continue
			}
			name := record.Noun + " " + key.Name
			e, has := edits[name]
			if !has {
				t.Errorf("%s: register it as a keyword, or teach it to diff and add it to edits", name)
			} else if got := Verdict(e.compare(t)); got != e.want {
				t.Errorf("%s: %q to %q is %s, want %s", name, e.before, e.after, got, e.want)
			}
		}
	}
}

func TestDiffKnowsEveryKeyword(t *testing.T) {
	for _, k := range manifest.Keywords() {
		for _, key := range k.Keys {
			differs := func(examples []string) bool {
				return len(examples) > 1 && strings.Contains(examples[0]+examples[1], key+":")
			}
			if !slices.ContainsFunc(k.Examples, differs) {
				t.Errorf("%s has no two examples", key)
			}
		}
		for _, examples := range k.Examples {
			changes := edit{document: inRule, before: examples[0], after: examples[1]}.compare(t)
			if !has(changes, Wider) {
				t.Errorf("%q to %q gives %+v", examples[0], examples[1], changes)
			}
		}
	}
}

func noteKeys(seen map[*shape.Key]bool, slot shape.Slot, n *syntax.Node) {
	seen[slot.Key] = true
	for _, entry := range n.Entries() {
		noteKeys(seen, slot.Child(entry), entry.Value)
	}
	for _, item := range n.Items {
		noteKeys(seen, slot.Child(syntax.Pair{Value: item}), item)
	}
}

// The generator must reach every key. Whatever it makes, a document equals itself, and what is wider one way is narrower the other.
func TestGeneratorKnowsEveryKey(t *testing.T) {
	seen := map[*shape.Key]bool{}
	proptest.Check(t, func(t *rapid.T) {
		texts := [2]string{toolgen.Document(t), toolgen.Document(t)}
		a, b := documentOf(texts[0]), documentOf(texts[1])
		if diag.Count(diag.Error, a.Manifest.Report, b.Manifest.Report) > 0 {
			return
		}
		noteKeys(seen, manifest.Format.SlotAt(nil), a.Manifest.Root)
		noteKeys(seen, manifest.Format.SlotAt(nil), b.Manifest.Root)
		if changes := Compare(a, documentOf(texts[0])); changes != nil {
			t.Fatalf("%s differs from itself: %+v", texts[0], changes)
		}
		forth, back := Compare(a, b), Compare(b, a)
		if has(forth, Wider) && !has(back, Narrower) && !has(back, Unknown) {
			t.Fatalf("%s\n%s\n%+v\n%+v", texts[0], texts[1], forth, back)
		}
	})
	for _, record := range manifest.Format.Records {
		for _, key := range record.Keys {
			if !seen[key] {
				t.Errorf("toolgen never wrote the %s's key %s", record.Noun, key.Name)
			}
		}
	}
}
