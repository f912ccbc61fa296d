//go:build unix

package upstream

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func terminateGroup(leader *os.Process) (remains bool) {
	return syscall.Kill(-leader.Pid, syscall.SIGTERM) == nil
}

func groupRemains(leader *os.Process) bool { return syscall.Kill(-leader.Pid, 0) == nil }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
