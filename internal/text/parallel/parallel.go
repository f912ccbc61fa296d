// Package parallel runs independent tasks on all processors.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Worthwhile is the fewest items for which another goroutine saves time.
const Worthwhile = 8

// Map gives each item's result, in order. A panic in work is raised again in the caller, which may be ready for it.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var next atomic.Int64
	var panicked atomic.Pointer[string]
	drain := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			results[i] = work(items[i])
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/Worthwhile) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			drain()
		})
	}
	defer func() {
		workers.Wait()
		if panicked.Load() != nil {
			panic(*panicked.Load())
		}
	}()
	drain()
	return results
}
