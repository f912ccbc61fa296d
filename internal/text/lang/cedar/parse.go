package cedar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The limits of a policy. A chain is a tree as deep as it is long, and cedar-go recurses down it.
const (
	maxDepth = 64
	maxChain = 1000
	// maxExpressions holds for the whole file.
	maxExpressions = 1_000_000
)

// parser reads one policy after another. After an error it sees only End tokens until the policy is over,
// so that every grammar rule returns what it has read so far.
type parser struct {
	text        string
	token, last Token
	depth       int
	expressions int
	// failure is the policy's error, and resume the offset from which the next policy is looked for.
	failure *diag.Diagnostic
	resume  int
	// isCut means that text ends where the next policy starts.
	isCut bool
}

// Parse gives every policy as far as it can be read, and the first error in each.
func Parse(text string) (policies []*Policy, errors []diag.Diagnostic) {
	if deep, found := deepBracket(text); found {
		return nil, []diag.Diagnostic{tooDeep(deep)}
	}
	p := &parser{text: text, token: codeAt(text, 0)}
	for p.token.Kind != End {
		first := p.token
		policy := p.policy()
		if p.failure != nil && p.failure.Code != diag.TooLarge {
			policy = cmp.Or(p.unfinished(first), policy)
		}
		if p.failure != nil {
			errors, policy.Broken = append(errors, *p.failure), true
			if p.failure.Code == diag.TooLarge {
				return nil, errors
			}
			p.skipToPolicy(max(p.resume, first.Span.End))
		}
		policy.Span = source.Span{Start: first.Span.Start, End: max(p.last.Span.End, first.Span.End)}
		policies = append(policies, policy)
	}
	return policies, errors
}

// deepBracket checks the nesting before parsing, so that this limit is reported whatever else is wrong.
func deepBracket(text string) (source.Span, bool) {
	depth := 0
	for token := range Tokens(text) {
		switch token.Text {
		case "(", "[", "{":
			depth++
			if depth > maxDepth {
				return token.Span, true
			}
		case ")", "]", "}":
			depth = max(depth-1, 0)
		case ";":
			depth = 0
		}
	}
	return source.Span{}, false
}

func (p *parser) advance() Token {
	if p.token.Kind == End {
		return p.token
	}
	p.last, p.token = p.token, codeAt(p.text, p.token.Span.End)
	return p.last
}

func (p *parser) take(text string) bool {
	if p.token.Text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.unexpected("`"+text+"`", text)
	}
}

func (p *parser) fail(why diag.Diagnostic) {
	if p.failure == nil {
		p.failure, p.resume, p.token = &why, p.token.Span.Start, Token{Span: source.At(p.last.Span.End)}
	}
}

// skipToPolicy resumes at what looks like the start of a policy, so that one error causes no others.
func (p *parser) skipToPolicy(from int) {
	p.failure, p.token = nil, codeAt(p.text, from)
	for ; p.token.Kind != End; p.advance() {
		following := codeAt(p.text, p.token.Span.End)
		startsLine := strings.Contains(p.text[min(p.last.Span.End, p.token.Span.Start):p.token.Span.Start], "\n")
		if following.Text == "(" && (slices.Contains(Effects, p.token.Text) || p.last.Text == ";") ||
			p.token.Text == "@" && following.Kind == Word && (startsLine || p.last.Text == ";") {
			return
		}
	}
}

// Effects are the words that a policy starts with.
var Effects = []string{"permit", "forbid"}

func (p *parser) policy() *Policy {
	policy := &Policy{Annotations: p.annotations()}
	if !slices.Contains(Effects, p.token.Text) {
		p.unexpected("`permit` or `forbid`", Effects...)
	}
	policy.Effect = p.advance().name()
	p.expect("(")
	policy.Principal = p.scope("principal")
	p.expect(",")
	policy.Action = p.scope("action")
	p.expect(",")
	policy.Resource = p.scope("resource")
	p.take(",")
	p.expect(")")
	for p.token.Text == "when" || p.token.Text == "unless" {
		keyword, opener := p.advance(), p.token
		p.expect("{")
		body := p.expression()
		p.close(opener, "}")
		policy.Clauses = append(policy.Clauses, Clause{Span: keyword.Span.To(p.last.Span), Unless: keyword.Text == "unless", Body: body})
	}
	if !p.take(";") {
		p.missingSemicolon()
	}
	return policy
}

func (t Token) name() Name { return Name{Text: t.Text, Span: t.Span} }

func (p *parser) annotations() (annotations []Annotation) {
	seen := map[string]source.Span{}
	for p.take("@") {
		if p.token.Kind != Word {
			p.unexpected("an annotation's name")
		}
		key := p.advance().name()
		if first, again := seen[key.Text]; again && strings.Contains(p.text[first.End:key.Span.Start], "\n") {
			p.fail(errorf(first, "the annotation %s appears twice; if the second belongs to the next policy, this one lacks its `permit` or `forbid`", diag.Quote(key.Text)).
				WithRelated(key.Span, "the second is here"))
		}
		p.once(seen, key, "annotation")
		annotation := Annotation{Key: key, Value: Name{Span: source.At(key.Span.End)}}
		if p.take("(") {
			annotation.Value = p.quoted()
			p.expect(")")
		}
		annotations = append(annotations, annotation)
	}
	return annotations
}

func (p *parser) once(seen map[string]source.Span, name Name, noun string) {
	if first, again := seen[name.Text]; again {
		p.fail(errorf(name.Span, "the %s %s appears twice", noun, diag.Quote(name.Text)).WithRelated(first, "the first is here"))
	}
	seen[name.Text] = name.Span
}

func (p *parser) scope(variable string) *Expr {
	p.expect(variable)
	if p.failure != nil {
		return nil
	}
	subject, operator := &Expr{Form: Variable, Span: p.last.Span, Name: p.last.name()}, p.token.name()
	switch {
	case variable != "action" && p.take("is"):
		return p.is(subject, p.entity)
	case !p.take("==") && !p.take("in"):
		if p.token.Text != "," && p.token.Text != ")" {
			p.unexpected("`==`, `in` or the next part of the scope", "==")
		}
		return subject
	case variable == "action" && operator.Text == "in" && p.take("["):
		opener := p.last
		tools := p.finish(opener.Span, Expr{Form: Set, Operands: p.list("]", p.entity)})
		return p.finish(subject.Span, Expr{Form: Binary, Name: operator, Operands: []*Expr{subject, tools}})
	}
	return p.finish(subject.Span, Expr{Form: Binary, Name: operator, Operands: []*Expr{subject, p.entity()}})
}

func (p *parser) entity() *Expr {
	if !IsIdentifier(p.token.Text) {
		p.unexpected("a type and a name, such as `Action::\"send_email\"`,")
		return p.missing()
	}
	return p.entityOf(p.advance().name())
}

func (p *parser) entityOf(first Name) *Expr {
	entity := Expr{Form: Entity, Names: []Name{first}}
	p.expect("::")
	for ; IsIdentifier(p.token.Text) && codeAt(p.text, p.token.Span.End).Text == "::"; p.advance() {
		entity.Names = append(entity.Names, p.advance().name())
	}
	entity.Name = p.quoted()
	return p.finish(first.Span, entity)
}

// finish ends an expression at the token that was read last.
func (p *parser) finish(start source.Span, e Expr) *Expr {
	e.Span = source.Span{Start: start.Start, End: max(p.last.Span.End, start.End)}
	return p.counted(&e)
}

func (p *parser) counted(e *Expr) *Expr {
	p.expressions++
	if p.expressions > maxExpressions {
		p.fail(diag.Errorf(diag.TooLarge, p.last.Span, "the file has more than 1,000,000 values and operations"))
	}
	return e
}

func (p *parser) missing() *Expr { return &Expr{Span: source.At(p.last.Span.End)} }

// list reads items up to closer. The opener was read last.
func (p *parser) list(closer string, item func() *Expr) (items []*Expr) {
	opener := p.last
	for p.token.Text != closer {
		items = append(items, item())
		if !p.take(",") {
			break
		}
	}
	p.close(opener, closer)
	return items
}
