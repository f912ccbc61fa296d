package cedar

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

func errorf(span source.Span, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.PolicySyntax, span, format, args...)
}

func tooDeep(span source.Span) diag.Diagnostic {
	return diag.Errorf(diag.TooLarge, span, "brackets and `if` are nested more than %d levels deep", maxDepth)
}

var otherSpellings = map[string]string{
	"=": "==", "and": "&&", "&": "&&", "or": "||", "|": "||", "not": "!", ":": "::",
	"allow": "permit", "deny": "forbid", "if": "when", "where": "when", "true": "true", "false": "false",
}

// meant returns the word among fitting that written is a typo or a synonym of, or "".
func meant(written string, fitting []string) string {
	if other := otherSpellings[strings.ToLower(written)]; slices.Contains(fitting, other) {
		return other
	}
	if near := spell.Nearest(written, fitting); len(near) == 1 && len(near[0]) > 2 {
		return near[0]
	}
	return ""
}

func suggest(d diag.Diagnostic, word string) diag.Diagnostic {
	if word == "" {
		return d
	}
	d.Message += "; did you mean `" + word + "`?"
	return d.WithFix("change to "+word, diag.Edit{Span: d.Span, Text: word})
}

// unexpected fails on the next token, or at the end of the file on the last. fitting are words that could stand here.
func (p *parser) unexpected(wanted string, fitting ...string) {
	if p.failure != nil {
		return
	}
	token := p.token
	switch {
	case token.Kind == End && p.isCut:
		p.fail(errorf(p.last.Span, "this policy is unfinished: %s must follow %s", strings.TrimSuffix(wanted, ","), diag.Quote(p.last.Text)))
	case token.Kind == End:
		p.fail(errorf(p.last.Span, "the file ends after %s, where %s must follow", diag.Quote(p.last.Text), wanted))
	case token.Kind == Comment:
		p.fail(errorf(source.Span{End: len("/*")}.Shift(token.Span.Start), "this comment is never closed with `*/`"))
	case token.Text == "#":
		p.fail(p.hashComment(token.Span))
	case token.Kind == Sign && strings.ContainsAny(token.Text, "'‘’“”"):
		p.fail(errorf(token.Span, "Cedar has text only in straight double quotes, not `%s`", token.Text))
	default:
		p.fail(suggest(errorf(token.Span, "%s must come here, not %s", wanted, diag.Quote(token.Text)), meant(token.Text, fitting)))
	}
}

// hashComment has a safe fix only at the start of a line or before a space. `#ops && …` is more likely text without its quotes.
func (p *parser) hashComment(hash source.Span) diag.Diagnostic {
	before := strings.TrimRight(p.text[:hash.Start], " \t")
	isComment := before == "" || strings.HasSuffix(before, "\n") || strings.HasPrefix(p.text[hash.End:], " ")
	return errorf(hash, "a Cedar comment starts with `//`, not `#`").
		WithFix("change to //, so that the rest of the line is a comment", diag.Edit{Span: hash, Text: "//"}).SafeIf(isComment)
}

func (p *parser) close(opener Token, closer string) {
	if p.take(closer) || p.failure != nil {
		return
	}
	if p.token.Kind == End || p.token.Text == ";" {
		p.unexpected("`" + closer + "`")
	} else {
		p.unexpected("an operator or `"+closer+"`", "==", "&&", "||", "like", "has")
	}
	if len(p.failure.Fixes) == 0 {
		*p.failure = p.failure.WithRelated(opener.Span, "this is still open")
	}
}

// missingSemicolon reports what follows a policy in place of its semicolon.
func (p *parser) missingSemicolon() {
	if p.token.Kind != End && p.token.Text != "@" && !slices.Contains(Effects, p.token.Text) {
		p.unexpected("`when`, `unless` or `;`", "when", "unless")
		return
	}
	missing := errorf(p.last.Span, "the policy must end with `;`")
	if p.token.Kind != End {
		missing = errorf(p.token.Span, "the policy before this one must end with `;`").WithRelated(p.last.Span, "it ends here")
	}
	p.fail(missing.WithSafeFix("add ;", diag.Edit{Span: source.At(p.last.Span.End), Text: ";"}))
}

func (p *parser) notAnIdentifier() {
	if p.token.Kind == Word {
		p.fail(errorf(p.token.Span, "`%s` is a reserved word; as an attribute it needs quotes, as in `resource.args[\"%[1]s\"]`", p.token.Text))
	}
	p.unexpected("a name")
}

func (p *parser) unknown(name Name, noun string, known []string) {
	d, word := errorf(name.Span, "Cedar has no %s %s", noun, diag.Quote(name.Text)), meant(name.Text, known)
	afterHyphen := strings.HasSuffix(p.text[:name.Span.Start], "-")
	switch {
	case noun == "variable" && afterHyphen:
		d.Message += "; a name with a hyphen needs quotes, as in `resource.args[\"dry-run\"]`"
	case noun == "variable" && word == "":
		word = meant(name.Text, []string{"true", "false", "!"})
		if word == "" {
			d.Message += "; an argument is `resource.args.name`, a task value `context.task.name`, and text needs double quotes"
		}
	case word != "":
	case slices.Contains(Methods, name.Text):
		d.Message += "; it is a method, so call it after a dot"
	case slices.Contains(Functions, name.Text):
		d.Message += "; it is a function, so call it without a dot"
	case noun == "method":
		d.Message += "; text is matched with `like`, and sets have contains, containsAll, containsAny and isEmpty"
	default:
		d.Message += "; it has " + diag.List(known, "and")
	}
	p.fail(suggest(d, word))
}
