package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var (
	namesAChange = lazy.Regexp(`^(?:send|delete|remove|create|update|write|cancel|drop|terminate|revoke|deploy|publish|charge|pay|purge)(?:[_-][a-z]|[A-Z])|^(?:issue_refund|transfer_(?:funds|money))$`)
	namesAView   = lazy.Regexp(`(?i)(?:preview|status|history|list|search|info|render|count|check|logs?|plan|estimate|dry_?run|chart|summary|report)$`)
)

// checkEffectName gives effect-missing. It counts only in a manifest where some other tool has a side effect: see hasSideEffects.
func checkEffectName(in *inspection) {
	tool := in.tool
	if tool.Effect != manifest.Read || tool.Args.Uncertain || !namesAChange().MatchString(tool.Name) || namesAView().MatchString(tool.Name) {
		return
	}
	// A key that needs an effect has its error, and so has one that is misspelt.
	if slices.ContainsFunc(tool.Written.Entries(), func(pair syntax.Pair) bool { return !slices.Contains(keysOfARead, pair.Key.Text) }) {
		return
	}
	if in.Lock != nil {
		if d, _ := in.Lock.Find(tool.Server, tool.NameOnServer()); d != nil && len(d.Annotations()) > 0 {
			return // the server's word counts, in effect-understated
		}
	}
	d := diag.Warnf(diag.EffectMissing, tool.Args.Key.Span(), "%s is named like a change, but with no `effect` it counts as a read, and a retry runs it twice", diag.Quote(tool.Name))
	d.Severity = diag.Info
	in.report(tool.Args.Key, tool.WithEffectFixes(d, manifest.Write, manifest.Irreversible, manifest.Read))
}

var keysOfARead = []string{"server", "name", "args", "approval", "hint", "after", "marks", "when_marked", "limits"}

// hasSideEffects reports whether the author says of any tool that it has one. A manifest that never does has not forgotten it once.
func hasSideEffects(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Tools, func(tool *manifest.Tool) bool { return tool.Effect != manifest.Read })
}

var (
	namesAMessenger = lazy.Regexp(`(?:^|[_-])(?:send|reply|post|comment|notify|note)(?:$|[_A-Z-])`)
	namesAMessage   = lazy.Regexp(`^(?:body|text|message|content|comment)$`)
	namesAnAttempt  = lazy.Regexp(`(?i)request|idempot|nonce|key|uuid|message|draft|call|operation|event|token|dedup`)
)

// checkKeyDetail gives key-too-coarse. A key may leave much out on purpose, so it looks for two plain cases.
func checkKeyDetail(in *inspection) {
	key := in.tool.IdempotencyKey
	if key == nil || key.Uncertain {
		return
	}
	all := key.Parsed.Placeholders
	isAbout := func(matches func(*template.Placeholder) bool) bool { return slices.ContainsFunc(all, matches) }
	namesNothing := !isAbout(in.identifies)
	if !namesNothing && !namesAMessenger().MatchString(in.tool.Name) {
		return
	}
	isOwnKey := isAbout(func(p *template.Placeholder) bool {
		return namesAnAttempt().MatchString(strings.Join(p.Path.Names, "."))
	})
	for _, r := range in.tool.Args.InFileOrder() {
		name := r.Key.Text
		isLeftOut := r.Required && !isAbout(func(p *template.Placeholder) bool { return !p.FromTask && p.Path.Names[0] == name })
		isText := r.Values() == nil && (r.Type == rule.String || r.IsBound())
		if isLeftOut && isText && !isOwnKey && (namesNothing || namesAMessage().MatchString(name)) {
			d := diag.Warnf(diag.KeyTooCoarse, key.Node.TextSpan(),
				"the key leaves out %s, so of two calls that differ only there, the second is refused as `operation_conflict`", diag.Quote(name))
			d.Severity = diag.Info
			in.report(key.Node, d)
			return
		}
	}
}

// identifies is false for an amount, a switch and a currency, which many operations share.
func (in *inspection) identifies(p *template.Placeholder) bool {
	r, name := in.tool.Args.At(p.Path.Names), p.Path.Names[len(p.Path.Names)-1]
	return p.FromTask || r == nil || r.Type != rule.Boolean && name != "currency" && !namesAnAmount().MatchString(name)
}
