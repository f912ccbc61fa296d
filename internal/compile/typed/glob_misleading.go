package typed

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Misleading says why a valid glob refuses less than it seems to, or is nil.
func (g Glob) Misleading(under []Folder) *EntryError {
	segments := locate("/" + g.text).segments
	if rest := afterRelativeFolder(segments, under); rest != nil {
		return withFix(repeatsFolder, fromFolder(strings.Join(rest, "/")), parseGlob)
	}
	if hasCharacterClass(g.text) {
		return g.misleadingClass()
	}
	looksAbsolute := strings.HasPrefix(g.text, "/") && len(segments) > 1 && !strings.Contains(segments[0], "*")
	if looksAbsolute && (Path{Under: under}).ReadsTask() {
		return &EntryError{Why: "looks like a whole path, but starts at the task's folder; write only the part below the folder, with no leading `/`"}
	}
	name := segments[0]
	if g.text == name+"/" && strings.Trim(name, "*") != "" {
		return withFix("has a `/`, so it matches only directly below the folder, and not at any depth", name, parseGlob)
	}
	return nil
}

// afterRelativeFolder gives the segments that follow a folder which the glob repeats. A folder inside another does not count,
// since the glob may be meant for the outer one.
func afterRelativeFolder(segments []string, under []Folder) []string {
	for _, folder := range under {
		depth := len(folder.segments)
		if folder.root != "" || depth == 0 || depth >= len(segments) || !slices.EqualFunc(folder.segments, segments[:depth], strings.EqualFold) {
			continue
		}
		isOuter := func(other Folder) bool { return len(other.segments) < depth && other.alwaysContains(folder) }
		if !slices.ContainsFunc(under, isOuter) {
			return segments[depth:]
		}
	}
	return nil
}

var (
	// characterClass finds a negation, ranges, or up to three characters inside a word or an extension.
	// Names such as [slug].tsx and [user-id], which web frameworks use, are none of these.
	characterClass = lazy.Regexp(`\[[!^][^\]/]+\]|\[(?:\w-\w)+[\w.-]?\]|(?:[\pL\pN]|\*\.)\[\w{1,3}\]|\[\w{1,3}\][\pL\pN]`)
	twoLetters     = lazy.Regexp(`\[[a-zA-Z]{2}\]`)
)

func hasCharacterClass(text string) bool {
	return withoutCaseClasses(text) != text || characterClass().MatchString(strings.ReplaceAll(text, "[id]", "[]"))
}

// withoutCaseClasses turns [Ss] into s.
func withoutCaseClasses(text string) string {
	return twoLetters().ReplaceAllStringFunc(text, func(class string) string {
		lower := lowerASCII(class)
		if class[1] != class[2] && lower[1] == lower[2] {
			return lower[1:2]
		}
		return class
	})
}

func (g Glob) misleadingClass() *EntryError {
	const why = "has a character class, but brackets are ordinary characters in a glob; "
	if plain := withoutCaseClasses(g.text); !hasCharacterClass(plain) {
		return withFix(why+"ASCII case is ignored anyway", plain, parseGlob)
	}
	return &EntryError{Why: why + "use `*`, or write an entry for each name"}
}
