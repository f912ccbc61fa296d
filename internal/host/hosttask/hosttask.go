// Package hosttask names a task after the process that started this one, for hosts that have no orchestrator.
package hosttask

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// ID is the same for all children of one process, and for those of no other.
func ID() (string, error) { return idOf(os.Getppid()) }

// idOf needs the start time because a system uses a process id again.
func idOf(pid int) (string, error) {
	started, err := startOf(pid)
	if err != nil {
		return "", fmt.Errorf("cannot tell when the host, which is process %d, was started: %w", pid, err)
	}
	digest := sha256.Sum256([]byte(started))
	return fmt.Sprintf("host-%d-%x", pid, digest[:6]), nil
}
