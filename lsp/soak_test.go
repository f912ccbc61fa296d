package lsp

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var (
	soakEdits = flag.Int("edits", 600, "how many random edits the soak test makes")
	soakSeed  = flag.Uint64("seed", 1, "the seed of those edits")
)

var soakFiles = map[string]string{
	manifestName: strings.Replace(sample.Manifest(3, 0, true), "tools:", "include: [shared.cloakpipe.rules.yaml]\nrules:\n  ids: { type: array, items: { use: id } }\ntools:", 1) + `  notify:
    args:
      ids: { use: ids }
      to: { type: string, pattern: '.*@shop.example' } # cloakpipe: ignore pattern-loose-dot
      level: { enum: [low, high] }
    after: [look_up]
    hint: >-
      Tell the customer
      once.
`,
	"shared.cloakpipe.rules.yaml": "rules:\n  id: { type: string, pattern: '^O[0-9]+$' }\ntools:\n  look_up:\n    args: { id: { use: id, required: true } }\n    effect: read\n",
	"policy.cedar":                sample.Policy(3) + "forbid (principal, action == Action::\"notify\", resource)\nwhen { resource.args has level && resource.args.level == \"high\" };\n",
	"cloakpipe.tests.yaml": `tests:
  - { name: found, tool: look_up, args: { id: O1 }, expect: allow }
  - name: too early
    tool: notify
    args: { level: low }
    expect: allow
never:
  - { name: no letters, tool: look_up, args: { id: { const: Ox } } }
`,
}

var soakKeystrokes = []string{
	"", "", " ", "  ", "\n", "\r\n", ":", ": ", ",", `"`, "'", "{", "}", "[", "]", "(", ";", "#", "&note ", "*note", "<<: ", "- ", "|", "😀", "a", "_", "0", "1", "9", "\\", "\t", "---\n",
}

// typist edits open files at random. It often goes back to an earlier text, so that the files are whole about as often as broken.
type typist struct {
	*editor
	random   *rand.Rand
	texts    map[string]string
	versions map[string]int
	// shown are the diagnostics that the server last sent, and the version that it sent them for.
	shown map[string]string
}

func (e *typist) editAtRandom() {
	names := append(slices.Sorted(maps.Keys(soakFiles)), manifestName, manifestName)
	if e.random.IntN(2) == 0 {
		for _, name := range names {
			if e.texts[name] != soakFiles[name] {
				e.replace(name, soakFiles[name])
				return
			}
		}
	}
	name := names[e.random.IntN(len(names))]
	e.replace(name, e.mutated(e.texts[name]))
}

// mutated is text after a keystroke, or with some lines cut, copied or moved.
func (e *typist) mutated(text string) string {
	if e.random.IntN(3) > 0 {
		letters := []rune(text)
		at := e.random.IntN(len(letters) + 1)
		end := min(at+[]int{0, 0, 1, 1, 5, 30}[e.random.IntN(6)], len(letters))
		return string(letters[:at]) + soakKeystrokes[e.random.IntN(len(soakKeystrokes))] + string(letters[end:])
	}
	lines := strings.SplitAfter(text, "\n")
	at := e.random.IntN(len(lines))
	end := min(at+[]int{1, 1, 2, sample.ToolLines}[e.random.IntN(4)], len(lines))
	picked, action := slices.Clone(lines[at:end]), e.random.IntN(3)
	if action != 0 {
		lines = slices.Delete(lines, at, end)
	}
	if action != 1 {
		lines = slices.Insert(lines, e.random.IntN(len(lines)+1), picked...)
	}
	return strings.Join(lines, "")
}

// replace sends the whole lines that differ.
func (e *typist) replace(name, text string) {
	text = source.New("", text).Text // an edit may have split a CRLF
	before, after := strings.SplitAfter(e.texts[name], "\n"), strings.SplitAfter(text, "\n")
	start, kept := 0, 0
	for start < min(len(before), len(after))-1 && before[start] == after[start] {
		start++
	}
	for start+kept < min(len(before), len(after)) && before[len(before)-1-kept] == after[len(after)-1-kept] {
		kept++
	}
	e.texts[name] = text
	e.versions[name]++
	e.notify("textDocument/didChange", object{
		"textDocument": object{"uri": e.uri(name), "version": e.versions[name]},
		"contentChanges": []object{{
			"range": object{"start": object{"line": start, "character": 0}, "end": object{"line": len(before) - kept, "character": 0}},
			"text":  strings.Join(after[start:len(after)-kept], ""),
		}},
	})
}

func lineAndColumn(text string, offset int) string {
	before := text[:offset]
	return fmt.Sprintf("%d:%d", strings.Count(before, "\n"), len(utf16.Encode([]rune(before[strings.LastIndexByte(before, '\n')+1:]))))
}

// freshCheck does what `check` does with the same files.
func (e *typist) freshCheck() map[string]string {
	w, want := workspace.New(disk.FS), map[string]string{}
	var found []workspace.Found
	for _, name := range slices.Sorted(maps.Keys(e.texts)) {
		path := filepath.Join(e.folder, name)
		w.SetBuffer(source.New(path, e.texts[name]))
		found, want[e.uri(name)] = append(found, workspace.Found{Path: path, Kind: w.Kind(path)}), fmt.Sprintln(e.versions[name])
	}
	reports, err := w.CheckAll(found)
	if err != nil {
		e.Fatal(err)
	}
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			text := report.File.Text
			want[e.uri(filepath.Base(report.File.Path))] += fmt.Sprintf("%s-%s %s %s\n", lineAndColumn(text, d.Span.Start), lineAndColumn(text, d.Span.End), d.Code, d.Message)
		}
	}
	return want
}

func (e *typist) awaitAgreement(edit int) {
	want, deadline := e.freshCheck(), time.After(20*time.Second)
	for !maps.Equal(e.shown, want) {
		select {
		case m := <-e.incoming:
			e.take(m)
		case <-deadline:
			for uri := range want {
				if e.shown[uri] != want[uri] {
					e.Errorf("%s\nthe server shows version %s\n`check` gives version %s", uri, e.shown[uri], want[uri])
				}
			}
			e.Fatalf("after edit %d the files are %q", edit, e.texts)
		}
	}
}

func (e *typist) take(m message) {
	var params struct {
		URI         string
		Version     int
		Diagnostics []struct {
			Code, Message string
			Range         wireRange
		}
	}
	if m.Method != "textDocument/publishDiagnostics" || json.Unmarshal(m.Params, &params) != nil {
		return
	}
	e.shown[params.URI] = fmt.Sprintln(params.Version)
	for _, d := range params.Diagnostics {
		// Only an editor keeps a test's last result while an error keeps it from running.
		if !strings.HasPrefix(d.Message, "not run, because of an error") {
			e.shown[params.URI] += fmt.Sprintf("%s %s %s\n", d.Range, d.Code, d.Message)
		}
	}
}

func TestAfterEveryRandomEditTheDiagnosticsEqualAFreshCheck(t *testing.T) {
	// A server often waits for further keystrokes, so several share the edits.
	const servers = 4
	for stream := range uint64(servers) {
		t.Run(fmt.Sprint(stream), func(t *testing.T) {
			t.Parallel()
			soak(t, rand.New(rand.NewPCG(*soakSeed, stream)), *soakEdits/servers)
		})
	}
}

func soak(t *testing.T, random *rand.Rand, edits int) {
	e := &typist{
		editor: start(t, `{}`, soakFiles), random: random,
		texts: maps.Clone(soakFiles), versions: map[string]int{}, shown: map[string]string{},
	}
	for name, text := range soakFiles {
		e.open(name, text)
		e.versions[name] = 1
	}
	e.awaitAgreement(0)
	if tests := e.shown[e.uri("cloakpipe.tests.yaml")]; !strings.Contains(tests, "test-failed") {
		t.Fatalf("the files must start out whole, so that their tests run: %v", e.shown)
	}
	for edit := range edits {
		e.editAtRandom()
		e.awaitAgreement(edit + 1)
	}
	t.Logf("the server agreed with `check` after each of %d edits", edits)
}
