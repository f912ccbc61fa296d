package cover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

var outcomeWords = map[decision.Outcome]string{decision.Allow: "goes through", decision.RequireApproval: "waits for approval", decision.Deny: "is refused"}

func (w *writer) nameOfPassing(t *trial) string {
	return w.Tool.Name + " " + outcomeWords[t.verdict.Outcome]
}

// nameOf says what becomes of the call, and then why the test is there.
func (w *writer) nameOf(way suite.Way, t *trial) string {
	return w.nameOfPassing(t) + " " + w.circumstance(way, t)
}

func (w *writer) circumstance(way suite.Way, t *trial) string {
	either := func(ifHolds, ifNot string) string {
		if way.Holds {
			return ifHolds
		}
		return ifNot
	}
	switch {
	case way.Rule != nil:
		return w.circumstanceOfRule(way, t)
	case way.Condition != nil:
		return either("when "+strings.Join(strings.Fields(way.Condition.When.Node.Text), " "), "when its condition is false")
	case way.Policy != nil:
		return "when the policy " + way.Policy.ID + either(" holds", " does not hold")
	}
	if i := slices.IndexFunc(w.Tool.WhenMarked, func(flow manifest.Flow) bool { return flow.Node == way.Entry }); i >= 0 {
		return either("unless", "once") + " the task is marked " + diag.List(manifest.Texts(w.Tool.WhenMarked[i].Marks), "and")
	}
	if i := slices.IndexFunc(w.Tool.Limits, func(limit manifest.Limit) bool { return limit.Node == way.Entry }); i >= 0 {
		return either("within", "above") + " its limit of " + strings.ReplaceAll(w.Tool.Limits[i].String(), "`", "")
	}
	return either("after ", "before ") + way.Entry.Text
}

func (w *writer) circumstanceOfRule(way suite.Way, t *trial) string {
	name := placeOf(way.Rule, w.Tool.Args, "", map[*rule.Rule]bool{})
	switch {
	case way.Holds:
		return "with " + name
	case t.verdict.Reason == rule.ArgumentMissing && t.restsOn(way):
		return "without " + name
	case t.verdict.Reason == rule.ScopeMismatch:
		return "when " + name + " is not from this task"
	}
	return "when " + name + " breaks its rule"
}

// placeOf words where a rule stands inside another, which has a name. It is "" if the rule is not there.
func placeOf(wanted, parent *rule.Rule, name string, isVisited map[*rule.Rule]bool) string {
	if parent == wanted {
		return name
	}
	if isVisited[parent] {
		return ""
	}
	isVisited[parent] = true
	for _, inner := range parent.Inner() {
		var innerName string
		switch i := slices.Index(parent.AnyOf, inner); {
		case i >= 0:
			innerName = fmt.Sprintf("%s (form %d)", name, i+1)
		case inner == parent.Items:
			innerName = "an item of " + name
		case inner == parent.Others:
			innerName = "another member of " + name
		case name == "":
			innerName = inner.Key.Text
		case strings.Contains(name, " "):
			innerName = inner.Key.Text + " in " + name
		default:
			innerName = name + "." + inner.Key.Text
		}
		if found := placeOf(wanted, inner, innerName, isVisited); found != "" {
			return found
		}
	}
	return ""
}
