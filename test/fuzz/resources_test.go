package fuzz

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// FuzzResourceURI checks that no number of rounds of decoding finds a `..` that the gate has missed,
// and that whatever a server lists as a resource or a template is drafted into a manifest that compiles.
func FuzzResourceURI(f *testing.F) {
	f.Add("file:///srv/a/%252e%2E/b?c=..")
	f.Add("file:///srv/{folder}/%2541./{+path}{?a,b}")
	parentSegment := regexp.MustCompile(manifest.ParentSegment)
	f.Fuzz(func(t *testing.T, uri string) {
		if !utf8.ValidString(uri) {
			return
		}
		if !manifest.HasParentSegment(uri) && (parentSegment.MatchString(uri) || climbsWhenDecoded(uri)) {
			t.Fatalf("%q passes", uri)
		}
		resources, _ := draft.Resources(nil, []jsonval.Object{{"uriTemplate": uri}}, []jsonval.Object{{"uri": uri}})
		if _, err := draft.Manifest("m.yaml", "r", draft.Entries{Resources: resources}); err != nil {
			t.Fatal(err)
		}
	})
}

func climbsWhenDecoded(uri string) bool {
	if slices.Contains(strings.FieldsFunc(uri, func(r rune) bool { return r == '/' || r == '\\' }), "..") {
		return true
	}
	decoded, err := url.PathUnescape(uri)
	return err == nil && decoded != uri && climbsWhenDecoded(decoded)
}
