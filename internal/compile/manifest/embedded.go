package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// MaxEmbedded is the most bytes in a pattern, a template or a condition.
const MaxEmbedded = 16 << 10

// Embedded is a string in one of the small languages.
type Embedded[T any] struct {
	Node   *syntax.Node
	Parsed T
	// Uncertain: it has an error, or its key has.
	Uncertain bool
}

// HasSameText reports whether two strings are the same. Either may be nil.
func (e *Embedded[T]) HasSameText(other *Embedded[T]) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Node.Text == other.Node.Text
}

// compileEmbedded parses a string, and moves its error from the string's value to the file.
func compileEmbedded[T any](c compiler, field *shape.Field[string], noun string, parse func(string) (T, *diag.Diagnostic)) *Embedded[T] {
	if !field.HasValue() {
		return nil
	}
	n := field.Node
	if len(n.Text) > MaxEmbedded {
		c.Report(diag.Errorf(diag.TooLarge, n.Span(), "this %s is longer than %d KiB", noun, MaxEmbedded>>10))
		return nil
	}
	parsed, inValue := parse(n.Text)
	if inValue != nil {
		inFile := diag.Errorf(inValue.Code, n.Locate(inValue.Span), "%s", inValue.Message)
		for _, related := range inValue.Related {
			inFile = inFile.WithRelated(n.Locate(related.Span), related.Message)
		}
		for _, fix := range inValue.Fixes {
			inFile = inFile.WithFix(fix.Title, n.Rewrite(fix.Edits...)...)
		}
		c.Report(inFile.SafeIf(len(inValue.Fixes) == 1 && inValue.Fixes[0].IsSafe))
	}
	return &Embedded[T]{Node: n, Parsed: parsed, Uncertain: inValue != nil || field.UncertainKey}
}
