package analysis

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// maxInfos is how often one info is shown in a file. An editor is sent all of a file's diagnostics again at each keystroke.
const maxInfos = 50

// withFewInfos keeps the first maxInfos of each code, of which the last says how many follow. It keeps every warning.
func withFewInfos(report diag.Report) diag.Report {
	counts, last := map[diag.Code]int{}, map[diag.Code]int{}
	kept := report.Diagnostics[:0]
	for _, d := range report.Diagnostics {
		if d.Severity == diag.Info {
			counts[d.Code]++
			if counts[d.Code] > maxInfos {
				continue
			}
			last[d.Code] = len(kept)
		}
		kept = append(kept, d)
	}
	for code, count := range counts {
		if count > maxInfos {
			kept[last[code]].Message += fmt.Sprintf(" (and %d more like it below, not shown)", count-maxInfos)
		}
	}
	report.Diagnostics = kept
	return report
}
