package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// checkAlways gives policy-always, for `x != "a" || x != "b"`.
func (r *review) checkAlways(p *policy.Policy) {
	for e := range p.All() {
		if e.Form != cedar.Or {
			continue
		}
		excluded := map[string]string{}
		for _, test := range e.Operands {
			subject, value := exclusion(test)
			if earlier, has := excluded[subject]; has && subject != "" && earlier != value {
				r.report(diag.Warnf(diag.PolicyAlways, e.Span, "this always holds, since no value equals both %s and %s; to exclude both, join the tests with `&&`",
					diag.Quote(earlier), diag.Quote(value)))
			}
			excluded[subject] = value
		}
	}
}

// exclusion reads a test such as `resource.args.env != "prod"` or `action != Action::"pay"`. Its subject is "" for any other.
func exclusion(test *cedar.Expr) (subject, value string) {
	if test.Form != cedar.Binary || test.Name.Text != "!=" || !slices.Contains([]cedar.Form{cedar.String, cedar.Long, cedar.Entity}, test.Operands[1].Form) {
		return "", ""
	}
	for _, name := range test.Operands[0].Path() {
		subject += name.Text + "\x00"
	}
	return subject, test.Operands[1].Name.Text
}
