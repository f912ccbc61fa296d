package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsFromTheRootOfItsRepository(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"repo/.git/HEAD", "repo/a/b/m.yaml", "repo/a/n.yaml", "repo/module/.git", "repo/module/m.yaml", "outside/m.yaml"} {
		write(t, filepath.Join(top, name), "")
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

func TestAScanSkipsOtherRepositories(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{".git/HEAD", "clone/.git/HEAD", "clone/a/p.cedar", "module/.git", "module/p.cedar", "own/p.cedar"} {
		write(t, filepath.Join(root, name), "")
	}
	for folder, want := range map[string]string{".": "own/p.cedar", "module": "module/p.cedar"} {
		if found, _ := Scan(filepath.Join(root, folder)); len(found) != 1 || found[0].Path != filepath.Join(root, want) {
			t.Errorf("%s holds %v", folder, found)
		}
	}
	for folder, want := range map[string]bool{".": true, "own": true, "module": false, "clone/a": false} {
		if IsScanned(root, filepath.Join(root, folder)) != want {
			t.Errorf("%s: want %v", folder, want)
		}
	}
}
