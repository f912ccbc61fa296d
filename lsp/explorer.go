package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// The protocol has nothing for an editor's list of tests, so these methods are our own. vscode/src/protocol.ts is their other side.
const (
	// testsChangedMethod names the files of tests whose results may have changed. The client asks for one file at a time, so no edit waits long.
	testsChangedMethod = "cloakpipe/testsChanged"
	testsMethod        = "cloakpipe/tests"
	coverageMethod     = "cloakpipe/coverage"
)

type testsChanged struct {
	URIs []uri.URI `json:"uris"`
}

// chosenTests is a file of tests and, for coverage, the tests that count.
type chosenTests struct {
	URI uri.URI  `json:"uri"`
	IDs []string `json:"ids"`
}

type testList struct {
	Cases    []testCase `json:"cases"`
	Obstacle *problem   `json:"obstacle,omitzero"`
}

type testCase struct {
	ID      string         `json:"id"`
	Name    string         `json:"name"`
	Range   protocol.Range `json:"range"`
	Summary string         `json:"summary"`
	Passes  bool           `json:"passes"`
	Failure *problem       `json:"failure,omitzero"`
	HasRun  bool           `json:"hasRun"`
}

type problem struct {
	Location protocol.Location `json:"location"`
	Message  string            `json:"message"`
}

type coverageParams struct {
	Files []chosenTests `json:"files"`
}

type coveredSubject struct {
	Location protocol.Location `json:"location"`
	Branches []coveredBranch   `json:"branches"`
}

type coveredBranch struct {
	Label   string `json:"label"`
	IsTaken bool   `json:"isTaken"`
}

// listsTests reports whether a client's experimental capabilities ask for testsChangedMethod.
func listsTests(experimental protocol.LSPAny) bool {
	var declared map[string]any
	return json.Unmarshal(experimental, &declared) == nil && declared[testsChangedMethod] == true
}

// Request serves the methods that are not the protocol's.
func (s *server) Request(ctx context.Context, method string, params any) (any, error) {
	written, _ := params.(protocol.LSPAny)
	var file chosenTests
	var coverage coverageParams
	switch {
	case method == testsMethod && protocol.Unmarshal(written, &file) == nil:
		return s.testList(file.URI), nil
	case method == coverageMethod && protocol.Unmarshal(written, &coverage) == nil:
		return s.coverage(coverage.Files), nil
	case method == testsMethod || method == coverageMethod:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, testsMethod+" takes { uri }, and "+coverageMethod+" takes { files: [{ uri, ids }] }")
	}
	return s.UnimplementedServer.Request(ctx, method, params)
}

// testList is nil for a file that is gone, or is neither open nor in the workspace.
func (s *server) testList(of uri.URI) *testList {
	path, isServed := s.pathOf(of)
	if _, isOpen := s.open[path]; !isServed || s.workspace.Kind(path) != workspace.Tests || !isOpen && !s.isScanned(filepath.Dir(path)) {
		return nil
	}
	found, err := ide.ListTests(s.workspace, path)
	if err != nil {
		return nil
	}
	list, m := &testList{Cases: []testCase{}, Obstacle: s.problem(found.Obstacle)}, s.mapper(found.File)
	for _, c := range found.Cases {
		list.Cases = append(list.Cases, testCase{
			ID: c.ID, Name: c.Name, Range: m.rangeOf(c.Span), Summary: c.Summary, Passes: c.Passes, Failure: s.problem(c.Failure), HasRun: c.HasRun,
		})
	}
	return list
}

func (s *server) problem(p *ide.Problem) *problem {
	if p == nil {
		return nil
	}
	return &problem{Location: s.location(p.Location), Message: p.Message}
}

func (s *server) coverage(files []chosenTests) []coveredSubject {
	chosen, subjects := map[string][]string{}, []coveredSubject{}
	for _, file := range files {
		if path, isServed := s.pathOf(file.URI); isServed && s.workspace.Kind(path) == workspace.Tests {
			chosen[path] = file.IDs
		}
	}
	for _, subject := range ide.TestCoverage(s.workspace, chosen) {
		covered := coveredSubject{Location: s.location(ide.Location{File: subject.File, Span: subject.Span})}
		for _, branch := range subject.Branches {
			covered.Branches = append(covered.Branches, coveredBranch{Label: "a test " + branch.Does, IsTaken: branch.IsTaken})
		}
		subjects = append(subjects, covered)
	}
	return subjects
}

// tellOfTests names the files of tests that have just been checked: those linked to an open file, and those that the survey has been through.
func (s *server) tellOfTests() {
	var changed testsChanged
	s.step(func() {
		checked := s.survey.checked
		s.survey.checked = map[string]bool{}
		if !s.client.listsTests || s.phase != running {
			return
		}
		maps.Copy(checked, s.survey.covered)
		for _, path := range slices.Sorted(maps.Keys(checked)) {
			if s.workspace.Kind(path) == workspace.Tests {
				changed.URIs = append(changed.URIs, s.uriOf(path))
			}
		}
	})
	if changed.URIs == nil {
		return
	}
	if err := s.conn.Notify(s.lifetime, testsChangedMethod, &changed); err != nil {
		s.log.Debug("the changed tests were not told of", "error", err)
	}
}
