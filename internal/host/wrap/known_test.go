package wrap

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheListOfConfigurationsIsReadWholeOrNotAtAll(t *testing.T) {
	list := filepath.Join(t.TempDir(), ListName)
	if paths, err := pathsIn(list); len(paths) > 0 || err != nil {
		t.Error(paths, err)
	}
	if err := os.WriteFile(list, []byte("\ufeff/a\r\n/b"), 0o600); err != nil {
		t.Fatal(err)
	}
	if paths, err := pathsIn(list); !slices.Equal(paths, []string{"/a", "/b"}) {
		t.Error(paths, err)
	}
	if _, err := Configurations(filepath.Dir(list)); err == nil {
		t.Error("a folder is taken for an empty list")
	}
}
