package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func (p *Parser) parseYAML(whole *piece) *Document {
	text, l := whole.text, newLinker()
	if len(text) > fileCensusSize {
		if why, past := census(text); past {
			l.report(why)
			return l.document(whole.brokenAt(source.At(0)))
		}
	}
	body := firstDocument(text, l)
	s := splitter{parser: p, linker: l, whole: whole, text: text[:body.End], budget: len(text) + rereadAllowance, isFirstVersion: len(p.pieces) == 0}
	first, found := s.nextContent(body.Start)
	switch {
	case !found && len(l.diagnostics) > 0:
		return l.document(whole.brokenAt(source.At(0)))
	case found && s.startsMapping(first) && (body.Start == 0 || text[body.Start-1] == '\n'):
		root, _ := s.mapping(first, -1)
		return l.document(root)
	}
	return p.link(l, parseWhole(body.In(text), body.Start))
}

// firstDocument is the text between the markers of the file's first document. It reports a second one.
// Markers are found line by line: no string can hold a line that starts with one.
func firstDocument(text string, l *linker) source.Span {
	body := source.Span{Start: afterDirectives(text, l)}
	body.End = min(nextMarker(text, body.Start, "---"), nextMarker(text, body.Start, "..."))
	rest := body.End
	for startsWithWord(text[rest:], "...") {
		rest = skipComments(text, rest+len("..."))
	}
	if rest < len(text) {
		l.report(diag.Errorf(diag.Syntax, restOfLine(text, rest), "a second YAML document starts here, and the file must hold only one"))
	}
	return body
}

// afterDirectives passes over `%YAML 1.2` and `---`.
func afterDirectives(text string, l *linker) int {
	start := 0
	for at := skipComments(text, 0); at == lineAt(text, at).Start; at = skipComments(text, start) {
		line := restOfLine(text, at)
		if startsWithWord(text[at:], "---") {
			if skipComments(text[:line.End], at+len("---")) < line.End {
				return at + len("---")
			}
			return nextLine(text, at)
		}
		if !strings.HasPrefix(text[at:], "%") {
			break
		}
		if words := strings.Fields(line.In(text)); words[0] != "%YAML" || len(words) < 2 || !strings.HasPrefix(words[1], "1.") {
			l.report(diag.Errorf(diag.Syntax, line, "the only directive that can stand here is `%%YAML 1.2`; a comment starts with `#`"))
		}
		start = nextLine(text, at)
	}
	return start
}

func nextMarker(text string, at int, marker string) int {
	for {
		found := strings.Index(text[at:], marker)
		if found < 0 {
			return len(text)
		}
		if at += found; (at == 0 || text[at-1] == '\n') && startsWithWord(text[at:], marker) {
			return at
		}
		at = nextLine(text, at)
	}
}

func skipComments(text string, at int) int {
	for at = skipSpace(text, at); strings.HasPrefix(text[at:], "#"); {
		at = skipSpace(text, nextLine(text, at))
	}
	return at
}
