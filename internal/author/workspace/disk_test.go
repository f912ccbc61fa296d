package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyFoldersBelowTheRootAreSkipped(t *testing.T) {
	root := filepath.Join(t.TempDir(), "vendor", "project")
	for name, want := range map[string]bool{"agents/a": true, "node_modules/a": false, "../other": false} {
		if err := os.MkdirAll(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
		if IsScanned(root, filepath.Join(root, name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
