package ide

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func (r reference) place() string { return placeIn(r.policy.File, r.Names[0].Span.Start) }

// checkWholeValuesInPolicy finds where a record that holds the name is used as a value, since its later uses cannot be traced.
func (r *renaming) checkWholeValuesInPolicy() error {
	var outer []string
	switch {
	case r.path != nil:
		outer = slices.Concat(policy.ArgumentsPath, r.parentPath())
	case r.tool != nil:
		outer = policy.CountersPath
	}
	for _, ref := range r.references {
		path, isPath := ref.under(nil)
		isOuter := isPath && len(path) <= len(outer) && slices.EqualFunc(path, outer[:len(path)], func(name, step string) bool { return name == step || step == eachOther })
		isUsed := ref.Tested == 0 && (len(path) > 1 || ref.Names[0].Span.Start > ref.policy.ScopeEnd() && !slices.Contains([]string{"is", "in", "==", "!=", "."}, ref.Next.Text))
		if isOuter && isUsed && !ref.policy.Broken && (r.path == nil || ref.reaches(r.target)) {
			return fmt.Errorf("the policy at %s uses %s as a whole, so it may depend on the old name", ref.place(), diag.Quote(path[len(path)-1]))
		}
	}
	return nil
}

// checkSharedPolicy finds another release, tool or argument of that name, for which a reference that is to change is evaluated too.
func (r *renaming) checkSharedPolicy(name string) error {
	for _, ref := range r.references {
		if _, _, changes := ref.names(r.target); !changes {
			continue
		}
		for _, peer := range r.group.peersOf(ref.policy.File) {
			if other := r.describeNameClash(target{release: peer}, ref, name); other != "" {
				return fmt.Errorf("the policy at %s also applies to %s in %s, so the rename would change what it decides there",
					ref.place(), other, diag.Printable(filepath.Base(peer.Manifest.Report.File.Path)))
			}
		}
	}
	return nil
}

// describeNameClash describes what else a reference would mean by name in another release. It is "" if there is nothing.
func (r *renaming) describeNameClash(peer target, ref reference, name string) string {
	m, isOwn := peer.release.Manifest, r.group.inRelease[peer.file()] != nil
	switch {
	case r.tool == nil && !isOwn && m.Release == name:
		return "the release " + diag.Quote(name)
	case r.tool != nil && r.path == nil && !isOwn && m.Tool(name) != nil && ref.policy.IsForRelease(m.Release):
		return "the tool " + diag.Quote(name)
	case r.path == nil:
		return ""
	}
	written, _ := ref.under(policy.ArgumentsPath)
	path := append(slices.Clone(written[:len(r.path)-1]), name)
	isRenamedToo := func(other *renaming) bool {
		if !other.isInPolicies() || other.tool.Name != peer.tool.Name || len(other.path) != len(r.path) {
			return false
		}
		_, _, names := ref.names(other.target)
		return names
	}
	for _, peer.tool = range m.Tools {
		last, depth := peer.tool.Args.Follow(path)
		mayHaveIt := depth == len(path) || last.TakesAnyMember()
		if mayHaveIt && ref.reaches(peer) && !slices.ContainsFunc(r.group.inRelease[peer.file()], isRenamedToo) {
			return "the argument " + diag.Quote(name) + " of " + diag.Quote(peer.tool.Name)
		}
	}
	return ""
}

// checkFreeInPolicy finds a reference that has the new name already, and would start to mean the target.
func (r *renaming) checkFreeInPolicy(name string) error {
	for _, ref := range r.references {
		var taken bool
		switch {
		case r.tool == nil:
			_, _, taken = ref.namesRelease(name)
		case r.path == nil:
			_, _, taken = ref.namesTool(name)
			taken = taken && ref.policy.IsForRelease(r.release.Manifest.Release)
		default:
			_, _, taken = ref.namesArgument(r.tool, r.pathAs(name))
			taken = taken && ref.reaches(r.target)
		}
		if taken {
			return fmt.Errorf("the policy at %s already mentions %s, so the rename would change what that policy applies to", ref.place(), diag.Quote(name))
		}
	}
	return r.checkSharedPolicy(name)
}

func (r *renaming) policyEdits(name string) (edits []FileEdit, err error) {
	for _, ref := range r.references {
		index, span, changes := ref.names(r.target)
		if !changes {
			continue
		}
		old := ref.Names[index]
		if suffix := old.Text[len(r.declaration().Text):]; !old.Quoted && !cedar.IsIdentifier(name+suffix) {
			return nil, needsQuotes(ref, old.Text, old.Span, name+suffix)
		}
		edits = append(edits, FileEdit{File: ref.policy.File, Edits: []diag.Edit{{Span: span, Text: cedar.Escape(name)}}})
	}
	return edits, nil
}

// needsQuotes shows how to write the old name in quotes, which after `has` differs from after a dot.
func needsQuotes(ref reference, old string, at source.Span, name string) error {
	advice := fmt.Sprintf("change `.%s` there to `[\"%[1]s\"]`", old)
	if ref.Tested > 0 && at.Start >= ref.Names[len(ref.Names)-ref.Tested].Span.Start {
		advice = fmt.Sprintf("write that test as `has \"%s\"`", old)
	}
	return fmt.Errorf("the policy at %s can only use the name %s in quotes; %s, and then rename again", ref.place(), diag.Quote(name), advice)
}
