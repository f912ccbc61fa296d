package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// checkAgainstServer compares a tool with its definition in the lock.
func checkAgainstServer(in *inspection) {
	if in.Lock == nil || len(in.Lock.Definitions) == 0 || in.tool.UncertainPlace {
		return
	}
	key, name := in.tool.Args.Key, diag.Quote(in.tool.Name)
	d, isListed := in.Lock.Find(in.tool.Server, in.tool.NameOnServer())
	if !isListed {
		in.reportNotOnServer()
	}
	if d == nil || in.tool.Args.UncertainType {
		return
	}
	if len(d.Annotations()) > 0 && d.Annotations()["readOnlyHint"] != true && in.tool.Effect == manifest.Read && !in.tool.NamesEffect() {
		understated := diag.Warnf(diag.EffectUnderstated, key.Span(), "the server does not call %s read-only, but with no `effect` it counts as a read, and a retry runs it twice", name)
		in.report(key, in.tool.WithEffectFixes(understated, effectsOf(d)...))
	}
	arguments := d.Arguments()
	misspelt := in.checkMembers(in.tool.Args, arguments.Branches(), true)
	needed := slices.DeleteFunc(arguments.Required(), func(name string) bool { return in.tool.Args.Member(name) != nil || slices.Contains(misspelt, name) })
	slices.Sort(needed)
	needed = slices.Compact(needed)
	if len(needed) > 0 {
		missing := diag.Warnf(diag.ArgumentNeededByServer, key.Span(), "the server requires %s, which %s does not declare, so every call fails", diag.QuotedList(needed, "and"), name)
		in.report(key, in.withDraftedArguments(missing, d, needed))
	}
}

// reportNotOnServer puts the warning on what is wrong: the `server`, or else the name.
func (in *inspection) reportNotOnServer() {
	tool := in.tool
	at, known := tool.NameNode(), in.Lock.Names(tool.Server)
	message := "no server in the tools lock has the tool " + diag.Quote(tool.NameOnServer())
	switch {
	case tool.Server == "":
	case in.Lock.Hashes[tool.Server] == nil:
		at, known = tool.Written.Lookup("server"), in.Lock.Servers()
		message = "the tools lock has no server " + diag.Quote(tool.Server)
	default:
		message = "in the tools lock, the server " + diag.Quote(tool.Server) + " has no tool " + diag.Quote(tool.NameOnServer())
	}
	in.report(at, withRenames(diag.Warnf(diag.ToolNotOnServer, at.Span(), "%s", message), at, known, nil))
}

// checkMembers gives the server's names that a rule has misspelt.
func (in *inspection) checkMembers(r *rule.Rule, branches []toolset.Schema, isTool bool) (misspelt []string) {
	var known []string
	isOpen := false
	for _, branch := range branches {
		known, isOpen = append(known, branch.Members()...), isOpen || branch.TakesOthers()
		isOpen = isOpen || !isTool && branch.Members() == nil && (branch.Type() == rule.Object || branch.Type() == rule.Any)
	}
	for _, member := range r.Members {
		name := member.Key.Text
		if !slices.Contains(known, name) {
			if !isOpen && (isTool || known != nil) {
				d := diag.Warnf(diag.ArgumentNotOnServer, member.Key.Span(), "the server's %s has no argument %s", diag.Printable(in.tool.NameOnServer()), diag.Quote(name))
				d = withRenames(d, member.Key, known, r)
				if !in.tool.OwnsKey(member.Key) {
					d.Fixes = nil // it may be right for the other tools that share this text
				}
				in.report(member.Key, d)
				misspelt = append(misspelt, spell.Nearest(name, known)...)
			}
			continue
		}
		var inner []toolset.Schema
		for _, branch := range branches {
			if slices.Contains(branch.Members(), name) {
				inner = append(inner, branch.Member(name).Branches()...)
			}
		}
		in.checkType(member, name, inner)
	}
	return misspelt
}

func (in *inspection) checkType(r *rule.Rule, name string, branches []toolset.Schema) {
	for _, alternative := range r.AnyOf {
		in.checkType(alternative, name, branches)
	}
	if r.Uncertain || r.Type == rule.Any || !in.budget.Spend(100*len(branches)) {
		return
	}
	var fitting []toolset.Schema
	var others []string
	for _, branch := range branches {
		isNumeric := func(typ rule.Type) bool { return typ == rule.Number || typ == rule.Integer }
		if typ := branch.Type(); typ == rule.Any || typ == r.Type || isNumeric(typ) && isNumeric(r.Type) || typ == rule.Null && r.Nullable {
			fitting = append(fitting, branch)
		} else if !slices.Contains(others, string(typ)) {
			others = append(others, string(typ))
		}
	}
	switch {
	case fitting == nil:
		n := cmp.Or(r.Written.Lookup("type"), r.Key)
		if n.File() != r.Key.File() {
			n = r.Key // a shared rule may be right for the other tools that use it
		}
		in.report(n, diag.Warnf(diag.ArgumentTypeDiffers, n.Span(), "the server takes %s as %s, not as %s", diag.Quote(name), diag.List(others, "or"), r.Type))
	case r.Items != nil:
		var items []toolset.Schema
		for _, branch := range fitting {
			items = append(items, branch.At(branch.Keywords["items"]).Branches()...)
		}
		in.checkType(r.Items, "items", items)
	default:
		in.checkMembers(r, fitting, false)
		in.checkOthers(r, fitting)
	}
}

// checkOthers compares a map's rule with all that the server takes as a member, since the rule may be meant for a listed one.
func (in *inspection) checkOthers(r *rule.Rule, objects []toolset.Schema) {
	if r.Others == nil {
		return
	}
	var members []toolset.Schema
	for _, object := range objects {
		members = append(members, object.Others().Branches()...)
		for _, name := range object.Members() {
			members = append(members, object.Member(name).Branches()...)
		}
	}
	in.checkType(r.Others, rule.OthersStep, members)
}

// withoutHarmfulRenames is for a misspelt key. Renamed in the manifest alone, it would slip past a `forbid` that names it too.
func withoutHarmfulRenames(d diag.Diagnostic, key *syntax.Node, m *manifest.Manifest, set *policy.Set) diag.Diagnostic {
	switch {
	case d.Code != diag.ToolNotOnServer && d.Code != diag.ArgumentNotOnServer, d.Fixes == nil:
	case slices.ContainsFunc(set.Files(), func(file *policy.Set) bool { return mentions(file, key.Text) }):
		d.Message += " The policy has this name too, so rename it in both"
		d.Fixes = nil
	case key.File() != m.Report.File:
		d.Message += " The policies of other manifests may have this name too, so use the editor's rename"
		d.Fixes = nil
	case d.Code == diag.ToolNotOnServer && m.Tool(key.Text) != nil:
		d.Fixes = slices.DeleteFunc(slices.Clone(d.Fixes), func(fix diag.Fix) bool { return m.Tool(strings.Trim(fix.Edits[0].Text, `"'`)) != nil })
	}
	return d
}

// mentions looks at tokens and not the tree, so that a policy with an error counts too.
func mentions(set *policy.Set, name string) bool {
	spellings := append(policy.CounterNames(name), name)
	for token := range cedar.Tokens(set.Report.File.Text) {
		if slices.ContainsFunc(spellings, func(each string) bool { return token.Text == each || token.Text == `"`+cedar.Escape(each)+`"` }) {
			return true
		}
	}
	return false
}

// withRenames offers the near misses of a key, but none that owner has already.
func withRenames(d diag.Diagnostic, key *syntax.Node, known []string, owner *rule.Rule) diag.Diagnostic {
	near := slices.DeleteFunc(spell.Nearest(key.Text, known), func(name string) bool { return owner != nil && owner.Member(name) != nil })
	d = d.WithGuesses(near...)
	for _, name := range near {
		d = d.WithWideningFix("change to "+diag.Quote(name), key.ReplaceText(name)...)
	}
	return d
}
