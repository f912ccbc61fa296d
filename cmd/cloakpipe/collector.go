package main

import (
	"os"
	"runtime/debug"
)

// Compiling a manifest and deciding a call both make far more garbage than they keep.
// At Go's default of 100, they take about a tenth more processor time.
const gcPercent = 200

// serviceGCPercent is for a gate that listens. Its heap is mostly open connections, which are no garbage.
const serviceGCPercent = 100

// inferGCPercent is for `infer`, whose heap is mostly the calls that it has read.
const inferGCPercent = 50

// tuneCollector leaves a user's GOGC in force. The runtime obeys GOMEMLIMIT at any percentage.
func tuneCollector(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
