package ide

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Tallies are those of the manifests that have a document's tools, and captures. They may be from before the last edit.
type Tallies []ManifestTally

// ManifestTally is what the manifest at Path makes of its captured calls.
type ManifestTally struct {
	Path string
	*replay.Tally
}

// Summary is a lens's title, and the plain text that it has no room for.
type Summary struct{ Title, Text string }

// OfTool has a summary for each manifest.
func (all Tallies) OfTool(name string) (summaries []Summary) {
	for _, each := range all {
		if tally := each.Tools[name]; tally != nil {
			title := all.origin(each) + passing(tally)
			summaries = append(summaries, Summary{Title: title, Text: diag.Quote(name) + ": " + title + "." + whyRefused(tally, func(reason string) string { return reason })})
		}
	}
	return summaries
}

// origin tells the manifests that include one rules file apart.
func (all Tallies) origin(one ManifestTally) string {
	if len(all) == 1 {
		return ""
	}
	return diag.Printable(filepath.Base(filepath.Dir(one.Path))+"/"+filepath.Base(one.Path)) + ": "
}

func passing(tally *replay.ToolTally) string {
	if tally.Calls == 0 {
		return "no captured calls"
	}
	text := fmt.Sprintf("%d of %d captured calls pass", tally.Passed, tally.Calls)
	if tally.Calls == 1 {
		text = fmt.Sprintf("%d of 1 captured call passes", tally.Passed)
	}
	if tally.Approvals > 0 {
		text += fmt.Sprintf(", %d only with approval", tally.Approvals)
	}
	return text
}

// whyRefused is a sentence after a space, or "".
func whyRefused(tally *replay.ToolTally, show func(string) string) string {
	var parts []string
	for _, reason := range mostFirst(tally.Reasons) {
		parts = append(parts, fmt.Sprintf("%d as %s", tally.Reasons[reason], show(string(reason))))
	}
	if parts == nil {
		return ""
	}
	return " The gate would refuse " + diag.List(parts, "and") + "."
}

func mostFirst[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// OfNoTool speaks of the calls that no tool's lens counts.
func (all Tallies) OfNoTool() (summaries []Summary) {
	for _, each := range all {
		total := 0
		for _, count := range each.Undeclared {
			total += count
		}
		if total > 0 {
			summaries = append(summaries, Summary{
				Title: counted(total, "captured call") + " to undeclared tools",
				Text:  "The gate would refuse the calls to " + diag.QuotedList(mostFirst(each.Undeclared), "and") + ", which the manifest does not declare for their server.",
			})
		}
		if len(each.Damaged) > 0 {
			names := make([]string, len(each.Damaged))
			for i, path := range each.Damaged {
				names[i] = filepath.Base(path)
			}
			summaries = append(summaries, Summary{
				Title: counted(len(names), "capture") + " not read whole",
				Text:  "Lines that are damaged or very long were left out of " + diag.QuotedList(names, "and") + ". `cloakpipe infer --diff` names the first damaged one.",
			})
		}
		if each.IsPartial {
			summaries = append(summaries, Summary{Title: "only the newest captures are counted", Text: "There are more captures than the editor replays. `cloakpipe infer --diff` replays them all."})
		}
	}
	return summaries
}
