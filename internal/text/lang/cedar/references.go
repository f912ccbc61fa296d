package cedar

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Reference is an entity such as Action::"read", or a path such as resource.args["a"].b.
type Reference struct {
	// Type is an entity's, and empty for a path.
	Type string
	// Names are an entity's id, or a path's variable and attributes.
	Names []Name
	// Tested is how many of a path's last names follow `has`.
	Tested int
	// Next is the token that follows.
	Next Token
}

// References finds entities and paths by their tokens alone, so it works after a syntax error too.
func References(text string, within source.Span) (found []Reference) {
	text = text[:within.End]
	var before []string // the tokens that have been passed
	for p := (&parser{text: text, token: codeAt(text, within.Start)}); p.token.Kind != End; before = append(before, p.last.Text) {
		word := p.advance()
		switch {
		case word.Kind != Word:
		case p.take("::"):
			if p.token.Kind == Quoted {
				id := p.looseName()
				if len(before) == 0 || before[len(before)-1] != "::" {
					found = append(found, Reference{Type: word.Text, Names: []Name{id}, Next: p.token})
				}
			}
		case slices.Contains(Variables, word.Text) && (len(before) == 0 || before[len(before)-1] != "." && before[len(before)-1] != "has"):
			found = append(found, p.loosePath(word, groupsOpenAt(before)))
		}
	}
	return found
}

// groupsOpenAt counts the parentheses at the end of tokens that belong to no call.
func groupsOpenAt(tokens []string) (count int) {
	for count < len(tokens) && tokens[len(tokens)-1-count] == "(" {
		count++
	}
	if count > 0 && count < len(tokens) && IsIdentifier(tokens[len(tokens)-1-count]) {
		count--
	}
	return count
}

func (p *parser) loosePath(variable Token, groups int) Reference {
	path := Reference{Names: []Name{variable.name()}}
	for {
		next := codeAt(p.text, p.token.Span.End)
		switch {
		case p.token.Text == ")" && groups > 0 && path.Tested == 0:
			groups--
			p.advance()
			continue
		case p.token.Text == "." && next.Kind == Word && codeAt(p.text, next.Span.End).Text != "(":
			path.Tested += min(path.Tested, 1)
		case p.token.Text == "has" && path.Tested == 0 && (next.Kind == Word || next.Kind == Quoted):
			path.Tested = 1
		case p.token.Text != "[" || path.Tested > 0 || next.Kind != Quoted:
			path.Next = p.token
			return path
		}
		isIndex := p.advance().Text == "["
		path.Names = append(path.Names, p.looseName())
		if isIndex {
			p.take("]")
		}
	}
}

// looseName reads a word or a string, and ignores any error in it.
func (p *parser) looseName() Name {
	if p.token.Kind != Quoted {
		return p.advance().name()
	}
	alone := *p
	p.advance()
	return alone.quoted()
}
