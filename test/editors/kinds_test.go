package editors

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(programs.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// exampleNames has a name for each of a kind's stems and extensions.
func exampleNames(kind workspace.Registration) (names []string) {
	for _, stem := range kind.Stems {
		for _, extension := range kind.Extensions {
			names = append(names, strings.Replace(stem, "*", "a", 1)+extension)
		}
	}
	return names
}

// languageOf is the name that editors give to the language of an extension.
func languageOf(extension string) string {
	return strings.Replace(strings.TrimPrefix(extension, "."), "yml", "yaml", 1)
}

func TestTheExtensionClaimsTheNamesOfEveryKindAndNoOthers(t *testing.T) {
	var extension struct {
		ActivationEvents []string
		Contributes      struct {
			Languages []struct{ FilenamePatterns, Extensions []string }
		}
	}
	if err := json.Unmarshal([]byte(projectFile(t, "vscode/package.json")), &extension); err != nil {
		t.Fatal(err)
	}
	var patterns []string
	for _, language := range extension.Contributes.Languages {
		patterns = append(patterns, language.FilenamePatterns...)
		for _, ending := range language.Extensions {
			patterns = append(patterns, "*"+ending)
		}
	}
	var allNames []string
	for _, kind := range workspace.Kinds {
		allNames = append(allNames, exampleNames(kind)...)
		for _, name := range exampleNames(kind) {
			if got := workspace.New(disk.FS).Kind(name); got != kind.Kind {
				t.Errorf("%s is taken for %q, not for %q", name, got, kind.Kind)
			}
			if !slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }) {
				t.Errorf("no language in vscode/package.json has the name %s", name)
			}
		}
		// A file that is known by its text has another extension's language.
		if event := "onLanguage:" + languageOf(kind.Extensions[0]); kind.Recognize != nil && !slices.Contains(extension.ActivationEvents, event) {
			t.Errorf("vscode/package.json lacks the activation event %s", event)
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(allNames, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }) {
			t.Errorf("vscode/package.json claims %s, which is no kind's name", pattern)
		}
	}
}

func TestTheLuaConfigurationStartsTheServerForEveryKind(t *testing.T) {
	lua := projectFile(t, "lsp/cloakpipe.lua")
	filetypes := regexp.MustCompile(`filetypes = .*`).FindString(lua)
	for _, kind := range workspace.Kinds {
		for _, extension := range kind.Extensions {
			if !strings.Contains(filetypes, `"`+languageOf(extension)+`"`) {
				t.Errorf("lsp/cloakpipe.lua lacks the file type of %s", extension)
			}
		}
		for _, name := range exampleNames(kind) {
			byName := strings.Contains(name, "cloakpipe") && strings.Contains(lua, `name:find("cloakpipe"`)
			byType := strings.Contains(lua, `filetype == "`+languageOf(filepath.Ext(name))+`"`)
			if !byName && !byType {
				t.Errorf("lsp/cloakpipe.lua does not start the server for %s", name)
			}
		}
	}
}
