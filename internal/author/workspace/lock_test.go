package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const plainManifest = "release: r\nversion: v\ntools: { t: {} }\n"

var goodLock = sample.Lock(`{"tools": [{"name": "t", "inputSchema": {"type": "object"}}]}`)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func diagnosticsOf(t *testing.T, manifestPath string) []diag.Diagnostic {
	t.Helper()
	reports, err := New(disk.FS).Check(manifestPath, Manifest)
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Diagnostics
}

func TestALockThatAGateRefusesIsWarnedOf(t *testing.T) {
	holding := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	edited := func(old, text string) func(string) error { return holding(strings.Replace(goodLock, old, text, 1)) }
	serverless, _ := new(toolset.Lock).Text()
	for want, makeLock := range map[string]func(path string) error{
		"line 6: JSON allows no comma":      edited("    }\n", "    },\n"),
		"line 3: it holds a merge conflict": edited(`  "servers"`, "<<<<<<< HEAD\n"+`  "servers"`),
		"line 2: its schema is":             edited("/v1", "/v2"),
		"line 8: its digest is not":         edited(`"t": "sha256:`, `"u": "sha256:`),
		"line 3: the key \"schema\"":        edited(`"servers"`, `"schema": 1, "servers"`),
		"line 1: it names no `schema`":      holding("[]"),
		"line 2: the byte 0xFF":             holding("{\n\xff"),
		"line 3: it has no server":          holding(string(serverless)),
		"it is empty":                       holding(""),
		"not a regular file":                func(path string) error { return os.Mkdir(path, 0o700) },
		"a link that leads nowhere":         func(path string) error { return os.Symlink("gone", path) },
		"too many levels":                   func(path string) error { return os.Symlink(path, path) },
	} {
		path := write(t, filepath.Join(t.TempDir(), "cloakpipe.manifest.yaml"), plainManifest)
		if err := makeLock(LockBeside(disk.FS, path)); err != nil {
			t.Fatal(err)
		}
		found := diagnosticsOf(t, path)
		if len(found) != 1 || found[0].Code != diag.LockUnreadable || found[0].Span.In(plainManifest) != "release: r" || !strings.Contains(found[0].Message, want) {
			t.Errorf("want %q, got %v", want, found)
		}
		if found := diagnosticsOf(t, write(t, path, "# cloakpipe: ignore lock-unreadable\n"+plainManifest)); found != nil {
			t.Errorf("%s is not ignored: %v", want, found)
		}
	}
}

func TestALockReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, saved := range []string{goodLock, "\ufeff" + strings.ReplaceAll(goodLock, "\n", "\r\n"), strings.TrimSpace(goodLock)} {
		path := write(t, filepath.Join(t.TempDir(), "cloakpipe.manifest.yaml"), strings.Replace(plainManifest, "t: {}", "other: {}", 1))
		write(t, LockBeside(disk.FS, path), saved)
		if found := diagnosticsOf(t, path); len(found) != 1 || found[0].Code != diag.ToolNotOnServer {
			t.Errorf("%q gives %v", saved, found)
		}
	}
}
