package change

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

// cause describes the difference between the two tools that changes a sample's outcome.
func (c *comparison) cause(sample solve.Sample, direction Direction) (path, message string) {
	switch {
	case c.tools[0] == nil:
		return "", "the " + c.noun() + " is new"
	case c.tools[1] == nil:
		return "", "the " + c.noun() + " is gone"
	case sample.RefusedAt != nil:
		return sample.RefusedAt.Pointer, describeRules(sample.RefusedAt.Rules[0], sample.RefusedAt.Rules[1])
	case direction != Same && min(c.rankByRules(0, sample), c.rankByRules(1, sample)) == rank[decision.Deny]:
		return "", wentFrom("idempotency_key", spellTemplate(c.tools[0]), spellTemplate(c.tools[1]))
	}
	return "", wentFrom("approval", spellApproval(c.tools[0]), spellApproval(c.tools[1]))
}

func (c *comparison) noun() string {
	if c.sides[0].isOfPrompts {
		return "prompt"
	}
	return "tool"
}

func wentFrom(what, before, after string) string {
	return fmt.Sprintf("%s went from %s to %s", what, cmp.Or(before, "none"), cmp.Or(after, "none"))
}

func describeRules(before, after *rule.Rule) string {
	switch {
	case before == nil && after == solve.Anything:
		return "unlisted members now pass"
	case after == nil && before == solve.Anything:
		return "unlisted members no longer pass"
	case before == nil:
		return "it is newly declared, as " + manifest.SpellRule(after)
	case after == nil:
		return "it is no longer declared"
	case before == solve.Anything:
		return "it was unchecked, and is now " + manifest.SpellRule(after)
	case after == solve.Anything:
		return "it is now unchecked"
	case before.AnyOf != nil || after.AnyOf != nil:
		return describeUnions(before, after)
	}
	return cmp.Or(strings.Join(changedKeys(before, after), ", and "), "the rules inside it have changed")
}

func describeUnions(before, after *rule.Rule) string {
	outer := func(r *rule.Rule) *rule.Rule { return &rule.Rule{Required: r.Required, Nullable: r.IsNullable()} }
	parts := changedKeys(outer(before), outer(after))
	lost, gained := alternativesNotIn(before, after), alternativesNotIn(after, before)
	switch {
	case lost != "" && gained != "":
		parts = append(parts, "it takes "+gained+" in place of "+lost)
	case lost != "":
		parts = append(parts, "it no longer takes "+lost)
	case gained != "":
		parts = append(parts, "it also takes "+gained)
	}
	return cmp.Or(strings.Join(parts, ", and "), "its alternatives have changed")
}

// alternativesNotIn spells those of one rule that another lacks.
func alternativesNotIn(r, other *rule.Rule) string {
	bare := func(r *rule.Rule) (alternatives []*rule.Rule) {
		for _, alternative := range r.Alternatives() {
			own := *alternative
			own.Required, own.Nullable = false, false
			alternatives = append(alternatives, &own)
		}
		return alternatives
	}
	var spelt []string
	others := bare(other)
	for _, alternative := range bare(r) {
		if !slices.ContainsFunc(others, func(known *rule.Rule) bool { return rule.Equal(known, alternative) }) {
			spelt = append(spelt, manifest.SpellRule(alternative))
		}
	}
	return abridged(strings.Join(spelt, " or "))
}

func changedKeys(before, after *rule.Rule) (parts []string) {
	var keys []string
	values := [2]map[string]string{{}, {}}
	for i, r := range []*rule.Rule{before, after} {
		for _, entry := range manifest.RuleEntries(r) {
			values[i][entry.Key] = manifest.SpellValue(entry.Value)
			if !slices.Contains(keys, entry.Key) {
				keys = append(keys, entry.Key)
			}
		}
	}
	for _, key := range keys {
		if values[0][key] != values[1][key] {
			parts = append(parts, wentFrom(key, values[0][key], values[1][key]))
		}
	}
	return parts
}

func spellApproval(tool *manifest.Tool) string {
	switch {
	case tool.Approval == nil:
		return "never"
	case tool.Approval.When == nil:
		return "always"
	}
	return "when " + strings.TrimSpace(tool.Approval.When.Node.Text)
}

func spellTemplate(tool *manifest.Tool) string {
	if tool.IdempotencyKey == nil {
		return ""
	}
	return manifest.SpellName(tool.IdempotencyKey.Node.Text)
}

// templateVerdict leaves a changed key to the reviewer: it decides which calls count as one, and no single call shows that.
func (c *comparison) templateVerdict() []Change {
	before, after := spellTemplate(c.tools[0]), spellTemplate(c.tools[1])
	message := wentFrom("idempotency_key", before, after)
	if before == after || slices.ContainsFunc(c.found, func(found Change) bool { return found.Message == message }) {
		return nil
	}
	return []Change{c.change(Unknown, "", message)}
}

var strictness = map[manifest.Effect]int{manifest.Read: 0, manifest.Write: 1, manifest.Irreversible: 2}

// leniency orders what becomes of a call that comes again late: it is refused, it is answered as if it had run, or it runs.
var leniency = map[manifest.Repeat]int{"": 0, manifest.Replay: 1, manifest.Run: 2}

// repeatRise leaves it to templateVerdict to weigh a key against the other ways of running a call once.
func repeatRise(before, after *manifest.Tool) int {
	if before.IdempotencyKey != nil || after.IdempotencyKey != nil {
		return riseOf(before.Repeat == manifest.Run, after.Repeat == manifest.Run)
	}
	return leniency[after.Repeat] - leniency[before.Repeat]
}

func riseOf(before, after bool) int { return int(solve.Flag(after)) - int(solve.Flag(before)) }

// safeguards are the changes that alter no verdict, but alter how a call is retried or how long its approval lasts.
func (c *comparison) safeguards() (changes []Change) {
	if !c.isOnBothSides() {
		return nil
	}
	before, after := c.tools[0], c.tools[1]
	add := func(rise int, what, from, to string) {
		if rise != 0 {
			changes = append(changes, c.change(directionOf(rise), "", wentFrom(what, from, to)))
		}
	}
	changes = c.placementChanges()
	add(strictness[before.Effect]-strictness[after.Effect], "effect", string(before.Effect), string(after.Effect))
	if before.Effect != manifest.Read && after.Effect != manifest.Read {
		add(repeatRise(before, after), "repeat", string(before.Repeat), string(after.Repeat))
		if before.RetryErrors != after.RetryErrors {
			add(riseOf(before.RunsAgainAfterError(), after.RunsAgainAfterError()), "retry_errors", fmt.Sprint(before.RetryErrors), fmt.Sprint(after.RetryErrors))
		}
	}
	if c.sides[0].decider.MayNeedApproval(before) && c.sides[1].decider.MayNeedApproval(after) {
		ttl := func(a *manifest.Approval) (time.Duration, string) {
			if a == nil || a.TTL == 0 {
				return math.MaxInt64, "no limit"
			}
			return a.TTL, duration.Format(a.TTL)
		}
		old, from := ttl(before.Approval)
		current, to := ttl(after.Approval)
		add(cmp.Compare(current, old), "ttl", from, to)
	}
	return changes
}
