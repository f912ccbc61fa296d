package claim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Steps are all the calls, the last one too.
func (w *Witness) Steps() []decision.Step {
	return append(slices.Clip(w.Before), decision.Step{Tool: w.Tool, Arguments: w.Arguments})
}

// JSON is the witness in the form of a test.
func (w *Witness) JSON() jsonval.Object {
	before := make(jsonval.Array, len(w.Before))
	for i, step := range w.Before {
		before[i] = step.JSON()
	}
	object := jsonval.Object{"before": before, "tool": w.Tool, "args": w.Arguments}
	if len(w.Counters) > 0 {
		object["counters"] = w.Counters.JSON()
	}
	if !w.Time.IsZero() {
		object["time"] = w.Time.Format(time.RFC3339)
	}
	if w.Task != nil {
		object["task_context"] = w.Task
	}
	return object
}

// Summary is the witness on one line, as in "2 calls that add up to 101: pay { n: 100 }, then pay { n: 1 }".
func (w *Witness) Summary() string {
	steps := w.Steps()
	summary := "the call " + Describe(steps[0])
	if len(steps) > 1 {
		summary = fmt.Sprintf("%d calls", len(steps))
		if w.Sum != nil {
			summary += " that add up to " + jsonval.Decimal(w.Sum)
		}
		const most = 4
		var calls []string
		for i, step := range steps {
			if len(steps) <= most || i < most-2 || i == len(steps)-1 {
				calls = append(calls, Describe(step))
			} else if i == most-2 {
				calls = append(calls, fmt.Sprintf("%d more", len(steps)-most+1))
			}
		}
		summary += ": " + strings.Join(calls, ", then ")
	}
	if len(w.Counters) > 0 {
		summary += ", with the counters at " + spellValue(w.Counters.JSON())
	}
	if !w.Time.IsZero() {
		summary += ", at " + w.Time.Format("15:04 UTC on Monday 2006-01-02")
	}
	return summary
}

// Describe is one call on one line, with what it must return.
func Describe(step decision.Step) string {
	words := diag.Printable(step.Tool)
	if arguments, _ := step.Arguments.(jsonval.Object); len(arguments) > 0 {
		words += " " + spellValue(arguments)
	}
	if step.Result != nil {
		words += " → " + spellValue(step.Result)
	}
	return words
}

func spellValue(value jsonval.Value) string {
	const most = 160
	text := []rune(manifest.SpellValue(value))
	if len(text) > most {
		text = append(text[:most], '…')
	}
	return diag.Printable(string(text))
}
