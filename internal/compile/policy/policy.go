// Package policy compiles the Cedar policy files that a manifest names, and evaluates them for a call, using cedar-go.
package policy

import (
	"slices"
	"strconv"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The entity types that a policy sees.
const (
	ReleaseType = "Release"
	ActionType  = "Action"
	CallType    = "Call"
	// toolType is another word for ActionType.
	toolType = "Tool"
)

// Set is a compiled policy file, or several that Join has made one.
type Set struct {
	// Report is zero for several files. Each of Files has its own.
	Report diag.Report
	// Policies are in the order of the files, the broken ones too.
	Policies []*Policy
	joined   []*Set
}

// Policy is one permit or forbid.
type Policy struct {
	*cedar.Policy
	// ID is its @id, or else policy0, policy1 and so on by position; among several files, FILE:policy0. Two policies may share one.
	ID   string
	File *source.File
}

// Compile always gives a Set. Only one without errors may decide calls.
func Compile(file *source.File) *Set {
	if why, unreadable := diag.Unreadable(file, diag.PolicySyntax); unreadable {
		return &Set{Report: diag.NewReport(file, []diag.Diagnostic{why})}
	}
	parsed, errors := cedar.Parse(file.Text)
	set := &Set{Policies: make([]*Policy, len(parsed))}
	for i, tree := range parsed {
		id, named := tree.Annotation("id")
		if !named {
			id.Text = "policy" + strconv.Itoa(i)
		}
		set.Policies[i] = &Policy{Policy: tree, ID: id.Text, File: file}
		errors = append(errors, set.Policies[i].markErrors()...)
	}
	set.Report = diag.NewReport(file, errors)
	return set
}

// Permits reports whether p is a permit.
func (p *Policy) Permits() bool { return p.Effect.Text == "permit" }

// Tools are those that the policy's scope names. If it names no action, the policy is for all.
func (p *Policy) Tools() (names []string, all bool) {
	if p.Action == nil || p.Action.Form == cedar.Variable {
		return nil, true
	}
	return toolsOf(p.Action), false
}

// entitiesOf are what `action` is compared with.
func entitiesOf(test *cedar.Expr) []*cedar.Expr {
	if named := test.Operands[1]; named.Form == cedar.Set {
		return named.Operands
	}
	return test.Operands[1:]
}

func toolsOf(test *cedar.Expr) (names []string) {
	for _, entity := range entitiesOf(test) {
		if entity.Form == cedar.Entity && TypeOf(entity) == ActionType {
			names = append(names, entity.Name.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsFor reports whether the policy's scope includes a tool.
func (p *Policy) IsFor(tool string) bool {
	names, all := p.Tools()
	return all || slices.Contains(names, tool)
}
