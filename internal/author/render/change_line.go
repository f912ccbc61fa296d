package render

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// An editor shows about this much of a line above the code.
const maxChangeLine = 200

// ChangesInBrief is one line with the verdict, and the witness of the change that matters most. That change is named if namesTool.
func ChangesInBrief(changes []change.Change, namesTool bool) string {
	order := []change.Direction{change.Wider, change.Unknown, change.Narrower}
	first := slices.MinFunc(changes, func(a, b change.Change) int {
		return slices.Index(order, a.Direction) - slices.Index(order, b.Direction)
	})
	line := string(change.Verdict(changes)) + ": "
	if namesTool {
		line += diag.Printable(first.Tool) + ": "
	}
	if first.Witness == nil {
		return Shortened(line+diag.Printable(first.Message), maxChangeLine)
	}
	return Shortened(line+witnessInOneLine(first.Witness), maxChangeLine)
}

// ChangesInSentences has every change and its witness, for a message that may lose its line ends.
func ChangesInSentences(changes []change.Change) string {
	sentences := make([]string, len(changes))
	for i, c := range changes {
		sentences[i] = string(c.Direction) + ": " + diag.Printable(subjectOf(c)+": "+c.Message)
		if c.Witness != nil {
			sentences[i] += "; " + witnessInOneLine(c.Witness)
		}
	}
	return strings.Join(sentences, ".\n") + "."
}

func witnessInOneLine(w *change.Witness) string {
	return strings.Join(slices.Insert(describeHistory(w.Steps, diag.Printable), 0, describeWitness(w, diag.Printable)), ", ")
}
