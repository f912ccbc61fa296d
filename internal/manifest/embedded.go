package manifest

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/syntax"
)

// MaxEmbedded is the most bytes in a pattern, a template or a condition.
const MaxEmbedded = 16 << 10

// Embedded is a string in one of the small languages.
type Embedded[T any] struct {
	Node   *syntax.Node
	Parsed T
	// Faulty: it has an error, or its key has.
	Faulty bool
}

// compileEmbedded parses a string, and moves its error from the string's value to the file.
func compileEmbedded[T any](c compiler, field *shape.Field[string], noun string, parse func(string) (T, *diag.Diagnostic)) *Embedded[T] {
	if !field.Usable() {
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
		c.Report(inFile.SafeIf(inFile.Code != diag.PatternSyntax)) // a pattern's fix is a guess at what should pass
	}
	return &Embedded[T]{Node: n, Parsed: parsed, Faulty: inValue != nil || field.Doubtful}
}

// argument is the rule for a path that a string names, or nil if it has none. It reports a path that is not declared.
func (c compiler) argument(tool *Tool, n *syntax.Node, path lang.Path, canSpell func(string) bool) *rule.Rule {
	last, depth := tool.Args.Follow(path.Names)
	if depth == len(path.Names) {
		return last
	}
	if last.TakesAnyMember() || last.Uncertain {
		return nil
	}
	undeclared := diag.Errorf(diag.UndeclaredArgument, n.Locate(path.Span), "%s has no argument %s", diag.Printable(tool.Name), diag.Quote(path.Names[0]))
	if depth > 0 {
		undeclared.Message = "the argument " + diag.Quote(strings.Join(path.Names[:depth], ".")) + " has no member " + diag.Quote(path.Names[depth])
	}
	declared := memberNames(last)
	switch near := spell.Nearest(path.Names[depth], declared); {
	case len(near) > 0:
		undeclared = undeclared.WithGuesses(near...)
		for _, name := range near {
			// A string that stands above its tool has come through an alias, and may be right where it is.
			if canSpell(name) && n.Span().Start > tool.Args.Key.Span().Start {
				undeclared = undeclared.WithFix("change to "+diag.Quote(name), n.Rewrite(diag.Edit{Span: path.Segment(depth), Text: name})...)
			}
		}
	case last.Type != rule.Object:
		undeclared.Message += "; it is of type " + string(last.Type)
	case len(declared) == 0:
		undeclared.Message += "; it declares none"
	default:
		undeclared.Message += "; it declares " + diag.QuotedList(declared, "and")
	}
	c.Report(undeclared)
	return nil
}

// No message needs more names than this, and a list of all of them for each error would be quadratic.
const maxNamesToOffer = 500

func memberNames(r *rule.Rule) []string {
	names := make([]string, min(len(r.Members), maxNamesToOffer))
	for i := range names {
		names[i] = r.Members[i].Key.Text
	}
	return names
}
