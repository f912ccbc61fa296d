package render

import "testing"

func TestWithoutMarkdownKeepsAUsersTextAsItIs(t *testing.T) {
	for _, text := range []string{"a", "**/*.txt", "a`b", "``", "```yaml", " a "} {
		markdown := Code(text) + " is **refused**.\n```yaml\na: '**`'\n```\n- " + Code(text)
		if got, want := WithoutMarkdown(markdown), text+" is refused.\na: '**`'\n- "+text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
