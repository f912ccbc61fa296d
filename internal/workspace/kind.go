package workspace

import (
	"path/filepath"
	"regexp"
	"strings"
)

// Kind is what a file is to us.
type Kind int

// The kinds of file.
const (
	Other Kind = iota
	Manifest
	Policy
)

// Glob matches every file whose kind can be other than Other.
const Glob = "**/*.{yaml,yml,json,cedar}"

// A YAML file of any name is a manifest if one of its first lines says so.
const (
	headLines = 10
	headSize  = 4096
)

var (
	manifestName   = regexp.MustCompile(`(?i)((^|\.)cloakpipe\.manifest|\.cloakpipe)\.(yaml|yml|json)$`)
	manifestMarker = regexp.MustCompile(`(^|\s)#\s*cloakpipe:\s*manifest(\s|$)`)
)

// kindOf tells a file's kind from its name. It calls text only for a YAML file that the name leaves open.
func kindOf(path string, text func() string) Kind {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case manifestName.MatchString(filepath.Base(path)):
		return Manifest
	case extension == ".cedar":
		return Policy
	case (extension == ".yaml" || extension == ".yml") && manifestMarker.MatchString(head(text())):
		return Manifest
	}
	return Other
}

func head(text string) string {
	lines := strings.SplitAfterN(text[:min(len(text), headSize)], "\n", headLines+1)
	return strings.Join(lines[:min(len(lines), headLines)], "")
}
