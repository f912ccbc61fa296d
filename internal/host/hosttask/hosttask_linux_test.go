package hosttask

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAProcessHasOneIDWhateverItsName(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		t.Fatal(err)
	}
	oddName := filepath.Join(t.TempDir(), "a) 1 2 (b")
	if err := os.Symlink(sleep, oddName); err != nil {
		t.Fatal(err)
	}
	host := &exec.Cmd{Path: oddName, Args: []string{"sleep", "60"}}
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	first, err := idOf(host.Process.Pid)
	again, _ := idOf(host.Process.Pid)
	other, _ := ID()
	started, _ := startOf(host.Process.Pid)
	if err != nil || first != again || first == other || strings.HasSuffix(started, "\n0") {
		t.Errorf("%s, then %s, and %s for another process; it started at %q: %v", first, again, other, started, err)
	}
	_ = host.Process.Kill()
	_ = host.Wait()
	if id, err := idOf(host.Process.Pid); err == nil {
		t.Errorf("a process that has ended is %s", id)
	}
}
