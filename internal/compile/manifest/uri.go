package manifest

import (
	"encoding/hex"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ParentSegment is found only in URIs for which HasParentSegment holds, though not in all of them. It steers a search for URIs past most.
const ParentSegment = `(?:^|[/\\:?#;&=])(?:\.|%2[eE]){2}(?:$|[/\\:?#;&=])`

// HasParentSegment reports whether some server could find a `..` segment in a URI: in its path, or in a path that its query holds.
func HasParentSegment(uri string) bool {
	for segment := range strings.FieldsFuncSeq(norm.NFKD.String(decodeFully(uri)), endsSegment) {
		// URL parsers and Windows both drop spaces at the end.
		if strings.TrimFunc(segment, func(r rune) bool { return r <= ' ' }) == ".." {
			return true
		}
	}
	return false
}

func endsSegment(r rune) bool { return strings.ContainsRune("/\\:?#;&=\x00", r) }

// decodeFully undoes any number of rounds of percent-encoding in one pass, and drops the tabs and line breaks that URL parsers do.
func decodeFully(uri string) string {
	decoded := make([]byte, 0, len(uri))
	for _, next := range []byte(uri) {
		for next != '\t' && next != '\n' && next != '\r' {
			decoded = append(decoded, next)
			start := len(decoded) - len("%2e")
			if start < 0 || decoded[start] != '%' {
				break
			}
			var escaped [1]byte
			if _, err := hex.Decode(escaped[:], decoded[start+1:]); err != nil {
				break
			}
			decoded, next = decoded[:start], escaped[0]
		}
	}
	return string(decoded)
}
