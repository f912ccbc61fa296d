// Package parallel spreads independent pieces of work over the processors.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Worthwhile is the fewest tools or the like for which that pays.
const Worthwhile = 8

// Map gives each item's result, in order. A panic in work is raised again in the caller, which may be ready for it.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var next atomic.Int64
	var fault atomic.Pointer[string]
	drain := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			results[i] = work(items[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/Worthwhile) {
		helpers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			drain()
		})
	}
	defer func() {
		helpers.Wait()
		if fault.Load() != nil {
			panic(*fault.Load())
		}
	}()
	drain()
	return results
}
