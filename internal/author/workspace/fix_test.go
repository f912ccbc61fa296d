package workspace

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestOnlyAPlainMeaningIsFixedUnseen(t *testing.T) {
	for written, want := range map[string]string{
		"args: { a: { type: array, maxItems: 3 } }": "max_len: 3",
		"args: { a: { maxLength: 3 } }":             "max_len: 3",
		"args: { a: { enum: EUR } }":                "enum: [EUR]",
		"args: { a: { enum: -1 } }":                 "enum: [-1]",
		"args:\n      a:\n        enum: EUR, USD":   "enum: [EUR, USD]",
		"effect: wirte":                             "effect: write",
		"aprovl: {}":                                "approval: {}",
		"args: { a: { type: integer } }\n    approval: { when: args.a = 1 }": "when: a == 1",
		"approval: { ttl: 15M }":                              "ttl: 15m",
		"args: { a: { one_of_context: [a], no_pattern: x } }": "not_pattern: x",

		"args: { a: { maxItems: 3 } }":                                             "",
		"args: { a: { enum: EUR | USD } }":                                         "",
		"args: { a: { values: EUR USD } }":                                         "",
		"args: { a: { enum: 'EUR, USD' } }":                                        "",
		"args: { a: { enum: '[EUR]' } }":                                           "",
		"args: { a: { pattern: [a, b] } }":                                         "",
		"args:\n      a:\n        enum:\n          -EUR\n          -USD":           "",
		"args:\n      a:\n        enum: 1,000":                                     "",
		"effect: reload":                                                           "",
		"effect: reversible":                                                       "",
		"args: { a: { type: string, callable: true } }":                            "",
		"args: { a: { one_of_context: [user.] } }":                                 "",
		"args: { a: { type: string } }\n    approval: { when: a == owner }":        "",
		"args: { a: { type: string } }\n    approval: { when: a = 'x' or a == b }": "",
		"approval: { ttl: 1M }":                                                    "",
	} {
		text := "release: r\nversion: v\ntools:\n  t:\n    " + written + "\n"
		w := open(text, 0)
		reports, _ := w.Check("/m.cloakpipe.yaml", Manifest)
		if fixed := w.Fixed(reports[0], Manifest).Text; len(reports[0].Diagnostics) == 0 || !strings.Contains(fixed, want) || (fixed == text) != (want == "") {
			t.Errorf("%s gives %v, and\n%s", written, reports[0].Diagnostics, fixed)
		}
	}
}

const guardedManifest = `release: r
version: v
policy: p.cedar
tools:
  wipe:
    approval: {}
  pay:
    args:
      to: { one_of_context: [user.email], or_pattern: "@a\\.com$", required: true }
      sum: { type: integer, min: 1, max: 500, required: true }
      note: { max_len: 9, nullable: false }
    effect: irreversible
    repeat: replay
    approval:
      when: sum > 100 || to == 'me'
      ttl: 15m
`

const guardedPolicy = `permit (principal, action, resource) when { context.time.hour_utc < 18 };
forbid (principal, action == Action::"pay", resource) when { resource.args.sum == 7 };
`

// slips are text with one character left out, doubled or swapped with the next, or with one line indented less.
func slips(text string) (slipped []string) {
	for i := range len(text) - 1 {
		slipped = append(slipped, text[:i]+text[i+1:], text[:i+1]+text[i:])
		// A backslash that has moved to another letter spells another pattern, which no fix can know.
		if !strings.Contains(text[i:i+2], `\`) {
			slipped = append(slipped, text[:i]+text[i+1:i+2]+text[i:i+1]+text[i+2:])
		}
		if strings.HasPrefix(text[i:], "\n  ") {
			slipped = append(slipped, text[:i+1]+text[i+3:])
		}
	}
	return slipped
}

func TestFixingASlipNeverAllowsMoreThanWasMeant(t *testing.T) {
	originals := []*source.File{source.New("/m.cloakpipe.yaml", guardedManifest), source.New("/p.cedar", guardedPolicy)}
	compile := func(changed *source.File) (*Workspace, *Release) {
		w := New(disk.FS)
		for _, file := range append(originals, changed) {
			w.SetBuffer(file)
		}
		release, _ := w.Release(originals[0].Path) // a buffer is always readable
		return w, release
	}
	_, meant := compile(originals[0])
	repaired := 0
	for i, kind := range []Kind{Manifest, Policy} {
		for _, text := range slips(originals[i].Text) {
			w, slipped := compile(originals[i].Edited(text))
			if !slipped.HasErrors() {
				continue
			}
			fixed := w.Fixed(slipped.Reports[i], kind)
			_, release := compile(fixed)
			if release.HasErrors() {
				continue
			}
			repaired++
			if fixed.Text == originals[i].Text {
				continue
			}
			changes := change.Compare(change.Release{Manifest: meant.Manifest, Policy: meant.Policy}, change.Release{Manifest: release.Manifest, Policy: release.Policy})
			if verdict := change.Verdict(changes); verdict != change.Same && verdict != change.Narrower {
				t.Errorf("%s: %s\n%s\nbecame\n%s", verdict, changes[0].Message, text, fixed.Text)
			}
		}
	}
	if repaired < 300 {
		t.Errorf("only %d typos were fixed", repaired)
	}
}
