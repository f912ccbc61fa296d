package workspace

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// MayBeOurs reports whether a file's name has the extension of one of Kinds.
func MayBeOurs(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.ContainsFunc(Kinds, func(kind Registration) bool { return slices.Contains(kind.Extensions, extension) })
}

// kindOf tells a file's kind from its name. It calls text only for a file that the name leaves open.
func kindOf(path string, text func() string) Kind {
	name := filepath.Base(path)
	lower := strings.ToLower(name)
	extension := filepath.Ext(lower)
	for _, kind := range Kinds {
		if slices.Contains(kind.Extensions, extension) && matchesStem(kind.Stems, strings.TrimSuffix(lower, extension)) {
			return kind.Kind
		}
	}
	for _, kind := range Kinds {
		if slices.Contains(kind.Extensions, extension) && kind.Recognize != nil && kind.Recognize(name, text) {
			return kind.Kind
		}
	}
	return Other
}

func matchesStem(patterns []string, stem string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ending, hasWildcard := strings.CutPrefix(pattern, "*")
		return stem == ending || hasWildcard && strings.HasSuffix(stem, ending)
	})
}

// detectKind reads the start of a file only if its name leaves its kind open. A file that cannot be read is then none of ours.
func detectKind(in files.FS, path string) Kind {
	return kindOf(path, func() string {
		if _, err := files.StatRegular(in, path); err != nil {
			return ""
		}
		file, err := in.Read(path, headSize)
		if err != nil {
			return ""
		}
		return file.Text
	})
}

// A YAML file of any name is a manifest if one of its first lines says so.
const (
	headLines = 10
	headSize  = 64 << 10
)

var (
	manifestMarker = lazy.Regexp(`(^|\s)#\s*cloakpipe:\s*manifest(\s|$)`)
	legacyInYAML   = lazy.Regexp(`(?m)^(\{\s*)?["']?apiVersion["']?\s*:\s*["']?cloakpipe\.(co|dev)/`)
	legacyInJSON   = lazy.Regexp(`^\s*\{[^{]*"apiVersion"\s*:\s*"cloakpipe\.(co|dev)/`)
)

func isMarkedAsManifest(name string, read func() string) bool {
	text := read()
	if strings.EqualFold(filepath.Ext(name), ".json") {
		return isLegacy(text, legacyInJSON())
	}
	return manifestMarker().MatchString(head(text)) || isLegacy(text, legacyInYAML())
}

func isLegacy(text string, marker *regexp.Regexp) bool {
	text = text[:min(len(text), headSize)]
	return strings.Contains(text, "cloakpipe.") && marker.MatchString(text)
}

func head(text string) string {
	lines := strings.SplitAfterN(text[:min(len(text), headSize)], "\n", headLines+1)
	return strings.Join(lines[:min(len(lines), headLines)], "")
}
