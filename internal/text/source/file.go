package source

import (
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 8 << 20

// File is one version of a file's text. It never changes, and is safe for concurrent use.
type File struct {
	Path string
	// Text has no byte-order mark, and every line ends in LF or CRLF.
	// It may hold bytes that are not UTF-8, so that a diagnostic can point at them.
	Text string
	// Saved is the bytes that Text was read from.
	Saved string

	lineCounts  func() []int
	checkpoints func() []width
}

// New reads the bytes of a file or an editor's buffer: UTF-8, or the UTF-16 that a byte-order mark announces.
func New(path, saved string) *File {
	text := saved
	if saved != "" && saved[0] >= utf8.RuneSelf {
		// These decoders have no error to give: they replace what they cannot read.
		text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), saved)
	}
	f := &File{Path: path, Text: withoutLoneCR(text), Saved: saved}
	f.lineCounts = sync.OnceValue(f.countLines)
	f.checkpoints = sync.OnceValue(f.findCheckpoints)
	return f
}

// Edited is f with another text, which is saved in the same encoding.
func (f *File) Edited(text string) *File {
	for _, marked := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		if mark, _ := marked.NewEncoder().String(" "); strings.HasPrefix(f.Saved, mark[:2]) {
			text, _ = marked.NewEncoder().String(text) // these can hold any text
			break
		}
	}
	return New(f.Path, text)
}

// Newline is the line end that text added to f must use.
func (f *File) Newline() string {
	if first, _, _ := strings.Cut(f.Text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// withoutLoneCR turns a carriage return that ends a line by itself into a line feed. Editors show
// it as a line break, so no parser may read a comment on past it. Offsets stay as they are.
func withoutLoneCR(text string) string {
	if returns := strings.Count(text, "\r"); returns == 0 || returns == strings.Count(text, "\r\n") {
		return text
	}
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}
