package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
)

func TestOnlyFoldersBelowTheRootAreSkipped(t *testing.T) {
	root := filepath.Join(t.TempDir(), "vendor", "project")
	for name, want := range map[string]bool{"agents/a": true, "node_modules/a": false, "../other": false} {
		if err := os.MkdirAll(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
		if IsScanned(disk.FS, root, filepath.Join(root, name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestAScanSkipsOtherRepositories(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{".git/HEAD", "clone/.git/HEAD", "clone/a/p.cedar", "module/.git", "module/p.cedar", "own/p.cedar"} {
		write(t, filepath.Join(root, name), "")
	}
	for folder, want := range map[string]string{".": "own/p.cedar", "module": "module/p.cedar"} {
		if found, _ := Scan(disk.FS, filepath.Join(root, folder)); len(found) != 1 || found[0].Path != filepath.Join(root, want) {
			t.Errorf("%s holds %v", folder, found)
		}
	}
	for folder, want := range map[string]bool{".": true, "own": true, "module": false, "clone/a": false} {
		if IsScanned(disk.FS, root, filepath.Join(root, folder)) != want {
			t.Errorf("%s: want %v", folder, want)
		}
	}
}
