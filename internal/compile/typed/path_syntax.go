package typed

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// location is a path, without its empty and `.` segments.
type location struct {
	// root is "" for a relative path, "/" for an absolute one, or a drive such as "c:".
	root string
	// segments are in lower case on a drive.
	segments []string
}

func (l location) isOnDrive() bool { return len(l.root) == len("c:") }

func (l location) contains(inner location) bool {
	return l.root == inner.root && len(l.segments) <= len(inner.segments) && slices.Equal(l.segments, inner.segments[:len(l.segments)])
}

func startsWithDrive(path string) bool {
	return len(path) >= len("c:/") && isLetter(rune(path[0])) && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

// locate takes any text, and refuses nothing.
func locate(path string) (l location) {
	switch {
	case startsWithDrive(path):
		path = strings.ReplaceAll(lowerASCII(path), `\`, "/")
		l.root, path = path[:2], path[2:]
	case strings.HasPrefix(path, "/"):
		l.root = "/"
	}
	l.segments = make([]string, 0, strings.Count(path, "/")+1)
	for segment := range strings.SplitSeq(path, "/") {
		if segment != "" && segment != "." {
			l.segments = append(l.segments, segment)
		}
	}
	return l
}

// whyNoPath says why a text is refused under any folder, or is "".
func whyNoPath(path string) string {
	first, _ := utf8.DecodeRuneInString(path)
	last, _ := utf8.DecodeLastRuneInString(path)
	switch {
	case path == "":
		return "is empty"
	case strings.ContainsFunc(path, isControl):
		return "has a control character"
	case isSpace(first) || isSpace(last):
		// A server that trims it would open another file.
		return "starts or ends with white space"
	}
	if why := whyTraverses(path); why != "" {
		return why
	}
	if startsWithDrive(path) {
		return whyNotOnDrive(path[len("c:"):])
	}
	if strings.Contains(path, `\`) {
		return "has a backslash"
	}
	return whyBadStart(path)
}

// whyBadStart finds the start of a relative path that a program could take for the root, a home folder, an option or a URL.
func whyBadStart(path string) string {
	firstSegment, _, _ := strings.Cut(path, "/")
	first, _ := utf8.DecodeRuneInString(path)
	switch {
	case first != '/' && isSlash(first):
		return "starts with a character that a server could take for a `/`"
	case strings.HasPrefix(path, "~"):
		return "starts with `~`"
	case strings.HasPrefix(path, "-"):
		return "starts with `-`"
	case strings.Contains(firstSegment, ":"):
		return "has a `:` in its first segment"
	}
	return ""
}

// notOnDrive finds what whyNotOnDrive does, in a whole path. The characters that it refuses are left to driveNotation.
var notOnDrive = `^[a-zA-Z]:.*` + either(
	`~[0-9]`,
	`(?: |[^/\\]\.)(?:$|[/\\])`,
	`[/\\]`+either(anyCase("con"), anyCase("prn"), anyCase("aux"), anyCase("nul"), either(anyCase("com"), anyCase("lpt"))+"[0-9]")+` *(?:$|[./\\])`,
)

// whyNotOnDrive finds the ways in which Windows gives a file a second name, or takes a name for something else.
func whyNotOnDrive(path string) string {
	switch {
	case strings.Contains(path, ":"):
		return "has a `:` after its drive"
	case strings.ContainsAny(path, `*?"<>|`):
		return "has a character that Windows allows in no name"
	}
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		switch {
		case segment != "." && (strings.HasSuffix(segment, ".") || strings.HasSuffix(segment, " ")):
			return "has a segment that ends in a dot or a space"
		case isShortName(segment):
			return "has a short name, such as `PROGRA~1`"
		case isDevice(segment):
			return "names a device, such as `NUL`"
		}
	}
	return ""
}

func isShortName(segment string) bool {
	for i := 1; i < len(segment); i++ {
		if segment[i-1] == '~' && isDigit(rune(segment[i])) {
			return true
		}
	}
	return false
}

func isDevice(segment string) bool {
	name, _, _ := strings.Cut(segment, ".")
	name = lowerASCII(strings.TrimRight(name, " "))
	if len(name) == len("com1") && isDigit(rune(name[3])) {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return name == "con" || name == "prn" || name == "aux" || name == "nul"
}
