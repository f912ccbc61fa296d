package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var (
	ignoreComment = lazy.Regexp(`^(?:#|//)[ \t]*cloakpipe:[ \t]*ignore(?:$|[ \t,]+)`)
	codeWord      = lazy.Regexp(`^([a-z][a-z-]*)(?:$|[ \t,]+)`)
)

// Commented is a file whose comments can silence warnings.
type Commented struct {
	File *source.File
	// Root is the file's tree, or nil for Cedar.
	Root *syntax.Node
}

// ignore is one code in a comment.
type ignore struct {
	code          diag.Code
	comment, word source.Span
	// line is the one whose warnings it silences.
	line   int
	isUsed bool
}

func (c Commented) opener() string {
	if c.Root == nil {
		return "//"
	}
	return "#"
}

// Filter drops the warnings that a comment silences, and adds unused-ignore for each comment that silences none.
func (c Commented) Filter(found []diag.Diagnostic) diag.Report {
	ignores := c.ignores()
	if ignores == nil {
		return withFewInfos(diag.NewReport(c.File, found))
	}
	byLine, hasError := map[int][]*ignore{}, false
	for _, each := range ignores {
		if each.code == diag.LockUnreadable {
			each.line = 0 // it is about the whole file, and no comment can stand above the first line
		}
		byLine[each.line] = append(byLine[each.line], each)
	}
	var kept []diag.Diagnostic
	for _, d := range found {
		isSilenced, line := false, c.lineOf(d)
		for _, each := range slices.Concat(byLine[line], byLine[c.File.LineOf(d.Span.Start)]) {
			if each.code == d.Code && d.Severity != diag.Error {
				each.isUsed, isSilenced = true, true
			}
		}
		if !isSilenced {
			kept = append(kept, d)
		}
		hasError = hasError || d.Severity == diag.Error
	}
	for _, each := range ignores {
		// An error, even in another tool, may have kept the warning from being found.
		if isHidden := each.code.IsWarning() && hasError; !each.isUsed && !isHidden {
			kept = append(kept, c.unused(each))
		}
	}
	return withFewInfos(diag.NewReport(c.File, kept))
}

// lineOf is where a warning's string starts, since no comment can stand inside one.
func (c Commented) lineOf(d diag.Diagnostic) int {
	if n := c.scalarAt(d.Span.Start); n != nil {
		return c.File.LineOf(n.Span().Start)
	}
	return c.File.LineOf(d.Span.Start)
}

func (c Commented) scalarAt(offset int) *syntax.Node {
	if c.Root == nil {
		return nil
	}
	n := syntax.CursorAt(c.File, c.Root, offset).Node
	if n == nil || !n.IsScalar() || offset < n.TextSpan().Start || offset >= n.TextSpan().End {
		return nil
	}
	return n
}

// mayIgnore reports whether a comment in a YAML file might name a code.
func mayIgnore(file *source.File, code diag.Code) bool { return hasAfter(file.Text, "#", string(code)) }

// hasAfter reports whether a word follows a comment's opener on some line. Openers are rare, and so far quicker to search for than words.
func hasAfter(text, opener, word string) bool {
	for text != "" {
		var comment string
		_, text, _ = strings.Cut(text, opener)
		comment, text, _ = strings.Cut(text, "\n")
		if strings.Contains(comment, word) {
			return true
		}
	}
	return false
}

// comments are those that may silence a warning, each from its opening words to the end of its line.
func (c Commented) comments() (comments []source.Span) {
	text := c.File.Text
	if !hasAfter(text, c.opener(), "cloakpipe:") {
		return nil
	}
	if c.Root == nil {
		for token := range cedar.Tokens(text) {
			if token.Kind == cedar.Comment {
				comments = append(comments, token.Span)
			}
		}
		return comments
	}
	for at := 0; at < len(text); at++ {
		ahead := strings.IndexByte(text[at:], '#')
		if ahead < 0 {
			break
		}
		at += ahead
		if rest := (source.Span{Start: at, End: c.File.Line(c.File.LineOf(at)).End}); ignoreComment().MatchString(rest.In(text)) && c.scalarAt(at) == nil {
			comments = append(comments, rest)
		}
	}
	return comments
}

func (c Commented) ignores() (ignores []*ignore) {
	// target is the first line of code that follows the latest comment on a line of its own.
	target := -1
	for _, comment := range c.comments() {
		opening := ignoreComment().FindString(comment.In(c.File.Text))
		if opening == "" {
			continue
		}
		line := c.File.LineOf(comment.Start)
		if c.isComment(line) {
			for target = max(target, line); target+1 < c.File.LineCount() && c.isComment(target); {
				target++
			}
			line = target
		}
		ignores = append(ignores, c.codesIn(comment, comment.Start+len(opening), line)...)
	}
	return ignores
}

// codesIn reads the first word as a code, and each later word for as long as it is a known code. The rest is the author's reason.
func (c Commented) codesIn(comment source.Span, at, line int) (ignores []*ignore) {
	for {
		match := codeWord().FindStringSubmatch(c.File.Text[at:comment.End])
		if match == nil {
			match = []string{"", strings.TrimRight(strings.SplitN(c.File.Text[at:comment.End], " ", 2)[0], ":.;")}
		}
		code := diag.Code(match[1])
		if _, isKnown := code.Info(); ignores != nil && !isKnown {
			return ignores
		}
		ignores = append(ignores, &ignore{code: code, comment: comment, word: source.Span{Start: at, End: at + len(code)}, line: line})
		at += len(match[0])
		if match[0] == "" {
			return ignores
		}
	}
}

func (c Commented) isComment(line int) bool {
	return strings.HasPrefix(strings.TrimLeft(c.File.Line(line).In(c.File.Text), " \t"), c.opener())
}

func (c Commented) unused(each *ignore) diag.Diagnostic {
	d := diag.Warnf(diag.UnusedIgnore, each.comment, "there is no warning %s here to ignore", diag.Quote(string(each.code)))
	_, isKnown := each.code.Info()
	switch {
	case each.code == "":
		d.Message = "this comment names no code to ignore"
	case isKnown && !each.code.IsWarning():
		d.Message = diag.Quote(string(each.code)) + " is an error here, and only a warning can be ignored"
	case !isKnown:
		d.Message = "there is no code " + diag.Quote(string(each.code))
		if near := spell.Nearest(string(each.code), diag.CodeNames()); len(near) > 0 {
			d = d.WithGuesses(near[0]).WithFix("change to "+diag.Quote(near[0]), diag.Edit{Span: each.word, Text: near[0]})
		}
	}
	return d
}

// Silence is the edit that has a warning ignored. JSON has no comments, and so none.
func (c Commented) Silence(d diag.Diagnostic) (diag.Edit, bool) {
	if d.Severity == diag.Error || d.Code == diag.UnusedIgnore || c.Root != nil && c.Root.IsJSON() {
		return diag.Edit{}, false
	}
	line := c.File.Line(c.lineOf(d))
	text := line.In(c.File.Text)
	indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	// The line may begin with the end of a string from the line before.
	if n := c.scalarAt(line.Start + len(indent)); n != nil && n.Span().Start < line.Start {
		return diag.Edit{}, false
	}
	return diag.Edit{Span: source.At(line.Start), Text: indent + c.opener() + " cloakpipe: ignore " + string(d.Code) + c.File.Newline()}, true
}
