package duration

import (
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func TestErrors(t *testing.T) {
	for _, problem := range []marked.SyntaxError{
		{Text: `«90 Minutes»`, Says: "no spaces", Fixed: "1h30m"},
		{Text: `«1h »30m`, Says: "no spaces", Fixed: "1h30m"},
		{Text: `«0.5d»`, Says: "whole", Fixed: "12h"},
		{Text: `30m«1h»`, Says: "order", Fixed: "1h30m"},
		{Text: `1m«1m»`, Says: "at most once", Fixed: "2m"},
		{Text: `1h«30»`, Says: "d, h, m or s"},
		{Text: `«20ms»`, Says: "d, h, m or s"},
		{Text: `«-5m»`, Says: "starts with a whole number"},
		{Text: `«»`, Says: "starts with a whole number"},
		{Text: `«0h0s»`, Says: "above zero"},
		{Text: `«106752d»`, Says: "longer than 106751d"},
		{Text: `«18446744073709551617s»`, Says: "longer than"},
	} {
		if err := problem.Check(func(text string) *diag.Diagnostic { _, d := Parse(text); return d }); err != nil {
			t.Error(err)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]time.Duration{"1s": time.Second, "0h090m": 90 * time.Minute, "010m": 10 * time.Minute, "2d3h4m5s": 51*time.Hour + 245*time.Second} {
		if got, d := Parse(text); got != want || d != nil {
			t.Errorf("%s is %v (%v), want %v", text, got, d, want)
		}
	}
}
