package main

import (
	"runtime/debug"
	"testing"
)

func TestAUsersCollectorSettingsStay(t *testing.T) {
	const usersPercent, usersLimit = 70, 1 << 40
	defer debug.SetGCPercent(debug.SetGCPercent(usersPercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(usersLimit))
	for variable, want := range map[string]int{"70": usersPercent, "": gcPercent} {
		t.Setenv("GOGC", variable)
		tuneCollector(gcPercent)
		percent, limit := debug.SetGCPercent(usersPercent), debug.SetMemoryLimit(usersLimit)
		if percent != want || limit != usersLimit {
			t.Errorf("with GOGC=%s the percentage is %d, and the limit %d", variable, percent, limit)
		}
	}
}
