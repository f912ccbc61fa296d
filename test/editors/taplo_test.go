package editors

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestTaploTakesThePluginSchema(t *testing.T) {
	taplo, folder := programs.Find(t, "taplo"), programs.CopyExample(t, "license-check")
	example, _ := os.ReadFile(filepath.Join(folder, "manifest.toml"))
	for change, isValid := range map[[2]string]bool{
		{"", ""}: true, {"pre-land", "post-sync"}: true, {"id ", "own = 1\nid "}: true,
		{`integrity   = "local_dev"`, `integrity.signed.sha256 = "` + strings.Repeat("a", 64) + `"`}: true,
		{`"check"`, `"chek"`}: false, {"5000", "0"}: false, {"local_dev", "dev"}: false, {"output", "x"}: false, {"[schemas]", "[capabilities]\n[schemas]"}: false,
	} {
		if err := os.WriteFile(filepath.Join(folder, "manifest.toml"), []byte(strings.Replace(string(example), change[0], change[1], 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		check := exec.Command(taplo, "check", "--no-auto-config", "--schema", "file://"+filepath.Join(programs.Root(), "schemas", "tovio.plugin.schema.json"), "manifest.toml")
		check.Dir = folder
		if output, err := check.CombinedOutput(); (err == nil) != isValid {
			t.Errorf("%q: %v\n%s", change, err, output)
		}
	}
}
