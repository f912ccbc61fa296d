package manifest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const header = "release: r\nversion: v\n"

// A case is one file of an archive in testdata. Its name ends in .yaml or .json, or in .tools or .tool for what stands
// under `tools` or under one tool. Each «range» has a line `! CODE | part of the message | part of the fixed file`,
// whose last part is there if, and only if, there is a fix. Any other diagnostic fails the case.
type errorCase struct {
	path, text string
	wants      [][]string
}

func readCases(t *testing.T) (cases []errorCase) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			c := errorCase{path: file.Name}
			indent := map[string]string{".tools": "  ", ".tool": "    "}[filepath.Ext(file.Name)]
			c.text = map[string]string{"  ": header + "tools:\n", "    ": header + "tools:\n  t:\n"}[indent]
			for line := range strings.Lines(string(file.Data)) {
				if want, isWant := strings.CutPrefix(line, "! "); isWant {
					c.wants = append(c.wants, marked.Want(want))
				} else {
					c.text += indent + line
				}
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func compile(path, saved string) *Manifest { return new(Compiler).Compile(source.New(path, saved)) }

func TestCases(t *testing.T) {
	for _, c := range readCases(t) {
		t.Run(c.path, func(t *testing.T) {
			c.check(t, "", "\n")
			c.check(t, "\ufeff", "\r\n")
		})
	}
}

func (c errorCase) check(t *testing.T, mark, newline string) {
	text, spans := marked.Strip(strings.ReplaceAll(c.text, "\n", newline))
	got := compile(c.path, mark+text).Report.Diagnostics
	for i, d := range got {
		fixed := ""
		if len(d.Fixes) > 0 {
			fixed = d.Fixes[0].Apply(text)
		}
		if i >= len(c.wants) || d.Span != spans[i] || string(d.Code) != c.wants[i][0] || !strings.Contains(d.Message, c.wants[i][1]) ||
			(fixed != "") != (len(c.wants[i]) > 2) || fixed != "" && !strings.Contains(fixed, c.wants[i][2]) {
			t.Fatalf("diagnostic %d is %s: %s\n%s\nfixed:\n%s", i+1, d.Code, d.Message, marked.Show(text, d.Span), fixed)
		}
		if fixed != "" {
			if left := compile(c.path, fixed).Report.Diagnostics; len(left) >= len(got) {
				t.Fatalf("fix %d leaves %v in\n%s", i+1, left, fixed)
			}
			if err := formatted.CheckEdit(source.New(c.path, text), fixed); err != nil {
				t.Error(err)
			}
		}
	}
	if len(got) != len(c.wants) || len(got) != len(spans) {
		t.Fatalf("%d diagnostics for %d marks; wanted %q", len(got), len(spans), c.wants)
	}
}

func TestEveryCodeOfAManifestHasACase(t *testing.T) {
	elsewhere := []diag.Code{diag.TooLarge, diag.PolicySyntax, diag.PolicyUnreadable, diag.IncludeUnreadable, diag.IncludeCycle, diag.ContractBinding, diag.ManifestUnreadable, diag.TestFailed,
		diag.UnknownMark, diag.ClaimBroken}
	all := fmt.Sprint(readCases(t))
	for _, info := range diag.Codes {
		if !strings.Contains(all, "["+string(info.Code)+" ") && !slices.Contains(elsewhere, info.Code) {
			t.Errorf("no case draws %s", info.Code)
		}
	}
}
