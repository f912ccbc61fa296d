package decision_test

import (
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestAToolIsUncallableWithoutItsFolder(t *testing.T) {
	task := jsonval.Object{"home": "/h", "blank": ""}
	for written, want := range map[string]string{
		"under: ['{task.absent}'], required: true":     "the argument a needs a folder at absent",
		"under: ['{task.blank}/a'], required: true":    "the argument a needs a folder at blank",
		"under: ['{task.home}'], required: true":       "",
		"under: ['{task.absent}', /a], required: true": "",
		"under: ['{task.absent}']":                     "",
	} {
		if got := decision.WhyUncallable(toolgen.Manifest("", "args: { a: { "+written+" } }").Tool("t"), task); got != want {
			t.Errorf("%s: %q", written, got)
		}
	}
}
