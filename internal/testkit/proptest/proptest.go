// Package proptest runs property tests from a fixed seed, so that a run passes or fails for everyone.
// To explore further: go test PACKAGE -rapid.seed=N -rapid.checks=100000.
package proptest

import (
	"flag"
	"strconv"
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

// CheckSlow is Check with a fifth as many inputs, for a property that takes tens of milliseconds on each.
// The test must not be parallel, since the number is a flag of the whole process.
func CheckSlow(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	checks := flag.Lookup("rapid.checks").Value
	all, _ := checks.(flag.Getter).Get().(int)
	_ = checks.Set(strconv.Itoa(max(all/5, 1)))
	defer func() { _ = checks.Set(strconv.Itoa(all)) }()
	Check(t, property)
}
