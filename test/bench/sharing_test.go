package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// replace types over a part of one line of the open document.
func (e *editor) replace(line, from, to int, text string) {
	e.version++
	e.send(object{"method": "textDocument/didChange", "params": object{"textDocument": object{"uri": e.document, "version": e.version}, "contentChanges": []object{{
		"range": object{"start": object{"line": line, "character": from}, "end": object{"line": line, "character": to}}, "text": text,
	}}}})
}

// BenchmarkRulesFile edits a rule that every tool of 50 manifests uses. It reports the time until the rules file has its own diagnostics,
// over that for an edit to a manifest of 20 tools by itself: when the includers have caught up before each edit, and in a burst of edits.
func BenchmarkRulesFile(b *testing.B) {
	const (
		manifests, tools, rounds = 50, 20, 100
		betweenKeys              = 100 * time.Millisecond
		rules                    = "rules:\n  note: { type: string, max_len: 200 }\n"
	)
	command, alone, folder := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}, b.TempDir(), b.TempDir()
	write(b, filepath.Join(alone, "policy.cedar"), sample.Policy(tools))
	single := open(b, command, alone, sample.Manifest(tools, 0, false))
	manifestBurst := timed(rounds, func(round int) { single.keystroke(round, tools) })

	including := strings.ReplaceAll(sample.Manifest(tools, 0, false), "{ type: string, max_len: 200 }", "{ use: note }") + "include: [../common.cloakpipe.rules.yaml]\n"
	var last string
	for n := range manifests {
		own := filepath.Join(folder, fmt.Sprintf("agent%02d", n))
		write(b, filepath.Join(own, "policy.cedar"), sample.Policy(tools))
		last = "file://" + write(b, filepath.Join(own, "cloakpipe.manifest.yaml"), including)
	}
	e := &editor{B: b, document: "file://" + write(b, filepath.Join(folder, "common.cloakpipe.rules.yaml"), rules)}
	e.connect(command, folder)
	e.call("workspace/symbol", object{"query": "none"}) // it waits for the scan
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": object{"uri": e.document, "languageId": "yaml", "version": 0, "text": rules}}})
	e.awaitErrors(0)

	// A misspelt key gives the rules file an error, and makes each tool compile again.
	burst := timed(rounds, func(round int) {
		typed := "z" + strconv.Itoa(1e6+round)
		if round%2 == 0 {
			e.replace(1, 24, 24, typed)
		} else {
			e.replace(1, 24, 24+len(typed), "")
		}
		e.awaitErrors(1 - round%2)
	})
	// A changed name gives each includer errors, which show when they have caught up.
	var manifestEdit, own, all times
	for round := range rounds / 4 {
		time.Sleep(betweenKeys)
		manifestEdit = append(manifestEdit, timed(1, func(int) { single.keystroke(round, tools) })...)
		time.Sleep(betweenKeys)
		all = append(all, timed(1, func(int) {
			own = append(own, timed(1, func(int) {
				e.replace(1, 2, 3, []string{"v", "n"}[round%2])
				e.awaitErrors(0)
			})...)
			e.await(func(m message) bool { return m.Params.URI == last })
		})...)
	}
	slices.Sort(manifestEdit)
	slices.Sort(own)
	slices.Sort(all)
	report(b, map[string]float64{
		"rules/manifest": own.percentile(50) / manifestEdit.percentile(50), "burst/manifest": burst.percentile(50) / manifestBurst.percentile(50),
		"own-ms": own.percentile(50), "includers-ms": all.percentile(50),
	})
}
