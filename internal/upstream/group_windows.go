package upstream

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup ends the whole tree at once, since Windows has no gentler signal.
func terminateGroup(leader *os.Process) (remains bool) {
	killGroup(leader)
	return false
}

func groupRemains(*os.Process) bool { return false }

func killGroup(leader *os.Process) {
	// While the handle is held, the id cannot be another process's.
	_ = leader.WithHandle(func(uintptr) { _ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() })
}
