package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func (p *Parser) parseYAML(whole *chunk) *Document {
	text, r := whole.text, newResolver(whole.file)
	if len(text) > filePrecheckSize {
		if _, why, past := precheckLimits(text); past {
			r.report(why)
			return r.document(whole.brokenAt(source.At(0)))
		}
	}
	body := firstDocument(text, r)
	s := splitter{parser: p, resolver: r, whole: whole, text: text[:body.End], rereadBudget: len(text) + rereadAllowance, isFirstVersion: len(p.chunks) == 0, latest: whole, wasDistinct: p.distinct}
	s.unchanged = compareVersions(p.text, s.text)
	p.distinct, p.text = map[string][]Pair{}, s.text
	first, found := s.nextContent(body.Start)
	switch {
	case !found && len(r.diagnostics) > 0:
		return r.document(whole.brokenAt(source.At(0)))
	case found && s.startsMapping(first) && (body.Start == 0 || text[body.Start-1] == '\n'):
		root := s.newMapping(0)
		s.fill(root, first, -1)
		r.finishMap(root.Node)
		return r.document(root.Node)
	}
	return p.resolve(r, parseWhole(body.In(text), body.Start))
}

// firstDocument is the text between the markers of the file's first document. It reports a second one.
// Markers are found line by line: no string can hold a line that starts with one.
func firstDocument(text string, r *resolver) source.Span {
	body := source.Span{Start: afterDirectives(text, r)}
	body.End = min(nextMarker(text, body.Start, "---"), nextMarker(text, body.Start, "..."))
	rest := body.End
	for startsWithWord(text[rest:], "...") {
		rest = skipComments(text, rest+len("..."))
	}
	if rest < len(text) {
		r.report(diag.Errorf(diag.Syntax, restOfLine(text, rest), "a second YAML document starts here, and the file must hold only one"))
	}
	return body
}

// afterDirectives skips `%YAML 1.2` and `---`.
func afterDirectives(text string, r *resolver) int {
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
			r.report(diag.Errorf(diag.Syntax, line, "the only directive that can stand here is `%%YAML 1.2`; a comment starts with `#`"))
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
		at += found
		if (at == 0 || text[at-1] == '\n') && startsWithWord(text[at:], marker) {
			return at
		}
		at = nextLine(text, at)
	}
}

func skipComments(text string, at int) int {
	at = skipSpace(text, at)
	for strings.HasPrefix(text[at:], "#") {
		at = skipSpace(text, nextLine(text, at))
	}
	return at
}
