package analysis

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// checkSpellings gives policy-dodged, where a test stops a path, a URL or an address, but not another spelling of it.
func (r *review) checkSpellings(p *policy.Policy, test *cedar.Expr, scope []subject) {
	path, literals := comparedStrings(test)
	values := textsOfNames(literals)
	if test.Form == cedar.Like {
		path, values = argumentPath(test.Operands[0]), []string{strings.Join(textsOfNames(test.Names), "a")}
	}
	for i := 0; path != nil && i < len(values); i++ {
		q := question{check: "spelling", policy: p.Policy, parts: [2]*cedar.Expr{test}, variant: i}
		witness := r.findWitness(q, scope, func(s subject, set *policy.Set) string {
			if values[i] == "" || !s.takes(path, values[i]) {
				return ""
			}
			variant := respelt(manifest.StringTypeOf(s.tool.Args.At(path)), values[i])
			if variant != values[i] && s.takes(path, variant) && s.forSomeCall(set, path, getsFurther(values[i], variant)) {
				return variant
			}
			return ""
		})
		if witness != "" {
			d := diag.Warnf(diag.PolicyDodged, test.Span, "a policy sees %s as it is spelt", diag.Quote(strings.Join(path, ".")))
			r.report(advised(shown(d, witness), "say it in the argument's rule, with `except`, `hosts` or `domains`"))
			return
		}
	}
}

// respelt names the same thing as a value of a type. For any other type it is the value.
func respelt(typ manifest.TypeName, value string) string {
	switch typ {
	case "path":
		return value[:1] + strings.ReplaceAll(value[1:], "/", "//")
	case "url":
		scheme, rest, _ := strings.Cut(value, "://")
		end := strings.IndexAny(rest+"/", "/?#")
		return scheme + "://" + strings.ToUpper(rest[:end]) + rest[end:]
	case "email":
		name, domain, _ := strings.Cut(value, "@")
		return name + "@" + strings.ToUpper(domain)
	}
	return value
}

// getsFurther tests whether a call fares better with a variant than with the value that it stands for.
func getsFurther(value, variant string) func(attempt) bool {
	return func(decide attempt) bool {
		stopped := decide(value).Outcome
		return stopped != policy.Failed && decide(variant).Outcome > stopped
	}
}
