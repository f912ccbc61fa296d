package workspace

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Outcome is the last that is known of a test or a claim.
type Outcome struct {
	// One of Test and Claim is set. Their own places may be in an earlier version of the file.
	Test  *suite.Result
	Claim *suite.Judgement
	Tool  string
	// Name is the place of its entry `name`.
	Name source.Span
	// IsStale means that an error keeps it from running, and that the result is from before that error.
	IsStale bool

	failure *diag.Diagnostic
	// written is its text, which starts at start.
	written string
	start   int
}

// KeepLastResults is for an editor, in which files have errors most of the time. A test or a claim that an error keeps from running
// then keeps its last result, marked as not run.
func (w *Workspace) KeepLastResults() { w.keepsResults = true }

func outcomesOf(run *Run) []Outcome {
	outcomes := make([]Outcome, 0, len(run.Results)+len(run.Claims))
	add := func(o Outcome, n *syntax.Node, name syntax.Pair) {
		o.Name, o.written, o.start = name.Span(), n.Written(), n.Span().Start
		outcomes = append(outcomes, o)
	}
	for i, result := range run.Results {
		add(Outcome{Test: &run.Results[i], Tool: result.Call.Tool, failure: result.Failure}, result.Node, result.Spec.Name.Entry)
	}
	for i, judgement := range run.Claims {
		add(Outcome{Claim: &run.Claims[i], Tool: judgement.Spec.Tool.Value, failure: judgement.Failure}, judgement.Node, judgement.Spec.Name.Entry)
	}
	return outcomes
}

// staleOutcomes are the earlier outcomes that have no fresh one, and whose text is still in the file. It looks for that text,
// since an error may have kept it out of the tree.
func staleOutcomes(earlier, fresh []Outcome, file *source.File) (stale []Outcome) {
	isTaken, isFresh := map[int]bool{}, map[string]bool{}
	for _, o := range fresh {
		isTaken[o.start], isFresh[o.written] = true, true
	}
	moved := 0 // most have moved as far as the one before them
	for _, o := range earlier {
		if isFresh[o.written] {
			continue
		}
		start := o.start + moved
		if start < 0 || start > len(file.Text) || !strings.HasPrefix(file.Text[start:], o.written) {
			start = strings.Index(file.Text, o.written)
		}
		if start < 0 || isTaken[start] || strings.Contains(file.Text[file.Line(file.LineOf(start)).Start:start], "#") {
			continue
		}
		isTaken[start], moved = true, start-o.start
		stale = append(stale, o.staleAt(start))
	}
	return stale
}

const notRun = "not run, because of an error; the last result: "

// staleAt drops the failure's fixes and related places, which are in earlier versions of their files.
func (o Outcome) staleAt(start int) Outcome {
	whole := source.Span{Start: o.start, End: o.start + len(o.written)}
	moved := func(span source.Span) source.Span {
		if !whole.Covers(span) {
			span = whole // it came through an alias
		}
		return span.Shift(start - o.start)
	}
	if d := o.failure; d != nil {
		o.failure = &diag.Diagnostic{Code: d.Code, Severity: d.Severity, Span: moved(d.Span), Message: notRun + strings.TrimPrefix(d.Message, notRun)}
	}
	o.Name = moved(o.Name)
	o.start, o.IsStale = start, true
	return o
}
