package analysis_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// docs/warnings.md gives these figures.
const hurriedManifests, holesFound = 40, 39

func TestTheHolesOfHurriedManifestsAreFound(t *testing.T) {
	found := 0
	for _, file := range hurried(t, "holes.txtar") {
		diagnostics, wants := checkHurried(t, file)
		switch {
		case wants == nil:
		case slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return string(d.Code) == wants[0][0] }):
			found++
		default:
			t.Errorf("%s: no %s among %v", file.Name, wants[0][0], diagnostics)
		}
	}
	if found != holesFound {
		t.Errorf("%d holes are found, not %d", found, holesFound)
	}
}

func TestSoundManifestsDrawNothing(t *testing.T) {
	for _, file := range hurried(t, "sound.txtar") {
		if diagnostics, _ := checkHurried(t, file); diagnostics != nil {
			t.Errorf("%s: %v", file.Name, diagnostics)
		}
	}
}

func hurried(t *testing.T, name string) []txtar.File {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "hurried", name))
	if err != nil || len(archive.Files) != hurriedManifests {
		t.Fatalf("%s does not hold %d manifests: %v", name, hurriedManifests, err)
	}
	return archive.Files
}

func checkHurried(t *testing.T, file txtar.File) (diagnostics []diag.Diagnostic, wants [][]string) {
	names, texts, wants := readCase("release: r\nversion: v\n" + string(file.Data))
	folder := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(texts[name]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	reports, err := workspace.New(disk.FS).Check(filepath.Join(folder, manifestName), workspace.Manifest)
	if err != nil || diag.Count(diag.Error, reports...) > 0 {
		t.Fatalf("%s does not compile: %v %v", file.Name, err, reports)
	}
	for _, report := range reports {
		diagnostics = append(diagnostics, report.Diagnostics...)
	}
	return diagnostics, wants
}
