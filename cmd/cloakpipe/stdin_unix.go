//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// polledStdin makes stdin non-blocking, so that the thread that reads a call also decides it, and need not wake another.
// It leaves alone what others may share, such as a terminal.
func polledStdin() (stdin *os.File, restore func()) {
	in, err := os.Stdin.Stat()
	out, _ := os.Stdout.Stat()
	if err != nil || in.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || os.SameFile(in, out) || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	return os.NewFile(uintptr(syscall.Stdin), "stdin"), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}
