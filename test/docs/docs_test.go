// Package docs checks the manual against the product: its tables come from the Go types, and its commands run.
package docs

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/schema"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	paths, _ := filepath.Glob(filepath.Join(programs.Root(), "docs", "*.md"))
	for _, path := range append(paths, filepath.Join(programs.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, string(text)) })
	}
}

// extensionNote ends a key's comment. A table has a mark in its place, which the page explains once.
const extensionNote = " This key is an extension: CloakPipe itself refuses it as unknown."

// readingOrder puts a manifest's parts from the outside in. Other parts follow in their own order.
func readingOrder(noun string) int {
	return -slices.Index([]string{"rule", "tool", "manifest"}, noun)
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }

func keyTables(format *shape.Format) string {
	var tables []string
	records := slices.Clone(format.Records)
	slices.SortStableFunc(records, func(a, b *shape.Type) int { return readingOrder(a.Noun) - readingOrder(b.Noun) })
	for _, record := range records {
		if format == suite.Format && manifest.Format.TypeOf(record.Go) != nil {
			continue // a claim's rules are the manifest's
		}
		table := fmt.Sprintf("### The %s\n\n| Key | Value | Meaning |\n|---|---|---|\n", record.Noun)
		for _, key := range record.Keys {
			value, doc := key.Takes(), format.Doc(key)
			if key.Type.Kind == shape.KindChoice {
				value = "`" + strings.Join(key.Type.ChoiceNames(), "`, `") + "`"
			}
			if key.Required {
				value += "; required"
			}
			name := "`" + key.Name + "`"
			doc, isExtension := strings.CutSuffix(doc, extensionNote)
			if isExtension {
				name += " †"
			}
			table += fmt.Sprintf("| %s | %s | %s |\n", name, value, cell(doc))
		}
		tables = append(tables, table)
	}
	return strings.Join(tables, "\n")
}

func codeTable(codes []diag.CodeInfo) string {
	table := "| Code | When |\n|---|---|\n"
	for _, info := range codes {
		table += fmt.Sprintf("| `%s` | %s |\n", info.Code, cell(info.When))
	}
	return table
}

var generatedPart = regexp.MustCompile(`(?s)(<!-- generated: ([a-z ]+) -->\n).*?(<!-- end -->)`)

func TestGeneratedPartsAreCurrent(t *testing.T) {
	parts := map[string]string{"codes": codeTable(diag.Codes),
		"warnings": codeTable(diag.WarningCodes), "plugin codes": codeTable(diag.PluginCodes),
	}
	for _, kind := range schema.Kinds() {
		// The parts are named in the singular, as in "test keys".
		parts[strings.TrimSuffix(string(kind), "s")+" keys"] = keyTables(kind.Registration().Format)
	}
	eachPage(t, func(t *testing.T, path, text string) {
		fresh := generatedPart.ReplaceAllStringFunc(text, func(part string) string {
			match := generatedPart.FindStringSubmatch(part)
			if parts[match[2]] == "" {
				t.Fatalf("nothing generates %q; add it to parts", match[2])
			}
			return match[1] + parts[match[2]] + match[3]
		})
		if fresh != text && (!*update || os.WriteFile(path, []byte(fresh), 0o600) != nil) {
			t.Error("it is stale; run `make generate`")
		}
	})
}

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// A step is a command and its output. The command may have a here-document, or lines that end in a backslash.
	step = regexp.MustCompile(`(?m)^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|(?:.*\\\n)*.*)\n((?:(?:[^$\n].*)?\n)*)`)
)

// The console blocks of a page are one shell session, beside a copy of examples/. In their output, … stands for anything.
func TestCommandsPrintWhatThePageShows(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	eachPage(t, func(t *testing.T, _, text string) {
		var steps [][]string
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			steps = append(steps, step.FindAllStringSubmatch(block[1], -1)...)
		}
		script := "exec 2>&1\n"
		for _, step := range steps {
			script += step[1] + "\nprintf '\\0'\n"
		}
		path := filepath.Dir(binary)
		if strings.Contains(script, "mcp-server-") {
			path += string(os.PathListSeparator) + filepath.Join(programs.Packages(t, "test"), "node_modules", ".bin")
		}
		printed := strings.Split(runShell(t, path, script), "\x00")
		for i, step := range steps {
			shown := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(step[2])), "…", ".*") + "$"
			if !regexp.MustCompile(shown).MatchString(strings.TrimSpace(printed[i])) {
				t.Errorf("$ %s\n%s", step[1], printed[i])
			}
		}
	})
}

func runShell(t *testing.T, path, script string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "PATH="+path+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := os.CopyFS(filepath.Join(shell.Dir, "examples"), os.DirFS(filepath.Join(programs.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}
	printed, err := shell.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return string(printed)
}

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchorsOf returns the anchors that GitHub gives to a page's headings.
func anchorsOf(text string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
				continue
			}
			anchor := link[2]
			if anchor == "" {
				continue
			}
			page, err := os.ReadFile(target)
			if err != nil || !slices.Contains(anchorsOf(string(page)), anchor) {
				t.Errorf("%s has no heading for #%s", target, anchor)
			}
		}
	})
}

// A bare | splits a cell even inside backticks, and the rest of the row is then not shown.
func TestEachRowFitsItsTable(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		width := 0
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "|") {
				width = 0
				continue
			}
			bars := strings.Count(line, "|") - strings.Count(line, `\|`)
			width = cmp.Or(width, bars)
			if bars != width {
				t.Error(line)
			}
		}
	})
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(programs.Root(), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	eachPage(t, func(t *testing.T, path, _ string) {
		name := filepath.Base(path)
		if name != "README.md" && !strings.Contains(string(readme), "](docs/"+name+") |") {
			t.Error("the README's table of pages lacks it")
		}
	})
}

// stepsOf joins what a pattern captures in a page into one script.
func stepsOf(t *testing.T, page, pattern string) (script string) {
	text, err := os.ReadFile(filepath.Join(programs.Root(), page))
	steps := regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
	if len(steps) < 2 {
		t.Fatalf("%s has %d steps: %v", page, len(steps), err)
	}
	for _, step := range steps {
		script += step[1] + "\n"
	}
	return script
}

func TestTheReadmeInstalls(t *testing.T) {
	bin := t.TempDir()
	script := fmt.Sprintf("cd %q; export GOBIN=%q\n%s", programs.Root(), bin, stepsOf(t, "README.md", `(?m)^((?:go install|cloakpipe check) .*)$`))
	if printed := runShell(t, bin, script+"test $? = 1"); !strings.Contains(printed, "error[") {
		t.Error(printed)
	}
}

func TestTheWorkflowRuns(t *testing.T) {
	const setUp = `set -e; mv examples/research-agent agents; git init -q; git add agents; git -c user.name=t -c user.email=t@example.com commit -qm base
BASE=HEAD GITHUB_STEP_SUMMARY=summary; sed -i.old s/20000/10000/ agents/cloakpipe.manifest.yaml
`
	script := setUp + stepsOf(t, "docs/ci.md", `- run: (cloakpipe .*)`) + "head -1 summary"
	if printed := runShell(t, filepath.Dir(programs.Build(t, "./cmd/cloakpipe")), script); printed != "## cloakpipe diff: narrower\n" {
		t.Error(printed)
	}
}
