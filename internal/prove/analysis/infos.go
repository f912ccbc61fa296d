package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// maxInfos is how often one info is shown in a file. An editor is sent all of a file's diagnostics again at each keystroke.
const maxInfos = 50

// withFewInfos keeps the first maxInfos of each code, of which the last says that more follow. It keeps every warning.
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
			kept[last[code]].Message += " (more infos like this one follow, and are not shown)"
		}
	}
	report.Diagnostics = kept
	return report
}

// infoQuota spares the work on infos that withFewInfos would drop. It allows one more, to show that there are more.
type infoQuota struct {
	counts map[infoKind]int
	// spent is a short list, and is asked about each info of each tool.
	spent []infoKind
}

type infoKind struct {
	file *source.File
	code diag.Code
}

func (q *infoQuota) isSpent(file *source.File, d *diag.Diagnostic) bool {
	return d.Severity == diag.Info && slices.Contains(q.spent, infoKind{file, d.Code})
}

// spend sets no quota for a code that a comment may ignore, since the comment must find its info.
func (q *infoQuota) spend(file *source.File, d *diag.Diagnostic) {
	kind := infoKind{file, d.Code}
	q.counts[kind]++
	if q.counts[kind] == maxInfos+1 && !mayIgnore(file, d.Code) {
		q.spent = append(q.spent, kind)
	}
}
