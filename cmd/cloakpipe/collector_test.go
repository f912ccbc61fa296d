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

func TestALargerHeapIsCollectedSooner(t *testing.T) {
	budget := heapBudget{percent: 200, leastPercent: 25, bytes: 240 << 20}
	for liveMB, want := range map[uint64]int{0: 200, 80: 200, 120: 100, 160: 50, 240: 25, 4000: 25} {
		if got := budget.percentFor(liveMB << 20); got != want {
			t.Errorf("with %d MB in use the percentage is %d, want %d", liveMB, got, want)
		}
	}
}

func TestTheMemoryLimitStaysAheadOfTheHeap(t *testing.T) {
	budget := heapBudget{leastPercent: 10, bytes: 200 << 20}
	for liveMB, want := range map[uint64]int64{0: 220, 150: 220, 1000: 1210} {
		if got := budget.limitFor(liveMB<<20) >> 20; got != want {
			t.Errorf("with %d MB in use the limit is %d MB, want %d", liveMB, got, want)
		}
	}
}
