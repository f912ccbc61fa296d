package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func put(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAMoveKeepsEveryPathLeadingToItsFile(t *testing.T) {
	const manifest, rules, tests = "cloakpipe.manifest.yaml", "r.cloakpipe.rules.yaml", "cloakpipe.tests.yaml"
	for _, c := range []struct{ name, before, from, to, after string }{
		{manifest, "policy: p.cedar # ours\n", "p.cedar", "a b/q.txt", "policy: a b/q.txt # ours\n"},
		{manifest, "policy: './p.cedar'\n", "p.cedar", "it's.cedar", "policy: './it''s.cedar'\n"},
		{manifest, "policy: [a/p, ab/p, a/q]\n", "a", "x, y", "policy: [\"x, y/p\", ab/p, \"x, y/q\"]\n"},
		{manifest, "policy: ./p\ninclude: [../" + rules + "]\n", manifest, "a/" + manifest, "policy: ../p\ninclude: [../../" + rules + "]\n"},
		{manifest, "policy: p\ntools: {\n", "p", "q", "policy: q\ntools: {\n"},
		{manifest, "policy: [&p p, *p]\n", "p", "q", "policy: [&p q, *p]\n"},
		{manifest, "policy: ROOT/p\n", "p", "q", "policy: ROOT/q\n"},
		{manifest, "policy: ROOT/p\n", manifest, "a/" + manifest, "policy: ROOT/p\n"},
		{manifest, "policy: ./a/../p\n", "other", "another", "policy: ./a/../p\n"},
		{"a.cloakpipe.json", `{"policy": "p"}`, "p", `q"`, `{"policy": "q\""}`},
		{"a/" + manifest, "policy: [./p, ../q]\n", "a", "b/c", "policy: [./p, ../../q]\n"},
		{"a/" + rules, "policy: p\n", "a/" + rules, rules, "policy: a/p\n"},
		{tests, "manifest: m.yaml\n", "m.yaml", "a/m.yaml", "manifest: a/m.yaml\n"},
		{tests, "# ours\r\ntests: []\r\n", manifest, "a.cloakpipe.yaml", "# ours\r\nmanifest: a.cloakpipe.yaml\r\ntests: []\r\n"},
		{tests, "{ tests: [] }", tests, "a/" + tests, "{ manifest: ../" + manifest + ", tests: [] }"},
		{tests, "tests: []\n", ".", "../elsewhere", "tests: []\n"},
	} {
		root := t.TempDir()
		text := strings.ReplaceAll(c.before, "ROOT", root)
		put(t, filepath.Join(root, manifest), "")
		put(t, filepath.Join(root, c.name), text)
		w := New(disk.FS)
		found, _ := Scan(disk.FS, root)
		w.Add(found)
		for _, file := range w.EditsForMoves([]Move{{From: filepath.Join(root, c.from), To: filepath.Join(root, c.to)}}) {
			text = diag.Fix{Edits: file.Edits}.Apply(file.File.Text)
		}
		if got := strings.ReplaceAll(text, root, "ROOT"); got != c.after {
			t.Errorf("moving %s to %s makes %q of %q, want %q", c.from, c.to, got, c.before, c.after)
		}
	}
}
