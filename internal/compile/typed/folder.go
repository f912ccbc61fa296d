package typed

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// PlaceholderStart begins a folder that the task context gives.
const PlaceholderStart = "{task."

// Folder is an entry of a path's `under`.
type Folder struct {
	text string
	// TaskPath leads to the start of the folder in the task context, or is nil. The location is then the part after that start.
	TaskPath []string
	location
}

// String is the folder as it is written.
func (f Folder) String() string { return f.text }

// MayBeAbsolute reports whether the folder is absolute, or is given by the task context. Links are followed only under an absolute folder.
func (f Folder) MayBeAbsolute() bool { return f.TaskPath != nil || f.root != "" }

// ParseFolder reads an entry of a path's `under`.
func ParseFolder(text string) (Folder, *EntryError) {
	folder, err := parseFolder(text)
	if err != nil {
		return Folder{}, withFix(err.Why, meantFolder(text), parseFolder)
	}
	return folder, nil
}

func parseFolder(text string) (Folder, *EntryError) {
	if !strings.HasPrefix(text, PlaceholderStart) {
		return parseFixedFolder(text)
	}
	end := strings.IndexByte(text, '}')
	if end < 0 {
		return Folder{}, &EntryError{Why: "has a placeholder with no `}`"}
	}
	path := lang.PathAt(text, source.Span{Start: len(PlaceholderStart), End: end})
	if _, why := path.SyntaxError(); why != "" {
		return Folder{}, &EntryError{Why: "has a bad placeholder: " + why}
	}
	rest := text[end+1:]
	if rest != "" && rest[0] != '/' {
		return Folder{}, &EntryError{Why: "needs a `/` after its placeholder, which stands for a whole folder"}
	}
	below, err := parseFixedFolder("." + rest)
	return Folder{text: text, TaskPath: path.Names, location: below.location}, err
}

func parseFixedFolder(text string) (Folder, *EntryError) {
	switch {
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "$"):
		return Folder{}, &EntryError{Why: "is not expanded; only a placeholder such as `{task.workspace}` is"}
	case strings.Contains(text, PlaceholderStart):
		return Folder{}, &EntryError{Why: "has a placeholder after its start; put the whole folder in the task context"}
	case strings.Contains(text, "*"):
		return Folder{}, &EntryError{Why: "has a `*`, but `under` lists folders, and all that is below them passes"}
	}
	if why := whyNoPath(text); why != "" {
		return Folder{}, &EntryError{Why: why + ", and such a path is always refused"}
	}
	return Folder{text: text, location: locate(text)}, nil
}

// meantFolder undoes the usual slips. It leaves `..` alone, since a link may stand before it.
func meantFolder(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "file://")
	if strings.HasPrefix(text, "${task.") {
		text = text[1:]
	}
	if strings.HasPrefix(text, "{") && !strings.HasPrefix(text, PlaceholderStart) {
		text = PlaceholderStart + text[1:]
	}
	if len(text) == len("c:") && text[1] == ':' {
		return text + "/"
	}
	if !startsWithDrive(text) && !strings.HasPrefix(text, `\`) {
		text = strings.ReplaceAll(text, `\`, "/")
	}
	for _, wildcard := range []string{"/**/*", "/**", "/*", "/.*"} {
		if folder, has := strings.CutSuffix(text, wildcard); has && folder != "" {
			return folder
		}
	}
	return text
}

// in fills in the folder's placeholder. It fails if the task context holds no folder there.
func (f Folder) in(task jsonval.Object) (_ Folder, isKnown bool) {
	if f.TaskPath == nil {
		return f, true
	}
	held, _ := jsonval.Lookup(task, f.TaskPath)
	start, _ := held.(string)
	_, rest, _ := strings.Cut(f.text, "}")
	// The rest could turn what is no folder into one, as "" and "/out" make "/out".
	if rest != "" && whyNoPath(start) != "" {
		return Folder{}, false
	}
	if strings.HasSuffix(start, "/") {
		rest = strings.TrimPrefix(rest, "/")
	}
	filled, err := parseFixedFolder(start + rest)
	return filled, err == nil
}
