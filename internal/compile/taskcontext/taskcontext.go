// Package taskcontext reads a task context: the JSON object that tells a gate which task an agent works on.
package taskcontext

import (
	"errors"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Why a text is no task context.
var (
	ErrNotJSON   = errors.New("it is not strict JSON")
	ErrNotObject = errors.New("it is not a JSON object")
	ErrOverflow  = errors.New("it holds a number beyond a float64")
)

// Parse reads a task context. With ErrOverflow it gives the object too, which is of use as a sample but not to a gate.
func Parse(text string) (jsonval.Object, error) {
	value, err := jsonval.Parse(text)
	if err != nil {
		return nil, ErrNotJSON
	}
	task, isObject := value.(jsonval.Object)
	switch {
	case !isObject:
		return nil, ErrNotObject
	case jsonval.Overflows(task):
		return task, ErrOverflow
	}
	return task, nil
}
