package workspace

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Kind is what a file is to us.
type Kind int

// The kinds of file.
const (
	Other Kind = iota
	Manifest
	Policy
	Plugin
	Tests
)

// Glob matches every file whose kind can be other than Other, and those that are read beside a manifest.
const Glob = "**/*.{yaml,yml,json,cedar,toml,lock}"

// A YAML file of any name is a manifest if one of its first lines says so.
const (
	headLines = 10
	headSize  = 64 << 10
)

var (
	manifestName   = lazy.Regexp(`(?i)((^|\.)cloakpipe\.manifest|\.cloakpipe)\.(yaml|yml|json)$`)
	testsName      = lazy.Regexp(`(?i)(^|\.)cloakpipe\.tests\.ya?ml$`)
	manifestMarker = lazy.Regexp(`(^|\s)#\s*cloakpipe:\s*manifest(\s|$)`)
	legacyInYAML   = lazy.Regexp(`(?m)^(\{\s*)?["']?apiVersion["']?\s*:\s*["']?cloakpipe\.(co|dev)/`)
	legacyInJSON   = lazy.Regexp(`^\s*\{[^{]*"apiVersion"\s*:\s*"cloakpipe\.(co|dev)/`)
)

func isLegacy(text string, marker *regexp.Regexp) bool {
	text = text[:min(len(text), headSize)]
	return strings.Contains(text, "cloakpipe.") && marker.MatchString(text)
}

// kindOf tells a file's kind from its name. It calls text only for a file that the name leaves open.
func kindOf(path string, text func() string) Kind {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case manifestName().MatchString(filepath.Base(path)):
		return Manifest
	case testsName().MatchString(filepath.Base(path)):
		return Tests
	case extension == ".cedar":
		return Policy
	case filepath.Base(path) == plugin.FileName && plugin.IsOurs(text()):
		return Plugin
	case extension == ".yaml" || extension == ".yml":
		if text := text(); manifestMarker().MatchString(head(text)) || isLegacy(text, legacyInYAML()) {
			return Manifest
		}
	case extension == ".json" && isLegacy(text(), legacyInJSON()):
		return Manifest
	}
	return Other
}

func head(text string) string {
	lines := strings.SplitAfterN(text[:min(len(text), headSize)], "\n", headLines+1)
	return strings.Join(lines[:min(len(lines), headLines)], "")
}
