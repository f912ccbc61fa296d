package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Compiling a manifest and deciding a call both make far more garbage than they keep.
// At Go's default of 100, they take about a tenth more processor time.
const gcPercent = 200

// inferGCPercent is for `infer`, whose heap is mostly the calls that it has read.
const inferGCPercent = 50

// tuneCollector leaves a user's GOGC in force. The runtime obeys GOMEMLIMIT at any percentage.
func tuneCollector(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// heapBudget trades time for memory as the heap grows. Unlike a fixed memory limit, it never has the collector run without pause.
type heapBudget struct {
	// percent holds while the heap stays under bytes. After that it falls, as far as leastPercent.
	percent, leastPercent int
	bytes                 uint64
	// growsFast: the heap can double before the percentage has been lowered, so a memory limit moves up ahead of it.
	growsFast bool
}

var (
	// A language server runs all day beside an editor, and collects between keystrokes.
	editorHeap = heapBudget{percent: 100, leastPercent: 40, bytes: 50 << 20}
	// A gate keeps little, and each collection delays a few calls. A large heap is mostly open connections, which are no garbage.
	gateHeap = heapBudget{percent: 400, leastPercent: 100, bytes: 32 << 20}
	// Only a file near the limits takes a check of a few files this far.
	fewFilesHeap = heapBudget{percent: gcPercent, leastPercent: 10, bytes: 240 << 20, growsFast: true}
	// The heap grows with the number of manifests, and holding it down would more than double the time.
	manyFilesHeap = heapBudget{percent: gcPercent, leastPercent: 100, bytes: 240 << 20}
)

func checkHeap(files int) heapBudget {
	if files > 500 {
		return manyFilesHeap
	}
	return fewFilesHeap
}

func (b heapBudget) percentFor(live uint64) int {
	return min(max(int(100*b.bytes/max(live, 1<<20))-100, b.leastPercent), b.percent)
}

// limitFor leaves a tenth more for what the runtime needs beside the heap.
func (b heapBudget) limitFor(live uint64) int64 {
	heap := max(b.bytes, live+live*uint64(b.leastPercent)/100)
	return int64(heap + heap/10)
}

// holdDownHeap tunes the collector now, and again after each collection.
func holdDownHeap(budget heapBudget) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	tuneCollector(budget.percentFor(live[0].Value.Uint64()))
	if budget.growsFast && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget.limitFor(live[0].Value.Uint64()))
	}
	runtime.AddCleanup(new(*byte), holdDownHeap, budget)
}
