package change

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// uriRules are one side's rules for resources. A URI needs to pass only one.
type uriRules struct {
	all       []*rule.Rule
	isInexact bool
	// listing has, for each URI that a `const` or an `enum` names, the rules that do.
	listing map[string][]*rule.Rule
	// listed are those URIs, in the order of the file.
	listed []string
	// general are the rules that name no URIs.
	general []*rule.Rule
}

func newURIRules(rules []*rule.Rule) *uriRules {
	u := &uriRules{all: rules, isInexact: solve.IsInexact(rules...), listing: map[string][]*rule.Rule{}}
	for _, r := range rules {
		uris, lists := listedURIs(r)
		if !lists {
			u.general = append(u.general, r)
		}
		for _, uri := range uris {
			u.listed = append(u.listed, uri)
			u.listing[uri] = append(u.listing[uri], r)
		}
	}
	return u
}

func listedURIs(r *rule.Rule) (uris []string, lists bool) {
	values := r.Values()
	for _, value := range values {
		if uri, isString := value.(string); isString {
			uris = append(uris, uri)
		}
	}
	return uris, values != nil
}

// uncoveredBy finds a URI that passes r and none of u. Where inexact constraints leave it open whether there is one, the budget is spent.
func (u *uriRules) uncoveredBy(r *rule.Rule, budget *automata.Budget) (uri string, task jsonval.Object, found bool) {
	uri, task, found = u.search(r, budget)
	if found || !u.isInexact && !solve.IsInexact(r) {
		return uri, task, found
	}
	// Only a rule whose inexact constraints follow from r's can be relied on to take r's URIs.
	var reliable []*rule.Rule
	for _, other := range u.all {
		if solve.ImpliesInexact(r, other) {
			reliable = append(reliable, solve.WithoutInexact(other))
		}
	}
	if _, _, mayBeOne := newURIRules(reliable).search(solve.WithoutInexact(r), budget); mayBeOne {
		budget.Abandon()
	}
	return uri, task, false
}

// search misses nothing if all the rules are exact. A task that holds more only lets more through,
// so it is enough to try a task without the URI, and each task that holds just the URI at one of r's paths.
func (u *uriRules) search(r *rule.Rule, budget *automata.Budget) (uri string, task jsonval.Object, found bool) {
	for _, given := range solve.Tasks(r) {
		for _, path := range append([][]string{nil}, r.Context...) {
			s := &uriSearch{others: u, rule: r, given: given, path: path, budget: budget}
			if uri, found := s.find(); found {
				return uri, s.task(uri), true
			}
		}
	}
	return "", jsonval.Object{}, false
}

// uriSearch looks for a URI that passes a rule and none of some others.
type uriSearch struct {
	others *uriRules
	rule   *rule.Rule
	// path is where the task holds the URI, or nil.
	path   []string
	budget *automata.Budget
	// given is what the task holds besides.
	given jsonval.Object
}

func (s *uriSearch) task(uri string) jsonval.Object {
	if s.path == nil {
		return s.given
	}
	return jsonval.With(s.given, s.path, uri)
}

func (s *uriSearch) takes(r *rule.Rule, uri string) bool {
	s.budget.Spend(len(uri))
	return r.Check(uri, s.task(uri)) == nil
}

// firstTaker is the first of some rules that a URI passes, or nil.
func (s *uriSearch) firstTaker(rules []*rule.Rule, uri string) *rule.Rule {
	for _, r := range rules {
		if s.takes(r, uri) {
			return r
		}
	}
	return nil
}

// query asks for the URIs that pass r, in the search's task.
func (s *uriSearch) query(r *rule.Rule) (q automata.Query, canPass bool) {
	q = solve.QueryOf(r.Model(s.given))
	if r.Context == nil || slices.ContainsFunc(r.Context, func(path []string) bool { return slices.Equal(path, s.path) }) {
		return q, true
	}
	if r.OrPattern == nil {
		return q, false
	}
	q.All = append(q.All, automata.Search(r.OrPattern.String()))
	return q, true
}

func (s *uriSearch) find() (uri string, found bool) {
	if uris, lists := listedURIs(s.rule); lists {
		for _, uri := range uris {
			isCovered := s.firstTaker(s.others.listing[uri], uri) != nil || s.firstTaker(s.others.general, uri) != nil
			if !isCovered && s.takes(s.rule, uri) && !manifest.HasParentSegment(uri) {
				return uri, true
			}
		}
		return "", false
	}
	q, canPass := s.query(s.rule)
	if !canPass {
		return "", false
	}
	q = without(q, automata.Search(manifest.ParentSegment))
	var covered []string
	for _, uri := range s.others.listed {
		if s.takes(s.rule, uri) && s.firstTaker(s.others.listing[uri], uri) != nil {
			covered = append(covered, regexp.QuoteMeta(uri))
		}
	}
	if covered != nil {
		q = without(q, automata.Whole(strings.Join(covered, "|")))
	}
	return s.refine(q)
}

// refine takes a URI that fits the query. If another rule takes that too, it searches on in each way of breaking that rule.
func (s *uriSearch) refine(q automata.Query) (uri string, found bool) {
	uri, found = s.plainest(q)
	if !found {
		return "", false
	}
	if manifest.HasParentSegment(uri) {
		return s.refine(without(q, automata.Whole(regexp.QuoteMeta(uri))))
	}
	taker := s.firstTaker(s.others.general, uri)
	if taker == nil {
		return uri, true
	}
	allowed, _ := s.query(taker)
	var ways []automata.Query
	for _, pattern := range allowed.All {
		ways = append(ways, without(q, pattern))
	}
	for _, pattern := range allowed.None {
		matching := q
		matching.All = append(slices.Clip(q.All), pattern)
		ways = append(ways, matching)
	}
	shorter, longer := q, q
	if allowed.Min > q.Min {
		shorter.Max = allowed.Min - 1
		ways = append(ways, shorter)
	}
	if allowed.Max < q.Max {
		longer.Min = allowed.Max + 1
		ways = append(ways, longer)
	}
	for _, way := range ways {
		if uri, found := s.refine(way); found {
			return uri, true
		}
	}
	return "", false
}

// plainest tries the empty URI last, since it shows little.
func (s *uriSearch) plainest(q automata.Query) (uri string, found bool) {
	filled := q
	filled.Min = max(q.Min, 1)
	if uri, found := filled.Find(s.budget); found || q.Min > 0 {
		return uri, found
	}
	q.Max = 0
	return q.Find(s.budget)
}

func without(q automata.Query, pattern automata.Pattern) automata.Query {
	q.None = append(slices.Clip(q.None), pattern)
	return q
}
