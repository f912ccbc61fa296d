package rule

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Environment is all that a rule may consult besides the value.
type Environment struct {
	Task jsonval.Object
	// Resolve follows links. Without it, a path is judged only as it is written.
	Resolve typed.Resolve
	// Results is nil where no history is kept, as in a task without an id.
	Results Results
}
