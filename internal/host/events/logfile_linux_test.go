package events

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFullLogIsCounted(t *testing.T) {
	d, registry := newQuickDispatcher(t, Config{LogFile: "/dev/full"}, io.Discard)
	d.Start(nil)
	d.Emit(denial())
	d.Close()
	same(t, counted(t, registry, "log", "failed"), 1)
}

func TestABlockedLogHoldsUpNothing(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	d, registry := newQuickDispatcher(t, Config{LogFile: pipe}, io.Discard)
	for range queueSize + 5 {
		d.Emit(denial())
	}
	d.Start(nil)
	d.Close()
	same(t, []int{counted(t, registry, "log", "delivered"), counted(t, registry, "log", "dropped")}, []int{0, 5})
	_, err := os.ReadFile(pipe) // which lets the writer go
	must(t, err)
}
