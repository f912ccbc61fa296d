package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// A witness may be a string of a million letters. JSON has it whole.
const maxWitness = 400

var verdictWords = map[change.Direction]string{
	change.Same:     "no call is decided differently",
	change.Narrower: "the agent can do less than before, and nothing more",
	change.Wider:    "the agent can do more than before",
	change.Mixed:    "the agent can do more in some places, and less in others",
	change.Unknown:  "nothing is shown to be wider, but some changes need a person's eye",
}

var directionColours = map[change.Direction]Colour{change.Wider: Red, change.Mixed: Red, change.Unknown: Yellow, change.Narrower: Green, change.Same: Green}

// subjectOf names a change's place.
func subjectOf(c change.Change) string {
	subject := strings.TrimSpace(strings.TrimSpace(c.Tool+" "+c.Prompt) + " " + c.Path)
	if c.File != "" {
		subject = strings.TrimSuffix(c.File+": "+subject, ": ")
	}
	return subject
}

// describeWitness describes a call in words. show formats the user's text in it.
func describeWitness(w *change.Witness, show func(string) string) string {
	text := fmt.Sprintf("%s → %s for %s", w.Before, w.After, show(Shortened(string(w.Arguments), maxWitness)))
	if string(w.Task) != "{}" {
		text += " in the task " + show(Shortened(string(w.Task), maxWitness))
	}
	for _, name := range slices.Sorted(maps.Keys(w.Counters)) {
		text += fmt.Sprintf(", with %s at %d", show(name), w.Counters[name])
	}
	if !w.Time.IsZero() {
		text += ", at " + w.Time.Format(time.RFC3339)
	}
	return text
}

// describeHistory has a line for each of a witness's earlier calls, or for the first and last of many.
func describeHistory(steps []decision.Step, show func(string) string) (lines []string) {
	const most = 6
	for i, step := range steps {
		switch {
		case len(steps) <= most || i < most-2 || i == len(steps)-1:
			line := "after " + show(claim.Describe(step))
			if step.IsApproved {
				line += ", approved"
			}
			lines = append(lines, line)
		case i == most-2:
			lines = append(lines, fmt.Sprintf("after %d more calls", len(steps)-most+1))
		}
	}
	return lines
}

// Changes writes a comparison for a terminal.
func Changes(w io.Writer, changes []change.Change, palette Palette) error {
	var text strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&text, "%s %s: %s\n", palette.Paint(directionColours[c.Direction], fmt.Sprintf("%-8s", c.Direction)),
			palette.Paint(Bold, diag.Printable(subjectOf(c))), diag.Printable(c.Message))
		if c.Witness != nil {
			fmt.Fprintf(&text, "%9s%s\n", "", describeWitness(c.Witness, diag.Printable))
			for _, line := range describeHistory(c.Witness.Steps, diag.Printable) {
				fmt.Fprintf(&text, "%11s%s\n", "", line)
			}
		}
	}
	verdict := change.Verdict(changes)
	_, err := fmt.Fprintf(w, "%s%s %s\n", &text, palette.Paint(directionColours[verdict], string(verdict)+":"), verdictWords[verdict])
	return err
}

// ChangesInMarkdown writes a comparison for a pull request, with what is wider first.
func ChangesInMarkdown(w io.Writer, changes []change.Change) error {
	var text strings.Builder
	verdict := change.Verdict(changes)
	fmt.Fprintf(&text, "## cloakpipe diff: %s\n\n%s.\n", verdict, strings.ToUpper(verdictWords[verdict][:1])+verdictWords[verdict][1:])
	for _, direction := range []change.Direction{change.Wider, change.Unknown, change.Narrower} {
		heading := "\n### " + strings.ToUpper(string(direction[:1])) + string(direction[1:]) + "\n\n"
		for _, c := range changes {
			if c.Direction != direction {
				continue
			}
			fmt.Fprintf(&text, "%s- %s: %s\n", heading, Code(subjectOf(c)), Code(c.Message))
			heading = ""
			if c.Witness != nil {
				fmt.Fprintf(&text, "  - %s\n", describeWitness(c.Witness, Code))
				for _, line := range describeHistory(c.Witness.Steps, Code) {
					fmt.Fprintf(&text, "    - %s\n", line)
				}
			}
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
