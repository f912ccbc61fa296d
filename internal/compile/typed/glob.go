package typed

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Glob is an entry of a path's `except`.
type Glob struct {
	text string
	// forms are the ways in which it can match. There are two for each `**` inside a segment, which may or may not cross a `/`.
	// Each comes composed and decomposed, since macOS may store an accent as a character of its own.
	forms []globForm
}

// globForm matches the first segments of a path.
type globForm struct {
	// floats: it may start at any segment.
	floats bool
	// runs each match segments that follow one another. Any number of segments may lie between two runs.
	runs [][]globSegment
}

// globSegment is the texts around the stars of one segment, in lower case.
type globSegment []string

// Each `**` inside a segment doubles a glob's forms.
const maxCrossings = 3

// String is the glob as it is written.
func (g Glob) String() string { return g.text }

// ParseGlob reads an entry of `except`. It needs the rule's folders to notice a glob that repeats one of them.
func ParseGlob(text string, under []Folder) (Glob, *EntryError) {
	for _, folder := range under {
		start := strings.TrimRight(folder.text, `/\`)
		rest, repeats := strings.CutPrefix(strings.ReplaceAll(text, `\`, "/"), strings.ReplaceAll(start, `\`, "/")+"/")
		if repeats && start != "" && (folder.root != "" || folder.TaskPath != nil) {
			if looksLikeRegexp(text[len(start)+1:]) {
				return Glob{}, &EntryError{Why: notARegexp}
			}
			return Glob{}, withFix(repeatsFolder, fromFolder(rest), parseGlob)
		}
	}
	if looksLikeRegexp(text) {
		return Glob{}, &EntryError{Why: notARegexp}
	}
	glob, err := parseGlob(text)
	if err != nil {
		return Glob{}, withFix(err.Why, strings.ReplaceAll(strings.TrimSpace(text), `\`, "/"), parseGlob)
	}
	return glob, nil
}

const (
	repeatsFolder = "repeats a folder of `under`, but a glob is for the part below the folder"
	notARegexp    = "looks like a regular expression, but `except` lists globs, such as `.env*` and `*.pem`"
)

// regexpSyntax tells a regular expression's backslash from one that separates the names of a Windows path.
var regexpSyntax = lazy.Regexp(`^\\|\\[^\pL\pN*_]|\\[dswDSW][*?{]|\.\*|[+|(\[]`)

func looksLikeRegexp(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") || strings.Contains(text, `\`) && regexpSyntax().MatchString(text)
}

// fromFolder makes a glob start at the folder.
func fromFolder(glob string) string {
	if strings.Contains(glob, "/") {
		return glob
	}
	return "./" + glob
}

func parseGlob(text string) (Glob, *EntryError) {
	if why := whyNoGlob(text); why != "" {
		return Glob{}, &EntryError{Why: why}
	}
	forms := formsOf(text)
	for _, normalized := range slices.Compact([]string{norm.NFC.String(text), norm.NFD.String(text)}) {
		if normalized != text {
			forms = append(forms, formsOf(normalized)...)
		}
	}
	return Glob{text: text, forms: forms}, nil
}

func formsOf(text string) []globForm {
	spellings := [][]string{nil}
	if !strings.Contains(text, "/") {
		spellings = [][]string{{"**"}}
	}
	for _, segment := range locate("/" + lowerASCII(text)).segments {
		var longer [][]string
		for _, start := range spellings {
			for _, end := range crossings(segment) {
				longer = append(longer, slices.Concat(start, end))
			}
		}
		spellings = longer
	}
	return mapped(spellings, formOf)
}

func whyNoGlob(text string) string {
	segments := locate("/" + text).segments
	inner := 0
	for _, segment := range segments {
		if segment != "**" {
			inner += strings.Count(segment, "**")
		}
	}
	_, afterBrace, _ := strings.Cut(text, "{")
	inBraces, _, isClosed := strings.Cut(afterBrace, "}")
	switch {
	case len(segments) == 0:
		return "names nothing below the folder"
	case strings.Contains(text, PlaceholderStart):
		return "has a placeholder, which only `under` can hold"
	case strings.HasPrefix(text, "!"):
		return "starts with `!`, but an exception cannot be taken back"
	case strings.HasPrefix(text, "~/"), startsWithDrive(text):
		return "is a whole path, but a glob is for the part below the folder"
	case strings.Contains(text, "?"), strings.Contains(text, "***"), isClosed && strings.Contains(inBraces, ","):
		return "has a wildcard other than `*` and `**`; write an entry for each name"
	case inner > maxCrossings:
		return "has too many `**` inside its segments"
	case strings.TrimFunc(text, isSpace) != text:
		return "starts or ends with white space"
	}
	if why := whyNoPath("/" + text); why != "" {
		return why + ", and such a path is refused anyway"
	}
	return ""
}

// crossings spells a segment with `**` only as a whole segment: a**b is a*b, or a*/**/*b.
func crossings(segment string) (spellings [][]string) {
	before, after, crosses := strings.Cut(segment, "**")
	if !crosses || segment == "**" {
		return [][]string{{segment}}
	}
	for _, rest := range crossings("*" + after) {
		spellings = append(spellings, slices.Concat([]string{before + rest[0]}, rest[1:]), slices.Concat([]string{before + "*", "**"}, rest))
	}
	return spellings
}

func formOf(segments []string) globForm {
	form := globForm{floats: segments[0] == "**"}
	startsRun := true
	for _, segment := range segments {
		if segment == "**" {
			startsRun = true
			continue
		}
		if startsRun {
			form.runs = append(form.runs, nil)
		}
		last := len(form.runs) - 1
		form.runs[last] = append(form.runs[last], strings.Split(segment, "*"))
		startsRun = false
	}
	if form.runs == nil {
		return formOf([]string{"**", "*"})
	}
	return form
}

// matches takes segments in lower case. The first place at which a run fits is always the best, so nothing is tried twice.
func (f globForm) matches(segments []string) bool {
	for i, run := range f.runs {
		for len(segments) < len(run) || !slices.EqualFunc(run, segments[:len(run)], globSegment.matches) {
			if len(segments) <= len(run) || i == 0 && !f.floats {
				return false
			}
			segments = segments[1:]
		}
		segments = segments[len(run):]
	}
	return true
}

func (s globSegment) matches(name string) bool {
	if len(s) == 1 {
		return name == s[0]
	}
	name, starts := strings.CutPrefix(name, s[0])
	name, ends := strings.CutSuffix(name, s[len(s)-1])
	if !starts || !ends {
		return false
	}
	for _, text := range s[1 : len(s)-1] {
		_, after, found := strings.Cut(name, text)
		if !found {
			return false
		}
		name = after
	}
	return true
}

// String has the segment's stars again.
func (s globSegment) String() string { return strings.Join(s, "*") }
