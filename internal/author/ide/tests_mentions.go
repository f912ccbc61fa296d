package ide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// testMention is a place in a file of tests that names a tool or, with a path, an argument of it.
type testMention struct {
	mention
	file *source.File
	tool string
	// usedAt is set for a claim's `use`, whose rule's name is then in tool. It has the argument that the rule is for.
	usedAt *testMention
}

func (m testMention) isOfKind(t target) bool { return (m.usedAt != nil) == t.isRule }

func (m testMention) names(t target) bool {
	return m.isOfKind(t) && m.tool == t.tool.Name && slices.Equal(m.path, t.path)
}

func mentionsInTests(file *source.File, root *syntax.Node, m *manifest.Manifest) (found []testMention) {
	addCall := func(call *syntax.Node, arguments func(*manifest.Tool) []mention) {
		tool := call.Lookup("tool")
		if tool == nil || !tool.IsScalar() {
			return
		}
		declared := m.Tool(tool.Text)
		if declared == nil {
			declared = &manifest.Tool{Args: &rule.Rule{}}
		}
		for _, each := range append(arguments(declared), wholeOf(tool, nil, "")) {
			each.path = declaredPath(declared, each.path)
			found = append(found, testMention{mention: each, file: file, tool: tool.Text})
		}
	}
	for _, test := range itemsOf(root, "tests") {
		if counters := test.Lookup("counters"); counters != nil {
			for _, entry := range counters.Entries() {
				counter, _ := policy.ParseCounter(entry.Key.Text)
				found = append(found, testMention{mention: mention{node: entry.Key, part: source.Span{End: len(counter.Tool)}}, file: file, tool: counter.Tool})
			}
		}
		for _, call := range append(itemsOf(test, "before"), test) {
			addCall(call, func(tool *manifest.Tool) []mention {
				return append(keysUnder(nil, call.Lookup("args"), nil), inPointer(call.Lookup("path"), tool)...)
			})
		}
	}
	for _, claim := range itemsOf(root, claimsKey) {
		var named claimMentions
		named.addMembers(claim.Lookup("args"), nil)
		addCall(claim, func(tool *manifest.Tool) []mention {
			return append(named.arguments, operandMentions(tool, claim.Lookup("sum"), manifest.HoldsSummand)...)
		})
		for _, earlier := range itemsOf(claim, "after") {
			found = append(found, testMention{mention: wholeOf(earlier, nil, ""), file: file, tool: earlier.Text})
		}
		for _, use := range named.uses {
			at := &testMention{mention: use}
			if tool := claim.Lookup("tool"); tool != nil {
				at.tool = tool.Text
			}
			found = append(found, testMention{mention: wholeOf(use.node, nil, use.holds), file: file, tool: use.node.Text, usedAt: at})
		}
	}
	return found
}

func keysUnder(found []mention, n *syntax.Node, path []string) []mention {
	if n == nil {
		return found
	}
	for _, item := range n.Items {
		found = keysUnder(found, item.Resolve(), append(slices.Clip(path), eachItem))
	}
	for _, entry := range n.Entries() {
		inner := append(slices.Clip(path), entry.Key.Text)
		found = keysUnder(append(found, wholeOf(entry.Key, inner, "")), entry.Value.Resolve(), inner)
	}
	return found
}

// pointerTo spells an argument's path as a refusal does.
func pointerTo(path []string) string {
	return strings.NewReplacer(eachItem, "items", eachOther, rule.OthersStep).Replace(rule.Pointer(path...))
}

// inPointer follows a refusal's path as far as the tool declares it.
func inPointer(n *syntax.Node, tool *manifest.Tool) (found []mention) {
	if n == nil || tool == nil {
		return nil
	}
	for _, declared := range declarations(nil, tool.Args, nil) {
		pointer := pointerTo(declared.path)
		if strings.HasPrefix(n.Text+"/", pointer+"/") {
			part := source.Span{Start: strings.LastIndexByte(pointer, '/') + 1, End: len(pointer)}
			found = append(found, mention{node: n, part: part, path: declared.path, holds: suite.HoldsPointer})
		}
	}
	return found
}

// inTests are all the mentions in the tests of the target's manifest.
func (t target) inTests() (found []testMention) {
	if t.tool == nil || t.isPrompt {
		return nil
	}
	for _, path := range t.workspace.TestsOf(t.file().Path) {
		if s, err := t.workspace.Suite(path); err == nil {
			found = append(found, mentionsInTests(s.Report.File, new(syntax.Parser).Recovered(s.Report.File).Root, t.release.Manifest)...)
		}
	}
	return found
}

// testEdits renames the target in its tests. It fails if that would change a test's meaning.
func (r *renaming) testEdits(name string) (files []FileEdit, err error) {
	all, renamed := r.inTests(), r.target
	if r.path != nil {
		renamed.path = r.pathAs(name)
	}
	changing, namings := map[Location]bool{}, map[Location]int{}
	for _, m := range all {
		if m.names(r.target) {
			namings[Location{File: m.file, Span: m.node.Span()}]++
		}
		if place := (Location{File: m.file, Span: m.span()}); m.names(r.target) && !changing[place] {
			changing[place] = true
			files = withEdits(files, m.file, m.node.Rewrite(diag.Edit{Span: m.part, Text: m.spell(name)}))
		}
	}
	for _, m := range all {
		at := placeIn(m.file, m.span().Start)
		switch {
		case r.path == nil && m.isOfKind(r.target) && m.tool == name, r.path != nil && m.names(renamed):
			return nil, fmt.Errorf("the test at %s already uses the name %s, so the rename would change what it tests", at, diag.Quote(name))
		case changing[Location{File: m.file, Span: m.span()}] && !m.names(r.target):
			return nil, fmt.Errorf("the test at %s shares this name with a test of %s through an alias; replace the alias with a copy first", at, diag.Quote(m.tool))
		}
	}
	for _, file := range files {
		if n := usedOtherwise(file.File, new(syntax.Parser).Recovered(file.File).Root, namings); n != nil {
			return nil, sharedWithOtherMeaning(n)
		}
	}
	return files, nil
}

// checkRulesInClaims finds a claim that lays a named rule over an argument, where only one of the two would get the new name for a member.
func (r *renaming) checkRulesInClaims() error {
	if r.path == nil {
		return nil
	}
	m, members := r.release.Manifest, r.group.inRelease[r.file()]
	for _, use := range r.inTests() {
		if use.usedAt == nil || m.NamedRule(use.tool) == nil || m.Tool(use.usedAt.tool) == nil {
			continue
		}
		tool := m.Tool(use.usedAt.tool)
		for _, declared := range declarations(nil, m.NamedRule(use.tool).Rule, use.usedAt.path) {
			inRule := slices.ContainsFunc(members, func(other *renaming) bool { return other.declaration() == declared.node })
			inTool := slices.ContainsFunc(members, func(other *renaming) bool {
				return other.tool == tool && slices.Equal(other.path, declaredPath(tool, declared.path))
			})
			if inRule != inTool {
				return fmt.Errorf("the claim at %s uses the rule %s for an argument of %s, and only one of the two would get the new name",
					placeIn(use.file, use.span().Start), diag.Quote(use.tool), diag.Quote(tool.Name))
			}
		}
	}
	return nil
}

// usedOtherwise finds a scalar that names the target, and that an alias also uses for something else. It may be nil.
// namings has how often each scalar names the target, and is counted down.
func usedOtherwise(file *source.File, n *syntax.Node, namings map[Location]int) *syntax.Node {
	n = n.Resolve()
	place := Location{File: file, Span: n.Span()}
	if left, isChanging := namings[place]; isChanging && n.IsScalar() {
		namings[place]--
		if left == 0 {
			return n
		}
	}
	inner := slices.Clone(n.Items)
	for _, entry := range n.Entries() {
		inner = append(inner, entry.Key, entry.Value)
	}
	for _, each := range inner {
		if found := usedOtherwise(file, each, namings); found != nil {
			return found
		}
	}
	return nil
}

func (m testMention) spell(name string) string {
	if m.holds == suite.HoldsPointer {
		return rule.Pointer(name)[1:]
	}
	return name
}

func withEdits(files []FileEdit, file *source.File, edits []diag.Edit) []FileEdit {
	if len(files) == 0 || files[len(files)-1].File != file {
		files = append(files, FileEdit{File: file})
	}
	last := &files[len(files)-1]
	at, _ := slices.BinarySearchFunc(last.Edits, edits[0].Span.Start, func(edit diag.Edit, start int) int { return edit.Span.Start - start })
	last.Edits = slices.Insert(last.Edits, at, edits...)
	return files
}
