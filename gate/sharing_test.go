package gate

import (
	"errors"
	"strings"
	"testing"
)

func TestAReloadReadsTheIncludedFilesAgain(t *testing.T) {
	s := newSite(t, "")
	s.write("m.yaml", "release: r\nversion: v\ninclude: [s.cloakpipe.rules.yaml]\n")
	s.write("s.cloakpipe.rules.yaml", "tools:\n  read:\n    args: { n: { max: 1 } }\n")
	a := s.connect(s.open(), `{}`)
	a.expect("read", `{"n":2}`, "argument_invalid")
	s.same(strings.Contains(s.logged(), "s.cloakpipe.rules.yaml:3"), true)

	s.write("s.cloakpipe.rules.yaml", "include: [s.cloakpipe.rules.yaml]\n")
	s.same(errors.Is(a.gate.Reload(), ErrManifest), true)
	a.expect("read", `{"n":1}`, "allow")

	s.write("s.cloakpipe.rules.yaml", "tools:\n  read:\n    args: { n: { max: 2 } }\n")
	s.must(a.gate.Reload())
	a.expect("read", `{"n":2}`, "allow")
}
