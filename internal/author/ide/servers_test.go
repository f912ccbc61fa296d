package ide

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
)

func withTwoServers(t *testing.T, text string) fileTexts {
	lock := new(toolset.Lock)
	for server, listed := range map[string]string{
		"files": `{"name": "read", "description": "Reads a file."}, {"name": "wipe"}`,
		"web":   `{"name": "read", "description": "Reads a page.", "inputSchema": {"properties": {"url": {"type": "string"}}}}`,
	} {
		listing := new(toolset.Listing)
		if err := listing.Add(`{"tools": [` + listed + `]}`); err != nil {
			t.Fatal(err)
		}
		lock.Pin(server, listing.Tools)
	}
	saved, err := lock.Text()
	if err != nil {
		t.Fatal(err)
	}
	return yaml(tools(text)).with(policyName, permitAll).with("/w/"+toolset.LockName, string(saved))
}

func TestCompletionKnowsEachServersTools(t *testing.T) {
	for text, want := range map[string][]string{
		"a: { server: mail }\nb: { server: ‸ }":                           {"files", "mail", "web"},
		"a: { server: files, name: wipe }\nb: { server: files, name: ‸ }": {"read"},
		"a:\n  server: web\n  name: read\n  args:\n    ‸":                 {"url"},
		"wipe: {}\n‸":                {"files_read", "web_read"},
		"read: { server: files }\n‸": {"web_read", "wipe"},
	} {
		f := load(withTwoServers(t, text), "\n")
		offers := slices.DeleteFunc(f.document.Complete(f.offset), func(offer Completion) bool { return offer.Kind == KindSnippet })
		if got := slices.Sorted(slices.Values(labels(offers))); !slices.Equal(got, want) {
			t.Errorf("%s: %q", text, got)
		}
		for _, offer := range offers {
			if offer.Label == "web_read" && !strings.Contains(offer.Edit.Text, "server: web\n    name: read\n") {
				t.Errorf("%s: %s", text, offer.Edit.Text)
			}
		}
	}
}

func TestHoverSaysWhereAToolBelongs(t *testing.T) {
	for text, want := range map[string]string{
		"pa‸ge: { server: web, name: read }":           "- Only the gate of the server `web` has it.\n- The agent and the server call it `read`.",
		"p‸age: { server: web, name: read }":           "Reads a page.",
		"a: { server: w‸eb }\nb: {}\nc: { server: x }": "`web` has 2 tools",
	} {
		f := load(withTwoServers(t, text), "\n")
		if got, _ := f.document.Hover(f.offset); !strings.Contains(got, want) {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestARenamedKeyKeepsItsNameOnTheServer(t *testing.T) {
	for _, c := range []struct{ text, to, want string }{
		{"re‸ad: { server: web }", "page", "page: { server: web, name: read }"},
		{"wi‸pe:\n  effect: write\nx: { after: [wipe] }", "clear", "clear:\n    effect: write\n    name: wipe\n  x: { after: [clear] }"},
		{"wi‸pe:\n  after: [wipe]", "clear", "clear:\n    after: [clear]\n    name: wipe"},
		{"wi‸pe: {}", "clear", "clear: { name: wipe }"},
		{"se‸nd: { server: mail }", "post", "post: { server: mail, name: send }"},
		{"pa‸ge: { server: web, name: read }", "site", "site: { server: web, name: read }"},
		{"ra‸ed: { server: web }", "read", "read: { server: web }"},
		{"ra‸ed: {}\npage: { server: web, name: read }", "read", `"page" already has the name "read"`},
		{"re‸ad: &same { server: files }\nwipe: *same", "file", "shared through an anchor"},
	} {
		eachLineEnd(t, c.text, withTwoServers(t, c.text), func(t *testing.T, f *fixture) {
			var got string
			if edits, err := Rename(f.document, f.offset, c.to); err != nil {
				got = err.Error()
			} else {
				got = apply(f.texts[yamlName], edits[0].Edits...)
			}
			if !f.has(got, c.want) {
				t.Error(got)
			}
		})
	}
}
