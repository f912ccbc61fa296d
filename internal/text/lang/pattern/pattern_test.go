package pattern

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func TestErrors(t *testing.T) {
	for _, problem := range []marked.SyntaxError{
		{Text: `b-a[«b-a»]`, Says: "backwards"},
		{Text: `é[a-c«z-a»]z-a`, Says: "backwards"},
		{Text: `(a)[(]«(?:»b\)`, Says: "never closed"},
		{Text: `x«)»|(?:y`, Says: "closes no group"},
		{Text: `\Q)\E[)]«)»`, Says: "closes no group"},
		{Text: `[a]«[a»`, Says: "never closed"},
		{Text: `a«\»`, Says: "ends in a backslash"},
		{Text: `a«(?=»b)`, Says: "lookahead"},
		{Text: `«(?<!»a)b>`, Says: "lookbehind"},
		{Text: `«(?<=»a)b`, Says: "lookbehind"},
		{Text: `(a)«\1»`, Says: "backreference"},
		{Text: `(?P<n>a)«(?P=»n)`, Says: "backreferences"},
		{Text: `«(?x»)a`, Says: "flags"},
		{Text: `a«++»`, Says: "possessive"},
		{Text: `a«**»`, Says: "repeats a repeat"},
		{Text: `a«{1001}»`, Says: "max_len"},
		{Text: `a«{2,1001}»`, Says: "above 1,000"},
		{Text: `a«{5,2}»`, Says: "backwards"},
		{Text: `b{50}(a{50})«{50}»`, Says: "multiply"},
		{Text: `a*|«*»b`, Says: "glob", Fixed: `a*|.*b`},
		{Text: `«+»49`, Says: `\+`},
		{Text: `a«\Z»`, Says: `\z`, Fixed: `a\z`},
		{Text: `«\u00e9»+`, Says: "spells", Fixed: `\x{00e9}+`},
		{Text: `\x41«\x4»`, Says: "hex"},
		{Text: `C:«\U»sers`, Says: "no escape"},
		{Text: `«\p{Klingon}»`, Says: "Unicode class"},
		{Text: `[«[:digits:]»]`, Says: "no class"},
		{Text: "«" + strings.Repeat("(", 1001) + strings.Repeat(")", 1001) + "»", Says: "too complex"},
	} {
		if err := problem.Check(func(text string) *diag.Diagnostic { _, d := Parse(text); return d }); err != nil {
			t.Error(err)
		}
	}
}

var soup = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`a a b b ab . | | * + ? *? ( (?: ) ) [ab] [ ] ^ $ (?m) (?i) {2} {1, } \ \b \d é -`)), 0, 7),
	func(parts []string) string { return strings.Join(parts, "") })

func TestMatchesIsTheAnchoredPattern(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		for range 10 {
			text := soup.Draw(t, "pattern")
			p, d := Parse(text)
			if _, err := regexp.Compile(text); (err != nil) != (d != nil) {
				t.Fatalf("%q: %v, but regexp says %v", text, d, err)
			}
			if d != nil {
				if d.Span.Len() == 0 || d.Span.End > len(text) {
					t.Fatalf("%q: the error is at %v", text, d.Span)
				}
				continue
			}
			for _, value := range []string{"", "a", "b", "ab", "aa", "aab", "a\n", "a\nb", "é"} {
				if want := regexp.MustCompile(`\A(?:` + text + `)\z`).MatchString(value); p.Matches(value) != want {
					t.Fatalf("%q on %q: want %t", text, value, want)
				}
			}
		}
	})
}

func TestAnOpenQuoteStillMatchesOnlyTheWhole(t *testing.T) {
	p, _ := Parse(`\Qa.b`)
	if !p.Matches("a.b") || p.Matches("a.b)$") || p.Matches("xa.b") || !p.FoundIn("xa.by") {
		t.Error(`\Q leaks`)
	}
}
