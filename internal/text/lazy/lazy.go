// Package lazy delays the compilation of regular expressions until their first use, so that the program starts quickly.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern when it is first needed.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
