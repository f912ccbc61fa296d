package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// markReaders are the marks that some manifests and their policies read. The zero value has none.
type markReaders struct {
	named map[string]bool
	// mayReadAny: a policy uses the whole set, or an error may hide a reader.
	mayReadAny bool
}

// add takes a manifest and its policy, or nil.
func (r *markReaders) add(m *manifest.Manifest, set *policy.Set) {
	if r.named == nil {
		r.named = map[string]bool{}
	}
	r.mayReadAny = r.mayReadAny || m.HasErrors() || set.HasErrors() || m.HasPolicy() != (set != nil) || m.UnknownMarks(set.Marks()) != nil
	for _, tool := range m.Tools {
		for _, flow := range tool.WhenMarked {
			for _, mark := range flow.Marks {
				r.named[mark.Text] = true
			}
		}
	}
	for i := 0; !r.mayReadAny && set != nil && i < len(set.Policies); i++ {
		if p := set.Policies[i]; p.IsForRelease(m.Release) {
			named, isAny := policymodel.MarksRead(p)
			r.mayReadAny = isAny
			for _, mark := range named {
				r.named[mark.Name.Text] = true
			}
		}
	}
}

func (r *markReaders) reads(mark string) bool { return r.mayReadAny || r.named[mark] }

func unusedMark(at source.Span, mark string) diag.Diagnostic {
	return diag.Warnf(diag.UnusedMark, at, "no `when_marked` and no policy reads the mark %s, so it holds nothing back", diag.Quote(mark))
}

// unusedMarks gives unused-mark for a manifest's own tools. A rules file may set a mark for the sake of any manifest that includes it.
func unusedMarks(m *manifest.Manifest, set *policy.Set) (found []finding) {
	if m.IsRulesFile() || !slices.ContainsFunc(m.OwnTools(), func(tool *manifest.Tool) bool { return tool.Marks != nil }) {
		return nil
	}
	var readers markReaders
	readers.add(m, set)
	for _, tool := range m.OwnTools() {
		for _, mark := range tool.Marks {
			if !readers.reads(mark.Text) {
				found = append(found, finding{Diagnostic: unusedMark(mark.Span(), mark.Text), node: mark, start: mark.Span().Start})
			}
		}
	}
	return found
}

// UnusedPolicyMarks gives unused-mark for the @marks of one policy file that none of its users reads.
func UnusedPolicyMarks(set *policy.Set, users []PolicyUser) (found []diag.Diagnostic) {
	if set.Marks() == nil {
		return nil
	}
	var r markReaders
	for _, user := range users {
		r.add(user.Manifest, user.Policy)
	}
	for _, p := range set.Policies {
		annotation, _ := p.Annotation("marks")
		written, from := annotation.Span.In(set.Report.File.Text), 0
		for _, mark := range p.Marks() {
			at := annotation.Span // where an escape spells the mark
			if i := strings.Index(written[from:], mark); i >= 0 {
				from += i + len(mark)
				at = source.Span{Start: at.Start + from - len(mark), End: at.Start + from}
			}
			if !r.reads(mark) {
				found = append(found, unusedMark(at, mark))
			}
		}
	}
	return found
}
