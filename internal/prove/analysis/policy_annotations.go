package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

var (
	knownAnnotations = []string{"approval", "hint", "id", "marks"}
	// otherNames are those that spelling alone would judge wrongly. Each has what it stands for, or "" if it is a note of the author's own.
	otherNames = map[string]string{
		"approvers": "approval", "require_approval": "approval", "requires_approval": "approval", "needs_approval": "approval",
		"remark": "", "remarks": "", "lint": "",
	}
)

// checkAnnotations gives policy-unknown-annotation and policy-idle-annotation.
func (r *review) checkAnnotations(p *policy.Policy) {
	for _, annotation := range p.Annotations {
		key := annotation.Key
		switch {
		case key.Text == "approval" && !p.Permits():
			r.report(diag.Warnf(diag.PolicyIdleAnnotation, annotationSpan(p, key.Text),
				"a forbid refuses the call and asks nobody; put `@approval` on a permit, and except these calls from the other permits"))
		case key.Text == "marks" && !p.Permits():
			r.report(diag.Warnf(diag.PolicyIdleAnnotation, annotationSpan(p, key.Text), "a forbid sets no marks, since its call is never forwarded; put `@marks` on a permit"))
		case !slices.Contains(knownAnnotations, key.Text):
			r.checkAnnotationName(p, key)
		}
	}
}

func (r *review) checkAnnotationName(p *policy.Policy, key cedar.Name) {
	meant, isListed := otherNames[key.Text]
	if near := spell.Nearest(key.Text, knownAnnotations); !isListed && near != nil {
		meant = near[0]
	}
	if _, has := p.Annotation(meant); has || meant == "" {
		return
	}
	d := diag.Warnf(diag.PolicyUnknownAnnotation, key.Span, "the gate ignores the annotation %s", diag.Quote(key.Text))
	r.report(d.WithGuesses(meant).WithFix("change to "+diag.Quote(meant), diag.Edit{Span: key.Span, Text: meant}))
}

// annotationSpan reaches from the @ of an annotation that the policy has to its end.
func annotationSpan(p *policy.Policy, key string) source.Span {
	annotation := p.Annotations[slices.IndexFunc(p.Annotations, func(a cedar.Annotation) bool { return a.Key.Text == key })]
	span := annotation.Key.Span.To(annotation.Value.Span)
	span.Start = strings.LastIndexByte(p.File.Text[:span.Start], '@')
	if annotation.Value.Quoted {
		span.End += strings.IndexByte(p.File.Text[span.End:], ')') + 1
	}
	return span
}
