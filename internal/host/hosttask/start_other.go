//go:build !linux && !darwin && !windows

package hosttask

import "errors"

func startOf(int) (string, error) { return "", errors.ErrUnsupported }
