package hosttask

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func startOf(pid int) (string, error) {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	return strconv.FormatInt(process.Proc.P_starttime.Nano(), 10), nil
}
