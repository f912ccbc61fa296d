package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	listingTests = `{"experimental": {"cloakpipe/testsChanged": true}}`
	payManifest  = "release: r\nversion: v\ntools:\n  pay:\n    args:\n      n: { type: integer, min: 1, max: 9, required: true }\n    effect: write\n"
	payTests     = `never:
  - { name: same, tool: pay, sum: n, over: 9 }
  - { name: small, tool: pay, args: { n: { min: 10 } } }
tests:
  - { name: same, tool: pay, args: { n: 9 }, expect: allow }
  - { name: same, tool: pay, args: { n: 10 }, expect: allow }
`
	payManifestName, payTestsName = "pay/cloakpipe.manifest.yaml", "pay/cloakpipe.tests.yaml"
)

type wireProblem struct {
	Message  string
	Location struct {
		URI   string
		Range wireRange
	}
}

type wireTests struct {
	Obstacle *wireProblem
	Cases    []struct {
		ID, Summary    string
		Range          wireRange
		Passes, HasRun bool
		Failure        *wireProblem
	}
}

func (l *wireTests) String() string {
	if l == nil {
		return "gone"
	}
	var cases []string
	for _, c := range l.Cases {
		mark := map[[2]bool]string{{true, false}: "+", {false, true}: "-", {false, false}: "?"}[[2]bool{c.Passes, c.Failure != nil}]
		cases = append(cases, fmt.Sprintf("%d%s%s", c.Range.Start.Line, mark, c.Summary))
	}
	return strings.Join(cases, "; ")
}

// listed asks for a file's tests only when it is told to, as an editor does, until they are as wanted.
func (e *editor) listed(name, want string) (list *wireTests) {
	e.Helper()
	for {
		e.await(func(m message) bool {
			var changed struct{ URIs []string }
			return m.Method == testsChangedMethod && json.Unmarshal(m.Params, &changed) == nil && slices.Contains(changed.URIs, e.uri(name))
		})
		list = nil
		if err := json.Unmarshal(e.call(testsMethod, object{"uri": e.uri(name)}).Result, &list); err != nil {
			e.Fatal(err)
		}
		if list.String() == want {
			return list
		}
		e.Log(list)
	}
}

const payResults = "1-broken; 2+proved; 4+allow; 5-argument_invalid at /n"

func TestAClosedFilesTestsAreListedWithTheirFailures(t *testing.T) {
	e := start(t, listingTests, map[string]string{payManifestName: payManifest, payTestsName: payTests})
	cases := e.listed(payTestsName, payResults).Cases
	if ids := []string{cases[0].ID, cases[2].ID, cases[3].ID}; !slices.Equal(ids, []string{"claim same 1", "test same 1", "test same 2"}) {
		t.Error(ids)
	}
	if broken := cases[0].Failure.Message; !strings.HasSuffix(broken, "\n1. pay { n: 9 }\n2. pay { n: 1 }") {
		t.Error(broken)
	}
	if failed := cases[3].Failure; failed.Location.URI != e.uri(payTestsName) || failed.Location.Range.String() != "5:54-5:59" || !strings.HasPrefix(failed.Message, "expects allow") {
		t.Error(failed)
	}

	e.write(payManifestName, strings.Replace(payManifest, "max: 9", "max: 10", 1))
	e.listed(payTestsName, "1-broken; 2-broken; 4+allow; 5+allow")
	if err := os.RemoveAll(filepath.Join(e.folder, "pay")); err != nil {
		t.Fatal(err)
	}
	e.listed(payTestsName, "gone")
}

func TestListedTestsFollowUnsavedEditsAndOutlastErrors(t *testing.T) {
	e := start(t, listingTests, map[string]string{payManifestName: payManifest, payTestsName: payTests})
	e.listed(payTestsName, payResults)
	e.open(payManifestName, payManifest+"    limits: [{ sum: n, max: 9, per: task }]\n")
	e.listed(payTestsName, "1+proved; 2+proved; 4+allow; 5-argument_invalid at /n")

	e.edit(payManifestName, 2, 6, 4, 5, "")
	list := e.listed(payTestsName, "1+proved (not run); 2+proved (not run); 4+allow (not run); 5-argument_invalid at /n (not run)")
	if list.Cases[0].HasRun || list.Obstacle.Location.URI != e.uri(payManifestName) || !strings.HasPrefix(list.Obstacle.Message, "cloakpipe.manifest.yaml:7: ") {
		t.Error(list.Cases[0], list.Obstacle)
	}
	e.notify("textDocument/didClose", e.document(payManifestName))
	if list := e.listed(payTestsName, payResults); list.Obstacle != nil {
		t.Error(list.Obstacle)
	}
}

func TestTestsThatHaveNeverRunAreListedWhileTheirFileIsOpen(t *testing.T) {
	e, outside := start(t, listingTests, map[string]string{"README": ""}), "node_modules/cloakpipe.tests.yaml"
	e.write(outside, payTests)
	e.open(outside, payTests)
	if list := e.listed(outside, "1?not run; 2?not run; 4?not run; 5?not run"); !strings.Contains(list.Obstacle.Message, "cannot be read") {
		t.Error(list.Obstacle)
	}
	e.notify("textDocument/didClose", e.document(outside))
	e.listed(outside, "gone")
}

func TestCoverageIsOfTheChosenTestsAndJoinsWhatManifestsShare(t *testing.T) {
	manifest := "release: r\nversion: v\npolicy: ../p.cedar\ntools:\n  pay: { args: { n: { type: integer, max: 9, required: true } } }\n"
	test := "tests:\n  - { name: t, tool: pay, args: { n: %d }, expect: allow }\n"
	e := start(t, `{}`, map[string]string{
		"p.cedar":                   "permit (principal, action, resource) when { resource.args.n < 5 };\n",
		"a/cloakpipe.manifest.yaml": manifest, "a/cloakpipe.tests.yaml": fmt.Sprintf(test, 1) + "  - { name: u, tool: pay, expect: argument_missing }\n",
		"b/cloakpipe.manifest.yaml": manifest, "b/cloakpipe.tests.yaml": fmt.Sprintf(test, 7),
	})
	chosen := func(folder string, ids ...string) object {
		return object{"uri": e.uri(folder + "/cloakpipe.tests.yaml"), "ids": ids}
	}
	for want, files := range map[string][]object{
		"[{[{a test passes it true} {a test breaks it false}]} {[{a test makes it hold true} {a test makes it false false}]}]": {chosen("a", "test t 1")},
		"[{[{a test passes it true} {a test breaks it true}]} {[{a test makes it hold true} {a test makes it false true}]} " +
			"{[{a test passes it true} {a test breaks it false}]}]": {chosen("a", "test t 1", "test u 1"), chosen("b", "test t 1")},
	} {
		var subjects []struct{ Branches []coveredBranch }
		if err := json.Unmarshal(e.call(coverageMethod, object{"files": files}).Result, &subjects); err != nil || fmt.Sprint(subjects) != want {
			t.Error(subjects, err)
		}
	}
	if answer := e.call(coverageMethod, object{"files": 1}); answer.Error == nil {
		t.Error(answer)
	}
	if slices.ContainsFunc(e.unread, func(m message) bool { return m.Method == testsChangedMethod }) {
		t.Error("a client that lists no tests is told of them")
	}
}
