package lsp

import (
	"strings"
	"testing"
)

func TestHintsFollowAnIncludedRule(t *testing.T) {
	const rules = "rules: { n: { type: integer } }\n"
	e := start(t, `{"workspace": {"inlayHint": {"refreshSupport": true}}}`, map[string]string{sharedName: rules})
	e.open(manifestName, "release: r\nversion: v\ninclude: ["+sharedName+"]\ntools:\n  t: { args: { n: { use: n } }, approval: { when: n > 1 } }\n")
	hasHint := func() bool {
		lines := object{"start": object{"line": 0, "character": 0}, "end": object{"line": 5, "character": 0}}
		return strings.Contains(e.call("textDocument/inlayHint", object{"textDocument": object{"uri": e.uri(manifestName)}, "range": lines}).String(), "optional")
	}
	if !hasHint() {
		t.Fatal("an optional argument has no hint")
	}
	e.write(sharedName, strings.Replace(rules, "integer", "integer, required: true", 1))
	e.await(func(m message) bool { return m.Method == "workspace/inlayHint/refresh" })
	if hasHint() {
		t.Error("a required argument has a hint")
	}
}
