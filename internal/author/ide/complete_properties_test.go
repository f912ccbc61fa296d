package ide

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var snippetPart = regexp.MustCompile(`\\[\\$}]|\$\{\d+:(?:\\.|[^\\}])*\}|\$\d+`)

func expandSnippet(snippet string) string {
	return snippetPart.ReplaceAllStringFunc(snippet, func(part string) string {
		if part[0] == '\\' {
			return part[1:]
		}
		_, inside, _ := strings.Cut(part, ":")
		return expandSnippet(strings.TrimSuffix(inside, "}"))
	})
}

// accepted is the file's text after an offer, in an editor without snippets and in one with them.
func accepted(file *source.File, offer Completion) (plain, expanded string) {
	plain = apply(file.Text, append(slices.Clone(offer.Also), offer.Edit)...)
	if offer.Snippet != "" {
		margin := leadingSpaces(lineBefore(file, offer.Edit.Span.Start))
		offer.Edit.Text = strings.ReplaceAll(expandSnippet(offer.Snippet), "\n", file.Newline()+margin)
	}
	return plain, apply(file.Text, append(slices.Clone(offer.Also), offer.Edit)...)
}

// canGoOn reports whether Cedar text parses, or lacks only what has not been typed yet.
func canGoOn(text string) bool {
	_, errors := cedar.Parse(text + " §")
	return errors[0].Span.Start > len(text)
}

// atTabStops types a value where a snippet leaves the cursor in empty brackets.
var atTabStops = strings.NewReplacer("{  }", "{ true }", "contains()", "contains(1)")

func TestAnOfferInTheMiddleOfAPolicyFitsWhatIsBeforeIt(t *testing.T) {
	text, tried := `@id("a") @approval("b") permit (principal == Release::"r", action in [Action::"pay", Action::"look"], resource)
when { resource.args has currency && ["EUR", "USD"].contains(resource.args.currency) && !(resource.args.n * 2 > -1) }
unless { if resource.args.ok then resource.args["id"] like "T*" else resource.args.rate.lessThan(decimal("1.5")) };`, 0
	f := load(typedFiles(policyName, text+"‸"), "\n")
	for offset := range len(text) {
		for _, offer := range f.document.Complete(offset) {
			tried++
			end := offer.Edit.Span.End
			if strings.Count(text[:end], `"`)%2 == 1 {
				end += strings.Index(text[end:], `"`) + 1
			}
			if offer.Kind == KindFunction && !strings.Contains(offer.Edit.Text, "(") {
				end++
			}
			if start, _ := accepted(source.New(policyName, text[:end]), offer); !canGoOn(start) {
				t.Errorf("%s gives\n%s", offer.Label, start)
			}
		}
	}
	if tried < 1000 {
		t.Errorf("only %d offers were tried", tried)
	}
}

var policyStarts = []string{
	"", `@approval("`, "forbid (principal, action in [", all, all + "resource.args.", all + "context.", all + "resource.args.currency == ", all + "[",
	all + "resource.args.tags.containsAny([", all + "if resource.args.n ", all + "(resource.args.rate ", all + "resource.args.n > 1 ", all + "{ a: ",
}

func TestAPolicyWrittenByCompletionAloneCanAlwaysBeFinished(t *testing.T) {
	f, tried := load(typedFiles(policyName, "‸"), "\n"), 0
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(policyStarts).Draw(t, "start")
		for range 12 {
			f.SetBuffer(source.New(policyName, text))
			document := Open(f.Workspace, policyName)
			offers := document.Complete(len(text))
			if len(offers) == 0 {
				return
			}
			for _, offer := range offers {
				tried++
				if plain, expanded := accepted(document.File(), offer); !canGoOn(plain) || !canGoOn(atTabStops.Replace(expanded)) {
					t.Fatalf("%s turns\n%s\ninto\n%s\nor\n%s", offer.Label, text, plain, expanded)
				}
			}
			text, _ = accepted(document.File(), offers[rapid.Uint64().Draw(t, "offer")*2654435761>>8%uint64(len(offers))])
			if next := rapid.SampledFrom([]string{" ", "."}).Draw(t, "typed"); canGoOn(text + next) {
				text += next
			} else {
				text += " "
			}
		}
	})
	if tried < 5000 {
		t.Errorf("only %d offers were tried", tried)
	}
}

const testsToEdit = `task_context:
  ticket: { id: T-1 }
tests:
  - name: a
    before: [{ tool: look }]
    tool: pay
    args:
      currency: EUR
      tags: [new]
  - { name: b, tool: pay, args: { id: T-1 }, task_context: { ticket: { id: T-2 } } }
never:
  - name: c
    tool: pay
    args: { n: { min: 1 } }
`

func TestCompletionTakesBracketsInPlaceOfAnyValue(t *testing.T) {
	tried := 0
	files := append(exampleStyles(t), [2]string{yamlName, tools(typedTools)}, [2]string{testsName, testsToEdit})
	for _, example := range []string{"notes-agent", "research-agent", "support-agent"} {
		files = append(files, [2]string{yamlName, readExample(t, example+"/cloakpipe.manifest.yaml")})
	}
	for _, file := range files {
		path, text := file[0], file[1]
		for _, gap := range entrySpans(path, text) {
			for _, typed := range []string{"{‸}", "[{a‸}]", "[[‸]]", "[a: {‸"} {
				f := load(typedFiles(path, text[:gap.Start]+typed+text[gap.End:]), "\n")
				for _, offer := range f.document.Complete(f.offset) {
					tried++
					if plain, expanded := accepted(f.document.File(), offer); plain != expanded {
						t.Fatalf("%s gives\n%s\nbut as a snippet\n%s", offer.Label, plain, expanded)
					}
				}
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d offers were tried", tried)
	}
}

// entrySpans are those of each entry of a file, and of its value.
func entrySpans(path, text string) (spans []source.Span) {
	var gather func(n *syntax.Node)
	gather = func(n *syntax.Node) {
		for _, entry := range writtenEntries(n) {
			spans = append(spans, entry.Span(), entry.Value.Span())
			gather(entry.Value)
		}
	}
	gather(new(syntax.Parser).Parse(source.New(path, text)).Root)
	return spans
}

func TestAnOfferInPlaceOfAValueOrAnEntryLeavesAFileThatParses(t *testing.T) {
	files, tried := append(exampleStyles(t), [2]string{yamlName, tools(typedTools)}, [2]string{testsName, testsToEdit}), 0
	proptest.Check(t, func(t *rapid.T) {
		chosen := rapid.SampledFrom(files).Draw(t, "file")
		path, text := chosen[0], strings.ReplaceAll(chosen[1], "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		spans := entrySpans(path, text)
		gap := spans[rapid.Uint64().Draw(t, "place")*2654435761>>8%uint64(len(spans))]
		f := load(typedFiles(path, text[:gap.Start]+"‸"+text[gap.End:]), "\n")
		for _, offer := range f.document.Complete(f.offset) {
			tried++
			plain, expanded := accepted(f.document.File(), offer)
			if plain != expanded {
				t.Fatalf("%s gives\n%s\nbut as a snippet\n%s", offer.Label, plain, expanded)
			}
			if key, isKey := strings.CutSuffix(strings.TrimSuffix(offer.Edit.Text, ","), ": "); isKey {
				offer.Edit.Text = key + ": 1" + offer.Edit.Text[len(key+": "):]
				plain, _ = accepted(f.document.File(), offer)
			}
			if errors := new(syntax.Parser).Parse(source.New(path, plain)).Diagnostics; len(errors) > 0 {
				t.Fatalf("%s in place of %q: %s in\n%s", offer.Label, gap.In(text), errors[0].Message, plain)
			}
		}
	})
	if tried < 1000 {
		t.Errorf("only %d offers were tried", tried)
	}
}
