package cedar

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func TestExpressionsAreCountedAcrossAFile(t *testing.T) {
	half := "permit (principal, action, resource) when { [" + strings.Repeat("1,", maxExpressions/2) + "1].isEmpty() };\n"
	if _, errors := Parse(half); errors != nil {
		t.Error(errors)
	}
	if policies, errors := Parse(half + half); policies != nil || len(errors) != 1 || errors[0].Code != diag.TooLarge {
		t.Error(errors)
	}
}
