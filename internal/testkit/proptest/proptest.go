// Package proptest runs property tests from a fixed seed, so that a run passes or fails for everyone.
// To explore further: go test PACKAGE -rapid.seed=N -rapid.checks=100000.
package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check fails t with the smallest input it can find for which property fails.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out property tests")
	}
	rapid.Check(t, property)
}
