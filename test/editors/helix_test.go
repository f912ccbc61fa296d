package editors

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// escape is spelt so that the key after it is not taken for one with Alt.
const escape = "\x1b[27u"

// terminal is the far side of a program's screen and keyboard.
type terminal struct {
	*testing.T
	pty *os.File
	// drawn is what the program has written since the last thing that was awaited.
	drawn []byte
}

func (t *terminal) press(keys string) {
	if _, err := t.pty.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

func (t *terminal) await(text string) {
	t.Helper()
	chunk := make([]byte, 1<<16)
	for !bytes.Contains(t.drawn, []byte(text)) {
		count, err := t.pty.Read(chunk)
		if err != nil {
			t.Fatalf("%q was never drawn: %v\n%q", text, err, t.drawn)
		}
		t.drawn = append(t.drawn, chunk[:count]...)
	}
	t.drawn = nil
}

// helixBlock is the block of code in one language under the docs' heading for Helix.
func helixBlock(t *testing.T, language string) string {
	_, section, _ := strings.Cut(projectFile(t, "docs/editors.md"), "\n## Helix\n")
	_, block, _ := strings.Cut(section, "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

func TestHelixAsTheDocsSetItUp(t *testing.T) {
	program, home, folder := programs.Find(t, "hx"), t.TempDir(), t.TempDir()
	environment := append(isolated(t), "HOME="+home, "XDG_CONFIG_HOME="+home+"/.config", "TERM=xterm-256color")
	setUp := exec.Command("sh", "-ec", helixBlock(t, "sh"))
	setUp.Env = environment
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const head = "release: r\nversion: v\n"
	manifest := filepath.Join(folder, "cloakpipe.manifest.yaml")
	for path, text := range map[string]string{
		home + "/.config/helix/languages.toml": helixBlock(t, "toml"),
		manifest:                               "stray: 1\n" + head + "policy: p.cedar\n",
		folder + "/p.cedar":                    "permit (principal, action, resource);\n",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	helix := exec.CommandContext(ctx, program, manifest)
	helix.Dir, helix.Env = folder, environment
	screen, err := pty.StartWithSize(helix, &pty.Winsize{Rows: 30, Cols: 160})
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	term := &terminal{T: t, pty: screen}
	term.await("\x1b[c") // Helix asks what kind of terminal this is
	term.press("\x1b[?62c")
	term.await("unknown-key")

	term.press("xd") // deletes the stray key
	term.press("geotools:\rt:\rargs:" + escape)
	term.press(":open p.cedar\r:move q.cedar\r:write-all\r:quit-all\r")
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	if err := helix.Wait(); err != nil {
		t.Fatal(err)
	}
	const want = head + "policy: q.cedar\ntools:\n  t:\n    args:\n"
	if got, _ := os.ReadFile(manifest); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
