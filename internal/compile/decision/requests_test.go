package decision

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestAURIWithAParentSegmentPassesNoRule(t *testing.T) {
	d := New(compile("resources: [{ type: string }]"), nil)
	for want, uris := range map[Outcome][]string{
		Deny: {
			"..", "f:///a/../b", "f:///a/..", "f://../a", "f:../a", "f:///c:../a", "f:///a/%2e%2e/b", "f:///a/.%2E/b", "f:///a%2F..%2fb", `f:///a\..\b`, "f:///a%5c..%5Cb",
			"f:///a/%252e%252e/b", "f:///a/%25%32%65./b", "f:///%zz/%2e./b", "f:///a/..?q", "f:///a/..#f", "f:///a/..;p/b", "f:///a/.\t./b", "f:///a/.\r\n./b",
			"f:///a/%2\ne./b", "f:///a/.%09./b", "f:///a/.. ", "f:///a/..%00b", "f:///a?path=../b", "f:///a/\uff0e\uff0e/b",
		},
		Allow: {"", "f:///a..b", "f:///a/..b", "f:///a../b", "f:///a/.../b", "f:///a/./b", "g://r/main..next", "f:///a?range=1..5", "f:///100%", "f:///a%2eb%20c", "f:///a/…/é"},
	} {
		for _, uri := range uris {
			if got := d.CheckResource(uri, rule.Environment{}).Outcome; got != want {
				t.Errorf("%q: %s", uri, got)
			}
		}
	}
}

// Searches pass over what this pattern finds, so a URI that it wrongly found would be missed by diff.
func TestTheParentSegmentPatternFindsOnlyRefusedURIs(t *testing.T) {
	pattern := regexp.MustCompile(manifest.ParentSegment)
	proptest.Check(t, func(t *rapid.T) {
		const around = `(%|2|5|e|f|\.|/|\t|\x{301}){0,4}`
		uri := rapid.StringMatching(around+`[/\\:?#;&=](\.|%2e|%2E){2}[/\\:?#;&=]`+around).Draw(t, "uri")
		if !pattern.MatchString(uri) || !manifest.HasParentSegment(uri) {
			t.Fatalf("%q", uri)
		}
	})
}

func TestRequestsThatAreNoToolCalls(t *testing.T) {
	d := New(compile(`resources:
  - { pattern: 'd://public/.*', nullable: true }
  - one_of_context: [docs]
prompts:
  greet: { args: { who: { enum: [ann], required: true } } }
  bare: {}
methods:
  - acme/export
`), nil)
	task := jsonval.Object{"docs": jsonval.Array{"d://mine", true}}
	for i, c := range []struct {
		got  Verdict
		want string
	}{
		{d.CheckResource("d://public/a", rule.Environment{}), "allow 4"},
		{d.CheckResource("d://mine", rule.Environment{Task: task}), "allow 5"},
		{d.CheckResource("d://mine", rule.Environment{}), "deny undeclared_resource 3"},
		{d.CheckResource(nil, rule.Environment{Task: task}), "deny undeclared_resource 3"},
		{d.CheckResource(true, rule.Environment{Task: task}), "deny undeclared_resource 3"},
		{d.CheckPrompt("greet", jsonval.Object{"who": "ann"}, rule.Environment{}), "allow 7"},
		{d.CheckPrompt("greet", jsonval.Object{"who": "bo"}, rule.Environment{}), "deny argument_invalid /who 7"},
		{d.CheckPrompt("greet", nil, rule.Environment{}), "deny argument_missing /who 7"},
		{d.CheckPrompt("bare", nil, rule.Environment{}), "allow 8"},
		{d.CheckPrompt("bare", "text", rule.Environment{}), "deny argument_invalid 8"},
		{d.CheckPrompt("bare", jsonval.Object{"who": "ann"}, rule.Environment{}), "deny undeclared_argument 8"},
		{d.CheckPrompt("Greet", nil, rule.Environment{}), "deny undeclared_prompt 6"},
		{d.CheckMethod("acme/export"), "allow 10"},
		{d.CheckMethod("acme/export "), "deny undeclared_method 9"},
		{d.CheckMethod("tools/call"), "deny undeclared_method 9"},
	} {
		ground := c.got.Grounds[0]
		got := strings.Join(strings.Fields(fmt.Sprintln(c.got.Outcome, c.got.Reason, c.got.Path, ground.File.LineOf(ground.Span.Start)+1)), " ")
		if got != c.want || c.got.Release == "" {
			t.Errorf("%d: got %s, want %s", i, got, c.want)
		}
	}
}
