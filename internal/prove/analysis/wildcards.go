package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file gives wildcard-literal, for a comparison that is meant to stop many values and is written in another notation than its own.

var (
	looksLikeAGlob   = lazy.Regexp(`^(?:[\w/.-]*\w\w[/_.-]?\*|\.?\*[@._-]\w[\w.-]*)$`)
	looksLikeARegexp = lazy.Regexp(`^(?:\^\w|\.\*[@_-]\w)|\w[_-]\.\*$|^\w+/\.\*$`)
	// namesAGlob matches the arguments whose values may well hold a `*`.
	namesAGlob = lazy.Regexp(`(?i)glob|pattern|query|filter|match|scope|permission|action|index|key|topic|subject|domain|host|record|name$|^q$`)
)

// holdsNoGlobs reports whether an argument is text in which a `*` is unlikely to be meant as itself.
func holdsNoGlobs(args *rule.Rule, path []string) bool {
	r := args.At(path)
	return r != nil && !r.Uncertain && r.Values() == nil && !namesAGlob().MatchString(path[len(path)-1])
}

func (l liveCondition) checkWildcard(c *condition.Comparison) {
	if text, _ := c.Literal.(string); c.Operator == condition.Equal && looksLikeAGlob().MatchString(text) && holdsNoGlobs(l.tool.Args, c.Path.Names) {
		l.report(l.node, diag.Warnf(diag.WildcardLiteral, l.node.Locate(c.Span),
			"`==` knows no wildcards, so this holds only for the very text %s; a policy's `like` with `@approval` can match a part", diag.Quote(text)))
	}
}

// checkWildcards takes a test that makes a call fare worse.
func (r *review) checkWildcards(test *cedar.Expr, scope []subject) {
	path, literals := comparedStrings(test)
	advice := "use `like`"
	switch {
	case test.Form == cedar.Like:
		path = argumentPath(test.Operands[0])
	case test.Form == cedar.Method && test.Name.Text == "contains" && len(test.Operands) == 2 && test.Operands[1].Form == cedar.String:
		path, literals, advice = argumentPath(test.Operands[0]), []cedar.Name{test.Operands[1].Name}, "give the list's `items` a `not_pattern` in the manifest"
	}
	if path == nil || !slices.ContainsFunc(scope, func(s subject) bool { return holdsNoGlobs(s.tool.Args, path) }) {
		return
	}
	if test.Form == cedar.Like && !namesAPath().MatchString(path[len(path)-1]) && looksLikeARegexp().MatchString(strings.Join(textsOfNames(test.Names), "*")) {
		r.report(diag.Warnf(diag.WildcardLiteral, test.Span, "`like` takes no regular expression: `*` alone stands for any text, and `.` and `^` match only themselves"))
	}
	for _, literal := range literals {
		if looksLikeAGlob().MatchString(literal.Text) {
			r.report(diag.Warnf(diag.WildcardLiteral, test.Span, "this `*` is no wildcard, so the test finds only the very text %s; %s", diag.Quote(literal.Text), advice))
		}
	}
}
