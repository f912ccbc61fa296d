package draft

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// prompt is an item of `prompts/list` as lines of YAML, from its name on. In MCP every argument of a prompt is a string.
func prompt(listed jsonval.Object) []string {
	var members []*Rule
	seen := map[string]bool{}
	arguments, _ := listed["arguments"].(jsonval.Array)
	for _, item := range arguments {
		argument, _ := item.(jsonval.Object)
		name, isNamed := argument["name"].(string)
		if isNamed && !seen[name] {
			own := &rule.Rule{Type: rule.String, Required: argument["required"] == true}
			members = append(members, &Rule{Name: name, own: own, notes: described(argument["description"])})
			seen[name] = true
		}
	}
	name, _ := listed["name"].(string)
	lines := append(Comments(described(listed["description"])...), mapping("args", members)...)
	return append([]string{manifest.SpellName(name) + ":"}, Indented(lines)...)
}
