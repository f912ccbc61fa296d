package diag

import (
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Unreadable says why no parser should be given the file: it is too large, or is not text.
// syntax is the code for a syntax error in the file's language.
func Unreadable(file *source.File, syntax Code) (Diagnostic, bool) {
	if len(file.Saved) > source.MaxSize {
		return Errorf(TooLarge, source.At(0), "the file is larger than %d MiB", source.MaxSize>>20), true
	}
	if offset := strings.IndexByte(file.Text, 0); offset >= 0 {
		return Errorf(syntax, source.Span{Start: offset, End: offset + 1},
			"the file holds a NUL byte, as binary files, UTF-32, and UTF-16 without a byte-order mark do; save it as UTF-8"), true
	}
	if utf8.ValidString(file.Text) {
		return Diagnostic{}, false
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(file.Text[offset:])
		if r == utf8.RuneError && size == 1 {
			return Errorf(syntax, source.Span{Start: offset, End: offset + 1},
				"the byte 0x%X is not UTF-8; the file may be in Latin-1 or a Windows code page, so save it as UTF-8", file.Text[offset]), true
		}
		offset += size
	}
}
