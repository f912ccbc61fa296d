package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// checkStrings gives the warnings about the strings that a policy compares arguments with.
func (r *review) checkStrings(p *policy.Policy, scope []subject) {
	restrictiveTests(p, func(test *cedar.Expr, restricts bool) {
		stops := restricts != (test.Name.Text == "!=")
		if stops || asksApproval(p) {
			r.checkWildcards(test, scope)
		}
		if stops {
			r.checkSpellings(p, test, scope)
		}
		path, literals := comparedStrings(test)
		if test.Form == cedar.Like {
			path, literals = argumentPath(test.Operands[0]), []cedar.Name{{Text: strings.Join(textsOfNames(test.Names), "")}}
		}
		if path == nil || namesAPath().MatchString(path[len(path)-1]) {
			return
		}
		if test.Form == cedar.Like && !restricts {
			r.checkOpenHost(p, test, path, scope)
		}
		if (stops || asksApproval(p)) && namesAChoice().MatchString(path[len(path)-1]) {
			r.checkFreeText(p, test, path, literals, scope)
		}
	})
}

// One witness may take so much of modelBudget, so that a search that fails at tool after tool leaves the rest to other policies.
const witnessBudget = modelBudget / 4

// findWitness gives the first witness that is found for a tool of a scope, or "".
func (r *review) findWitness(q question, scope []subject, find func(subject, *policy.Set) string) string {
	whole := r.models
	r.models = whole.Share(witnessBudget)
	defer func() { r.models = whole }()
	for _, s := range scope {
		user := r.users[slices.IndexFunc(r.users, func(user PolicyUser) bool { return user.Manifest == s.manifest })]
		if !user.knowsAllPolicies() {
			continue
		}
		if witness := ask(r, s, q, func(s subject) string { return find(s, user.Policy) }); witness != "" {
			return witness
		}
	}
	return ""
}

// takes spares the search for a call where the argument's own rule refuses a string.
func (s subject) takes(path []string, value string) bool {
	r := s.tool.Args.At(path)
	return r != nil && r.Check(value, nil) == nil
}

func (r *review) checkOpenHost(p *policy.Policy, like *cedar.Expr, path []string, scope []subject) {
	for i, escape := range hostEscapes(textsOfNames(like.Names), path[len(path)-1]) {
		q := question{check: "host", policy: p.Policy, parts: [2]*cedar.Expr{like}, variant: i}
		witness := r.findWitness(q, scope, func(s subject, set *policy.Set) string {
			getsThrough := func(decide attempt) bool {
				said := decide(escape.value)
				isOwn := slices.ContainsFunc(said.Policies, func(other *policy.Policy) bool { return other.Policy == p.Policy })
				// Where other hosts need no approval, the pattern only picks the calls that do.
				isStricter := asksApproval(p) && decide(strings.Replace(escape.value, escape.host, "other.example", 1)).Outcome == policy.Allowed
				return said.Outcome >= policy.NeedsApproval && (isOwn || !p.Permits()) && !isStricter
			}
			if s.takes(path, escape.value) && s.forSomeCall(set, path, getsThrough) {
				return escape.value
			}
			return ""
		})
		if witness != "" {
			d := diag.Warnf(diag.PolicyOpenHost, like.Names[0].Span.To(like.Names[len(like.Names)-1].Span), escape.fault, diag.Quote(escape.host))
			r.report(advised(shown(d, witness), "give the argument `type: url` with `hosts`, or `type: email` with `domains`"))
			return
		}
	}
}

// hostEscape is a string that a pattern matches, although it leads to another host than the one that the pattern names.
type hostEscape struct {
	host, value string
	// fault is a format for the host.
	fault string
}

// hostEscapes takes the texts around the wildcards of a `like`, and fills one wildcard at a time.
func hostEscapes(parts []string, argument string) (escapes []hostEscape) {
	for i, part := range parts {
		for _, match := range hostName().FindAllStringSubmatchIndex(part, -1) {
			host, rest := part[match[2]:match[3]], part[match[3]:]
			before := strings.Join(parts[:i], "") + part[:match[2]]
			if strings.ContainsAny(strings.Replace(before, "//", "", 1), "/?#") {
				continue // it is a file's name
			}
			add := func(wildcard int, filling, fault string) {
				for _, value := range fillings(parts, wildcard, filling) {
					escapes = append(escapes, hostEscape{host: host, value: value, fault: fault})
				}
			}
			hasScheme := strings.Contains(before, "://")
			if i+1 < len(parts) && rest == "" && !continuesHost().MatchString(parts[i+1]) {
				add(i, ".evil.example", "the pattern does not say where the host name %s ends")
			}
			if i+1 < len(parts) && rest == ":" && hasScheme {
				add(i, "1@evil.example", "%s need not be the URL's host")
			}
			if i > 0 && match[2] == 0 && strings.Count(strings.TrimSuffix(host, ".uk"), ".") == 1 {
				add(i-1, "evil", "the pattern does not say where the host name %s starts")
			}
			switch {
			case i > 0 && strings.Contains(strings.Join(parts[:i], ""), "://"):
				add(i-1, "evil.example/", "%s need not be the URL's host")
			case i > 0 && parts[0] == "" && (hasScheme || namesAURL().MatchString(argument)):
				add(0, "https://evil.example/", "%s need not be the URL's host")
			}
		}
	}
	return escapes
}

// fillings put a text in one wildcard. The first leaves the others empty, and the rest make a whole address or URL, for a rule that asks for one.
func fillings(parts []string, wildcard int, filling string) []string {
	fill := func(others string) string {
		return strings.Join(parts[:wildcard+1], others) + filling + strings.Join(parts[wildcard+1:], "")
	}
	values := []string{fill(""), fill("a")}
	if parts[0] == "" && !strings.ContainsAny(values[1], "@:") {
		values = append(values, "a@"+values[1], "https://"+values[1])
	}
	return slices.Compact(values)
}

var (
	continuesHost = lazy.Regexp(`^(?i)` + hostCharacter)
	// namesAChoice matches the names of arguments that servers often read in any letter case. A branch or a key is not one.
	namesAChoice = lazy.Regexp(`(?:^|[_.-])(?i:env|environment|mode|role|priority|severity|country|currency|method|visibility|sql|statement)$`)
	// plainWords are letters and spaces, unlike an id or a file's name.
	plainWords = lazy.Regexp(`^ ?[A-Za-z][A-Za-z _-]{2,}$`)
)

// checkFreeText looks for a call that the policies stop or hold, and that gets further with a word in another letter case.
func (r *review) checkFreeText(p *policy.Policy, test *cedar.Expr, path []string, literals []cedar.Name, scope []subject) {
	for i, literal := range literals {
		word, key := literal.Text, pathKey(path)+"\x00"+literal.Text
		if !plainWords().MatchString(word) || r.toldWords[key] {
			continue
		}
		q := question{check: "case", policy: p.Policy, parts: [2]*cedar.Expr{test}, variant: i}
		witness := r.findWitness(q, scope, func(s subject, set *policy.Set) string {
			variant := inOtherCase(word)
			if s.takes(path, variant) && isFreeText(s, path) && s.forSomeCall(set, path, getsFurther(word, variant)) {
				return variant
			}
			return ""
		})
		if witness != "" {
			d := diag.Warnf(diag.PolicyFreeText, test.Span, "%s is free text, and Cedar compares letter case", diag.Quote(strings.Join(path, ".")))
			d.Severity, r.toldWords[key] = diag.Info, true
			r.report(advised(shown(d, witness), "list the values that the argument may have under `enum`"))
			return
		}
	}
}

func isFreeText(s subject, path []string) bool {
	r := s.tool.Args.At(path)
	return r.Values() == nil && manifest.StringTypeOf(r) == ""
}

// inOtherCase takes plain words.
func inOtherCase(words string) string {
	if lower := strings.ToLower(words); lower != words {
		return lower
	}
	first := len(words) - len(strings.TrimLeft(words, " "))
	return strings.ToUpper(words[:first+1]) + words[first+1:]
}
