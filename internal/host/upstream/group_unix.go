//go:build unix

package upstream

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"sync"
	"syscall"
)

// group is a server's process group, with a watchdog that ends it if this process dies first.
type group struct {
	id int
	// release ends the watchdog, and waits for it.
	release func()
}

// watchdogScript reads the group's id, and then waits for the end of its input, which only this process's death brings.
// It then does as process.stop would have done.
const watchdogScript = `trap '' HUP INT TERM
read -r group || exit
read -r nothing
sleep "$1"
kill -TERM "-$group" || exit
sleep "$1"
kill -KILL "-$group"`

func startGroup(server *exec.Cmd) (*group, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "cloakpipe-watchdog", fmt.Sprint(gracePeriod.Seconds()))
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin"}
	// In a group of its own, it survives a signal to ours.
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A system with no shell is a container, whose processes all end with its first.
	if err := watchdog.Start(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	release := sync.OnceFunc(func() {
		if watchdog.Process != nil {
			_ = watchdog.Process.Kill()
			_ = watchdog.Wait()
		}
	})
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		release()
		return nil, err
	}
	// If we are killed before this line, the server has had no message yet, and only sees the end of its input.
	fmt.Fprintln(lifeline, server.Process.Pid)
	return &group{id: server.Process.Pid, release: release}, nil
}

func (g *group) terminate() (remains bool) { return syscall.Kill(-g.id, syscall.SIGTERM) == nil }

func (g *group) remains() bool { return syscall.Kill(-g.id, 0) == nil }

func (g *group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }
