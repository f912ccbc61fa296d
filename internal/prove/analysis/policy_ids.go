package analysis

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// DuplicateIDs gives policy-duplicate-id for the policies of one file of a set that have the id of a policy in an earlier file.
func DuplicateIDs(set *policy.Set, file *source.File) (found []diag.Diagnostic) {
	first := map[string]*policy.Policy{}
	for _, p := range set.Policies {
		// A refusal never names a permit, so two files of one name may both have a first permit.
		if _, isNamed := p.Annotation("id"); !isNamed && p.Permits() {
			continue
		}
		earlier := first[p.ID]
		if earlier == nil {
			first[p.ID] = p
		} else if p.File == file && earlier.File != file {
			found = append(found, duplicateID(p).WithRelatedIn(earlier.File, idSpan(earlier), "the other is here"))
		}
	}
	return found
}

func duplicateID(p *policy.Policy) diag.Diagnostic {
	return diag.Warnf(diag.PolicyDuplicateID, idSpan(p), "two policies have the id %s, so a refusal cannot say which has decided", diag.Quote(p.ID))
}

func idSpan(p *policy.Policy) source.Span {
	if id, isNamed := p.Annotation("id"); isNamed {
		return id.Span
	}
	return p.Effect.Span
}
