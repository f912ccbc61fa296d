package infer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// This file writes the top of a draft: what its author should look at first.

// Outlier is a call that is listed for review.
type Outlier struct {
	File string
	Line int
	// Subject and Why hold only what a draft may.
	Subject, Why string
	IsAllowed    bool
	// IsByHistory says that it shaped the rules, and is refused for what came before it or by a key of the old manifest.
	IsByHistory bool
}

// review replays the captures against the draft, and lists what it refuses.
func (d *drafter) review(captures *capture.Set, release *workspace.Release) (*Draft, error) {
	result := &Draft{Tools: len(release.Manifest.OwnTools()), Remarks: d.remarks}
	thin := d.thinEvidence()
	d.subjects, d.byPlace, d.rules, d.firstCalls = nil, nil, nil, nil // the replay needs the room
	again := replay.New(release.Manifest, release.Decider())
	err := captures.Each(func(captured *capture.Call) {
		verdict, objection := again.Decide(captured), ""
		if result.Calls < len(d.calls) {
			objection = d.calls[result.Calls].objection
		}
		result.Calls++
		isAllowed := verdict.Outcome != decision.Deny
		if isAllowed {
			result.Allowed++
		}
		if isAllowed && verdict.Outcome != decision.Allow {
			result.Approvals++
		}
		if isAllowed && (objection == "" || objection == callFailed) {
			return
		}
		outlier := Outlier{File: captured.File, Line: captured.Line, Subject: verdict.Tool, Why: objection, IsAllowed: isAllowed, IsByHistory: objection == ""}
		if !isName(outlier.Subject) {
			outlier.Subject = "(not shown)"
		}
		if outlier.IsByHistory {
			outlier.Why = strings.TrimSuffix(string(verdict.Reason)+" at "+verdict.Path, " at ")
		}
		result.Outliers = append(result.Outliers, outlier)
	})
	top := slices.Concat(
		[]string{"Inferred from " + render.Counted(result.Calls, "captured call") + ". What the agent did is not thereby right, so read each rule."},
		outlierNotes(result.Outliers), section("Few calls stand behind these, so their rules may be too narrow, or come from a trick:", thin),
		section("Changes to what the old manifest said:", d.remarks))
	lines := slices.Concat(draft.Comments(top...), []string{"", release.Manifest.Report.File.Text}, draft.Comments("This draft "+result.Score()+"."))
	result.File = source.New(d.Path, strings.ReplaceAll(strings.Join(lines, "\n"), "# \n", "#\n")+"\n")
	return result, err
}

// Score ends a sentence whose subject is the draft.
func (d *Draft) Score() string { return score(d.Allowed, d.Calls, d.Approvals) }

func score(allowed, calls, approvals int) string {
	text := fmt.Sprintf("allows %d of %s", allowed, render.Counted(calls, "captured call"))
	if approvals > 0 {
		text += fmt.Sprintf(", %d of them only with approval", approvals)
	}
	return text
}

func section(title string, entries []string) []string {
	if entries == nil {
		return nil
	}
	lines := []string{"", title}
	for _, entry := range entries {
		lines = append(lines, "- "+entry)
	}
	return lines
}

const (
	maxOutlierNotes  = 50
	maxPlacesPerNote = 5
)

// outlierNotes has one entry for the calls that stand out in one way.
func outlierNotes(outliers []Outlier) []string {
	type kind struct {
		subject, why string
		isAllowed    bool
	}
	var kinds []kind
	byKind := map[kind][]Outlier{}
	for _, o := range outliers {
		k := kind{o.Subject, o.Why, o.IsAllowed}
		if byKind[k] == nil {
			kinds = append(kinds, k)
		}
		byKind[k] = append(byKind[k], o)
	}
	if kinds == nil {
		return nil
	}
	slices.SortStableFunc(kinds, func(a, b kind) int { return cmp.Compare(a.subject, b.subject) })
	lines, rest := []string{"", "Review these calls. The draft refuses them; `cloakpipe infer --diff` shows examples."}, len(outliers)
	for _, k := range kinds[:min(len(kinds), maxOutlierNotes)] {
		note := k.subject + ": " + k.why
		if k.isAllowed {
			note += " (the rules allow it all the same)"
		}
		lines, rest = append(lines, "- "+note, "    "+places(byKind[k])), rest-len(byKind[k])
	}
	if rest > 0 {
		lines = append(lines, "- "+render.Counted(rest, "more call"))
	}
	return lines
}

func places(outliers []Outlier) string {
	var parts []string
	for _, o := range outliers[:min(len(outliers), maxPlacesPerNote)] {
		if len(parts) > 0 && o.File == outliers[len(parts)-1].File {
			parts = append(parts, fmt.Sprint(o.Line))
		} else {
			parts = append(parts, fmt.Sprintf("%s:%d", filepath.Base(o.File), o.Line))
		}
	}
	if rest := len(outliers) - len(parts); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more", rest))
	}
	return diag.List(parts, "and")
}

// thinEvidence names the subjects and the rules that few calls stand behind.
func (d *drafter) thinEvidence() (entries []string) {
	for _, s := range d.subjects {
		rules, isDrafted := d.rules[s]
		name, calls := cmp.Or(s.key, s.name, s.method), s.arguments.kept().calls()
		switch {
		case !isDrafted, d.isIncluded(s.old):
		case calls < enoughCalls:
			entries = append(entries, name+" ("+render.Counted(calls, "call")+")")
		case s.method == capture.ReadResource:
			if slices.ContainsFunc(rules, func(r *drafted) bool { return r.calls < enoughCalls }) {
				entries = append(entries, "some of the resources")
			}
		default:
			entries = append(entries, thinRules(name+": ", rules)...)
		}
	}
	slices.Sort(entries)
	return entries
}
