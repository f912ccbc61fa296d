package suite

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file finds the slips that would make a claim true of no call, and so "proved".

// resolve completes a claim from the manifest. named are the rules that it uses. With an error there is no statement.
func (c *Claim) resolve(m *manifest.Manifest) (statement *claim.Claim, named []*manifest.NamedRule, errors []diag.Diagnostic) {
	statement = new(c.statement)
	decoder := &shape.Decoder{Format: Format, File: c.Node.File()}
	if c.usesRules {
		rules, uses := manifest.CompileRules(decoder, c.Spec.Args, m)
		statement.Args = opened(rules, decoder.File)
		for _, use := range uses {
			named = append(named, use.Target)
		}
	}
	for _, name := range c.Spec.After.Get() {
		if m.Tool(name.Value) == nil {
			decoder.Report(misspelt(diag.UndeclaredTool, name.Node, "the manifest declares no tool ", m.ToolNamesToOffer()))
		}
	}
	if tool := m.Tool(statement.Tool); tool != nil {
		checkArguments(decoder, tool, statement.Args)
		statement.Sum = c.sumPath(decoder, tool)
	} else if unknown := misspelt(diag.UndeclaredTool, c.Spec.Tool.Node, "the manifest declares no tool ", m.ToolNamesToOffer()); unknown.Fixes != nil {
		// A name like no other is taken as meant: the claim then keeps such a tool from being added.
		decoder.Report(unknown)
	}
	if decoder.Diagnostics != nil {
		return nil, nil, decoder.Diagnostics
	}
	return statement, named, nil
}

func misspelt(code diag.Code, name *syntax.Node, message string, known []string) diag.Diagnostic {
	d := diag.Errorf(code, name.TextSpan(), "%s%s", message, diag.Quote(name.Text))
	near := spell.Nearest(name.Text, known)
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), name.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}

func checkArguments(decoder *shape.Decoder, tool *manifest.Tool, claimed []*rule.Rule) {
	for _, r := range claimed {
		if r.HasSources {
			decoder.Report(diag.Errorf(diag.InvalidValue, r.Key.Span(), "a claim cannot use `one_of_result`, since it holds whatever the servers return"))
		}
		checkMember(decoder, diag.Printable(tool.Name)+" has no argument ", tool.Args, r)
	}
}

func checkMember(decoder *shape.Decoder, lacks string, owner, claimed *rule.Rule) {
	if own := owner.ForMember(claimed.Key.Text); own != nil {
		checkFit(decoder, own, claimed)
	} else if unknown := misspelt(diag.UndeclaredArgument, claimed.Key, lacks, owner.MemberNames()); unknown.Fixes != nil {
		decoder.Report(unknown)
	}
}

// checkFit reports a rule whose keywords imply a type that the argument never has, as a pattern does for a list of addresses.
func checkFit(decoder *shape.Decoder, own, claimed *rule.Rule) {
	if claimed.Written == nil || claimed.Written.File() != decoder.File {
		return
	}
	if claimed.Type != rule.Any && claimed.Written.Lookup("type") == nil && !own.CanBe(claimed.Type) {
		wrong := diag.Errorf(diag.RuleMismatch, claimed.Key.Span(), "this rule is for %ss, which the tool never takes here, so the claim would say nothing", claimed.Type)
		if own.CanBe(rule.Array) {
			wrong.Message += "; for the items of a list, write `{ type: array, min_len: 1, items: … }`"
		}
		decoder.Report(wrong.WithRelatedIn(own.Key.File(), own.Key.Span(), "the tool's rule is here"))
		return
	}
	for _, member := range claimed.Members {
		if own.CanBe(rule.Object) {
			checkMember(decoder, "this object has no member ", own, member)
		}
	}
	if item := own.ForItem(); item != nil && claimed.Items != nil {
		checkFit(decoder, item, claimed.Items)
	}
}

func (c *Claim) sumPath(decoder *shape.Decoder, tool *manifest.Tool) []string {
	if c.Spec.Sum == nil {
		return nil
	}
	n, path := c.Spec.Sum.Node, strings.Split(c.Spec.Sum.Value, ".")
	if tool.Args.Member(n.Text) != nil {
		path = []string{n.Text}
	}
	switch last, depth := tool.Args.Follow(path); {
	case depth < len(path) && !last.TakesAnyMember(), slices.Contains(path, ""):
		decoder.Report(misspelt(diag.UndeclaredArgument, n, diag.Printable(tool.Name)+" has no argument ", tool.Args.MemberNames()))
	case depth == len(path) && !last.CanBe(rule.Number):
		decoder.Report(diag.Errorf(diag.LimitArgument, n.TextSpan(), "`sum` adds up numbers, but %s is never one", diag.Quote(n.Text)).
			WithRelatedIn(last.Key.File(), last.Key.Span(), "it is declared here"))
	}
	return path
}
