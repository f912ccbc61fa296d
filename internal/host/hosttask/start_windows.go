package hosttask

import (
	"strconv"

	"golang.org/x/sys/windows"
)

func startOf(pid int) (string, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return "", err
	}
	defer windows.CloseHandle(process)
	var created, exited, inKernel, inUser windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &exited, &inKernel, &inUser); err != nil {
		return "", err
	}
	return strconv.FormatInt(created.Nanoseconds(), 10), nil
}
