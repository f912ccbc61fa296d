package typed

import (
	"regexp"
	"slices"
	"strings"
)

// notation is how the paths under one kind of folder are written, as regular expressions.
type notation struct {
	slash, notSlash, notSlashOrDot string
	// text is any run of the characters that are allowed.
	text string
	name func(string) string
}

var (
	slashNotation = notation{slash: `/`, notSlash: `[^/]`, notSlashOrDot: `[^/.]`, text: `[^\\` + controlClass + `]*`, name: regexp.QuoteMeta}
	driveNotation = notation{slash: `[/\\]`, notSlash: `[^/\\]`, notSlashOrDot: `[^/\\.]`, text: `[^:*?"<>|` + controlClass + `]*`, name: anyCase}
)

// separator takes in the empty and `.` segments.
func (n notation) separator() string { return n.slash + `(?:\.?` + n.slash + `)*` }

// anySegments matches none or more, from the start of one to the start of another.
func (n notation) anySegments() string { return optional(n.notSlash + `.*` + n.slash) }

// Language holds the values that pass Check. Where it is not exact, it holds more, since it leaves out `except`.
func (p Path) Language() (_ Language, isExact bool) {
	avoid := []string{`(?:^|[` + slashClass + `])` + parentSegment, unsafeEscape, `^[` + spaceClass + `]`, `[` + spaceClass + `]$`}
	var withSlashes, onDrives []string
	for _, folder := range p.Under {
		if folder.isOnDrive() {
			onDrives = append(onDrives, folder.startBelow())
		} else {
			withSlashes = append(withSlashes, folder.startBelow())
		}
	}
	if onDrives != nil {
		avoid = append(avoid, notOnDrive)
	}
	isExact = p.Except == nil || p.canSpellExceptions()
	if p.Except != nil && isExact {
		if withSlashes != nil {
			avoid = append(avoid, "^"+either(withSlashes...)+p.exceptions(slashNotation))
		}
		if onDrives != nil {
			avoid = append(avoid, "^"+either(onDrives...)+p.exceptions(driveNotation))
		}
	}
	return Language{Match: either(mapped(p.Under, Folder.paths)...), Avoid: either(avoid...)}, isExact
}

// canSpellExceptions is false where an expression for what is excepted below one folder would also find what passes below another.
func (p Path) canSpellExceptions() bool {
	for _, outer := range p.Under {
		for _, inner := range p.Under {
			if outer.root == "" && len(outer.segments) == 0 && inner.isOnDrive() {
				return false
			}
			if outer.contains(inner.location) && p.floatsInto(inner.segments[len(outer.segments):]) {
				return false
			}
		}
	}
	return true
}

// floatsInto reports whether a match of a floating glob could start in one of some segments.
func (p Path) floatsInto(segments []string) bool {
	return slices.ContainsFunc(p.forms(true), func(form globForm) bool {
		return slices.ContainsFunc(mapped(segments, lowerASCII), form.runs[0][0].matches)
	})
}

func (f Folder) notation() notation {
	if f.isOnDrive() {
		return driveNotation
	}
	return slashNotation
}

// start matches a path up to the end of the folder's last segment or, if it has none, up to the start of the path's first.
func (f Folder) start() string {
	n := f.notation()
	names := strings.Join(mapped(f.segments, n.name), n.separator())
	switch {
	case f.isOnDrive():
		return anyCase(f.root) + n.separator() + names
	case f.root != "":
		return n.separator() + names
	case len(f.segments) > 0 && whyBadStart(f.segments[0]) != "":
		return `\.` + n.separator() + names
	}
	return optional(`\.`+n.separator()) + names
}

// startBelow matches a path up to the start of a segment directly below the folder.
func (f Folder) startBelow() string {
	if len(f.segments) == 0 {
		return f.start()
	}
	return f.start() + f.notation().separator()
}

// paths matches the folder and all that is below it.
func (f Folder) paths() string {
	n := f.notation()
	switch {
	case len(f.segments) > 0:
		return f.start() + optional(n.slash+n.text)
	case f.root != "":
		return f.start() + n.text
	}
	return `[^-~:` + slashClass + controlClass + `][^/:\\` + controlClass + `]*` + optional(n.slash+n.text)
}

// exceptions matches from the start of a segment directly below a folder.
func (p Path) exceptions(n notation) string {
	choices := mapped(p.forms(false), n.form)
	if floating := p.forms(true); floating != nil {
		choices = append(choices, n.anySegments()+either(mapped(floating, n.form)...))
	}
	return either(choices...) + `(?:$|` + n.slash + `)`
}

func (n notation) form(form globForm) string {
	runs := mapped(form.runs, func(run []globSegment) string { return strings.Join(mapped(run, n.segment), n.separator()) })
	return strings.Join(runs, n.separator()+n.anySegments())
}

// segment never matches an empty or a `.` segment, since those do not count.
func (n notation) segment(s globSegment) string {
	anyText, someText := n.notSlash+"*", n.notSlash+"+"
	switch s.String() {
	case "*":
		return either(n.notSlashOrDot+anyText, `\.`+someText)
	case ".*":
		return `\.` + someText
	case "*.":
		return someText + `\.`
	case "*.*":
		return either(someText+`\.`+anyText, `\.`+someText)
	}
	return strings.Join(mapped(s, anyCase), anyText)
}
