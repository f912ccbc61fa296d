// Package stored holds what each release has written, so that every later one must still open it.
// A new version of a format gets a new folder in testdata. No sample there may change; its scripts may take an upgrade step.
package stored

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestWhatWasStoredStillOpens(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	folders, _ := filepath.Glob("testdata/*")
	if folders == nil {
		t.Fatal("there are no samples")
	}
	for _, folder := range folders {
		for _, engine := range []string{"SQLite", "PostgreSQL"} {
			t.Run(filepath.Base(folder)+"/"+engine, func(t *testing.T) {
				copied := t.TempDir()
				if err := os.CopyFS(copied, os.DirFS(folder)); err != nil {
					t.Fatal(err)
				}
				script := exec.Command("sh", "-ex", "open.sh")
				script.Dir, script.Env = copied, append(os.Environ(), "CLOAKPIPE_HOME="+copied, "PATH="+filepath.Dir(binary)+":"+filepath.Dir(programs.Find(t, "psql"))+":"+os.Getenv("PATH"))
				if engine == "PostgreSQL" {
					script.Env = append(script.Env, "CLOAKPIPE_DB="+postgres.Start(t).URL)
				}
				if printed, err := script.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, printed)
				}
			})
		}
	}
}
