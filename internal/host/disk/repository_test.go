package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsFromTheRootOfItsRepository(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"repo/.git/HEAD", "repo/a/b/m.yaml", "repo/a/n.yaml", "repo/module/.git", "repo/module/m.yaml", "outside/m.yaml"} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"shortcut": "repo/a/b", "repo/out": "../outside", "repo/a/link.yaml": "b/m.yaml"} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ here, path, want string }{
		{"repo/a", "b/m.yaml", "a/b/m.yaml"},
		{"outside", filepath.Join(top, "repo/a/b/m.yaml"), "a/b/m.yaml"},
		{".", "shortcut/m.yaml", "a/b/m.yaml"},
		{"shortcut", "../n.yaml", "a/n.yaml"},
		{"repo", "a/link.yaml", "a/b/m.yaml"},
		{"repo", "module/m.yaml", "m.yaml"},
		{"repo/a", "../out/m.yaml", "out/m.yaml"},
		{"repo", "../outside/m.yaml", "../outside/m.yaml"},
	} {
		t.Chdir(filepath.Join(top, c.here))
		if got := filepath.ToSlash(FromRepositoryRoot(c.path)); got != c.want {
			t.Errorf("%s from %s is %s, want %s", c.path, c.here, got, c.want)
		}
	}
}
