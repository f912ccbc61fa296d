package claim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// whyVacuous is "" unless a claim holds for a reason that is seldom what its author means, such as that no call can pass at all.
func (in *inquiry) whyVacuous(reachable []state) string {
	if len(in.Args) == 0 && in.After == nil && in.Over == nil {
		return ""
	}
	why := in.whyNeverCalled(in.target, "the tool", reachable)
	for _, c := range in.callables[1:] {
		if slices.Contains(in.After, c.tool.Name) {
			why = cmp.Or(why, in.whyNeverCalled(c, diag.Printable(c.tool.Name), reachable))
		}
	}
	for _, claimed := range in.Args {
		why = cmp.Or(why, in.whyNeverMatched(in.target.tool.Args.Member(claimed.Key.Text), claimed))
	}
	return why
}

func (in *inquiry) whyNeverCalled(c *callable, name string, reachable []state) string {
	if why := decision.WhyUncallable(c.tool, in.task); why != "" {
		return "no call to " + name + " passes in this task context: " + why
	}
	isCallable := func(s state) bool { return len(in.moves(c, s)) > 0 }
	if slices.ContainsFunc(reachable, isCallable) || in.budget.IsSpent() {
		return ""
	}
	return "no call to " + name + " passes without an approval in this task context"
}

// whyNeverMatched finds a path that the task context lacks, and a word that is nearly one of those that the tool's rule lists.
func (in *inquiry) whyNeverMatched(own, claimed *rule.Rule) string {
	if path := in.absentPath(claimed); path != nil {
		return "the task context has no " + diag.Printable(strings.Join(path, "."))
	}
	listed := wordsOf(own)
	for _, word := range wordsOf(claimed) {
		near := spell.Completions(word, listed)
		if len(near) > 0 && !slices.Contains(listed, word) {
			return diag.Quote(claimed.Key.Text) + " is never " + diag.Quote(word) + "; the tool's rule lists " + diag.Quote(near[0])
		}
	}
	return ""
}

// absentPath is one that a rule, or a rule inside it, reads from the task context in vain. It is nil if there is none.
func (in *inquiry) absentPath(claimed *rule.Rule) []string {
	isPresent := func(path []string) bool {
		_, present := jsonval.Lookup(in.task, path)
		return present
	}
	if claimed.Context != nil && claimed.OrPattern == nil && !slices.ContainsFunc(claimed.Context, isPresent) {
		return claimed.Context[0]
	}
	for _, folder := range rule.Get[manifest.Path](claimed).Under {
		if folder.TaskPath != nil && !isPresent(folder.TaskPath) {
			return folder.TaskPath
		}
	}
	for _, inner := range claimed.Inner() {
		if path := in.absentPath(inner); path != nil {
			return path
		}
	}
	return nil
}

func wordsOf(r *rule.Rule) (words []string) {
	for _, value := range r.Values() {
		if word, _ := value.(string); word != "" {
			words = append(words, word)
		}
	}
	return words
}
