// Package lazy puts off what a package would otherwise do at every start of the program.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern when it is first needed.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
