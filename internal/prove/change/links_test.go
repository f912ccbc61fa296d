package change

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// isUndecided leaves out a lost check of links, which no search could decide.
func isUndecided(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Direction == Unknown && c.Message != linksNotFollowed })
}

func TestALostCheckOfLinksIsUnknown(t *testing.T) {
	const plain = "pattern: '/p/[a-z]+'"
	spelt := strings.NewReplacer("PATH", "type: path, under: [/p], "+plain, "PLAIN", plain).Replace
	for _, c := range []struct{ before, after, lostAt string }{
		{"PATH", "PLAIN", "/a"},
		{"PATH", "pattern: /p/a+", "/a"},
		{"under: ['{task.w}']", "PLAIN", "/a"},
		{"PATH", "any_of: [{ PATH }, { PLAIN }]", "/a"},
		{"any_of: [{ PATH }, { type: integer }]", "PLAIN", "/a"},
		{"items: { PATH }", "items: { PLAIN }", "/a/items"},
		{"properties: { x: { PATH } }", "additional_properties: { PLAIN }", "/a/x"},
		{"additional_properties: { PATH }", "properties: { x: { PLAIN } }", "/a/x"},
		{"additional_properties: { PATH }", "additional_properties: true", "/a/additional_properties"},
		{"under: [/p], except: [.env]", "under: [/p], not_pattern: '(?i)[.]env'", "/a"},
		{"under: [/p/q]", "under: [/p], pattern: /p/q/.*", "/a"},
		{"under: [/p/q], enum: [/p/q/a]", "under: [/p], enum: [/p/q/a]", "/a"},
		{"under: [/p/q], max_len: 9", "under: [/p], max_len: 9", ""},
		{"under: [/p]", "under: [/p/q], max_len: 9", ""},
		{"properties: { x: { under: [/p/q] }, n: { max: 5 } }", "properties: { x: { under: [/p], pattern: /p/q/.* }, n: { max: 6 } }", "/a/x"},
		{"items: { under: [/p/q] }", "items: { under: [/p] }", ""},
		{"any_of: [{ under: [/p] }, { under: [/q] }]", "under: [/p, /q]", ""},
		{"any_of: [{ under: [/p] }, { under: [/q], max_len: 5 }]", "under: [/p, /q], max_len: 5", "/a"},
		{"any_of: [{ under: [/p], except: [.env] }, { under: [/p/q] }]", "any_of: [{ under: [/p], except: [.env, .git] }, { under: [/p/q] }]", ""},
		{"PLAIN", "PATH", ""},
		{"PATH", "under: [/]", ""},
		{"PATH", "enum: [/p/a]", ""},
		{"PATH", "const: /p/a", ""},
		{"PATH", "any_of: [{ PATH }, { pattern: '[a-z]+' }]", ""},
		{"any_of: [{ PATH }, { pattern: '/.*' }]", "PLAIN", ""},
		{"under: [p, /q]", "pattern: 'p/[a-z]+'", ""},
	} {
		changes, lostAt := edit{document: inRule, before: spelt(c.before), after: spelt(c.after)}.compare(t), ""
		for _, each := range changes {
			if each.Direction == Unknown && each.Message == linksNotFollowed {
				lostAt += each.Path
			}
		}
		if lostAt != c.lostAt {
			t.Errorf("%s to %s: %+v", c.before, c.after, changes)
		}
	}
}

func TestAWiderFolderAmongManyAlternativesIsUnknown(t *testing.T) {
	for _, count := range []int{1, 8, 16} {
		var others strings.Builder
		for n := range count {
			fmt.Fprintf(&others, "{ under: [/srv/d%d], except: [.env, .git] }, ", n)
		}
		under := func(folder string) string {
			return "any_of: [" + others.String() + "{ under: [" + folder + "], pattern: '/p/q/[a-z]+' }]"
		}
		if changes := (edit{document: inRule, before: under("/p/q"), after: under("/p")}).compare(t); Verdict(changes) != Unknown {
			t.Errorf("beside %d others: %+v", count, changes)
		}
	}
}

func TestALostCheckOfLinksInAPromptOrAResourceIsUnknown(t *testing.T) {
	for _, entry := range []string{"prompts: { p: { args: { a: { %s } } } }", "resources: [{ const: x }, { %s }]"} {
		e := edit{fmt.Sprintf(inTop, entry), "under: [/p], pattern: /p/a+", "pattern: /p/a+", Unknown}
		if changes := e.compare(t); len(changes) != 1 || Verdict(changes) != e.want || changes[0].Message != linksNotFollowed {
			t.Errorf("%s: %+v", entry, changes)
		}
	}
}

func TestAPolicyDoesNotMakeUpForAWiderFolder(t *testing.T) {
	const policy = permitAll + `forbid (principal, action, resource) unless { resource.args.p like "/p/q/*" };`
	under := func(folder string) Release {
		return releaseOf(policy, "args: { p: { type: path, under: ["+folder+"], required: true } }")
	}
	if changes := Compare(under("/p/q"), under("/p")); Verdict(changes) != Unknown {
		t.Errorf("%+v", changes)
	}
}
