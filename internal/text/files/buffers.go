package files

import (
	"io/fs"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Buffers lays text in memory, such as an editor's, over saved files.
// A buffer replaces a file's contents only: folders and links are as they are saved.
type Buffers struct {
	FS
	// Open has the buffers, by their cleaned paths.
	Open map[string]*source.File
}

// Read gives a buffer whole.
func (b Buffers) Read(path string, limit int64) (*source.File, error) {
	if file := b.Open[path]; file != nil {
		return file, nil
	}
	return b.FS.Read(path, limit)
}

// Stat describes a buffer as a regular file.
func (b Buffers) Stat(path string) (Info, error) {
	if file := b.Open[path]; file != nil {
		return bufferInfo{file}, nil
	}
	return b.FS.Stat(path)
}

type bufferInfo struct{ file *source.File }

func (bufferInfo) Mode() fs.FileMode      { return 0 }
func (i bufferInfo) Same(other Info) bool { return other == Info(i) }
