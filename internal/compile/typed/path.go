package typed

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Path is `type: path`.
type Path struct {
	Under  []Folder
	Except []Glob
}

// In fills in the placeholders, which the other methods need. It leaves out each folder that the task context does not hold,
// and returns the first of those as missing.
func (p Path) In(task jsonval.Object) (filled Path, missing *Folder) {
	if !p.ReadsTask() {
		return p, nil
	}
	filled.Except = p.Except
	for i, folder := range p.Under {
		if known, isKnown := folder.in(task); isKnown {
			filled.Under = append(filled.Under, known)
		} else if missing == nil {
			missing = &p.Under[i]
		}
	}
	return filled, missing
}

// ReadsTask reports whether a folder has a placeholder.
func (p Path) ReadsTask() bool {
	return slices.ContainsFunc(p.Under, func(folder Folder) bool { return folder.TaskPath != nil })
}

// NotUnder is why a well-formed path fails if no folder holds it.
const NotUnder = "is under none of the rule's folders"

// Check says why a value fails, or is "".
func (p Path) Check(value string) (why string) {
	if why := whyNoPath(value); why != "" {
		return why
	}
	return p.whyOutside(locate(value))
}

// Normalize drops empty and `.` segments, and on a drive also the letter case.
func (Path) Normalize(value string) string {
	path := locate(value)
	return path.root + strings.Join(path.segments, "/")
}

// whyOutside allows for folders that lie inside one another. A glob that starts at the folder applies below each of them.
// One that matches anywhere applies below the innermost, so that it never shuts off a folder that is listed.
func (p Path) whyOutside(path location) string {
	const excepted = "matches an entry of except"
	innermost := -1
	var lower []string
	for _, folder := range p.Under {
		if !folder.contains(path) {
			continue
		}
		if lower == nil && p.Except != nil {
			lower = mapped(path.segments, lowerASCII)
		}
		innermost = max(innermost, len(folder.segments))
		if p.Except != nil && p.excepts(lower[len(folder.segments):], false) {
			return excepted
		}
	}
	switch {
	case innermost < 0:
		return NotUnder
	case p.Except != nil && p.excepts(lower[innermost:], true):
		return excepted
	}
	return ""
}

// excepts tries either the globs that float, or the others, on segments in lower case.
func (p Path) excepts(segments []string, floating bool) bool {
	for _, glob := range p.Except {
		for _, form := range glob.forms {
			if form.floats == floating && form.matches(segments) {
				return true
			}
		}
	}
	return false
}

func (p Path) forms(floating bool) (forms []globForm) {
	for _, glob := range p.Except {
		for _, form := range glob.forms {
			if form.floats == floating {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

// Resolve says where an absolute path really leads, with every link on the way followed. The path need not exist.
type Resolve = func(path string) (string, error)

// Resolver gives the Resolve for one call, which may remember what it has read from the disk.
type Resolver func() Resolve

// CheckLinks says why a value that passes Check fails where it really leads, or is "".
func (p Path) CheckLinks(value string, resolve Resolve) (why string) {
	const unknown = "has a loop of links, or a folder that cannot be read"
	written := locate(value)
	if written.root == "" {
		return "" // only the server knows where it starts
	}
	onDisk, isFolder := Path{Except: p.Except}, false
	for _, folder := range p.Under {
		if folder.root == "" {
			continue
		}
		resolved, err := resolve(folder.text)
		if err == nil {
			onDisk.Under = append(onDisk.Under, Folder{location: locate(resolved)})
		} else if folder.contains(written) {
			return unknown
		}
		isFolder = isFolder || folder.contains(written) && written.contains(folder.location)
	}
	target, err := resolve(value)
	if err != nil {
		return unknown
	}
	places := []location{locate(target)}
	if !isFolder {
		// To delete or to replace a link changes the folder that holds the link, wherever it points.
		parent, err := resolve(parentOf(value))
		if err != nil {
			return unknown
		}
		places = append(places, locate(parent+"/"+written.segments[len(written.segments)-1]))
	}
	for _, place := range places {
		if why := onDisk.whyOutside(place); why != "" {
			return "leads through a link to a path that " + why
		}
	}
	return ""
}

// parentOf takes an absolute path with at least one segment.
func parentOf(path string) string {
	for {
		slash := strings.LastIndexAny(path, `/\`)
		if name := path[slash+1:]; name != "" && name != "." {
			return path[:slash+1]
		}
		path = path[:slash]
	}
}

// Examples are values that are likely to pass, the most telling first.
func (p Path) Examples() (examples []string) {
	for _, folder := range p.Under {
		examples = append(examples, strings.TrimRight(folder.text, `/\`)+"/notes.txt", folder.text)
	}
	return examples
}
