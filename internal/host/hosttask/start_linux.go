package hosttask

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// startField is the place of the start time in /proc/PID/stat, counted from the field after the program's name.
const startField = 19

// startOf includes the boot's id, since Linux counts the start time from the boot.
func startOf(pid int) (string, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", err
	}
	// The name is in parentheses, and may hold any character.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return "", errors.New("/proc gives no start time")
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(boot) + fields[startField], err
}
