package workspace

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// SavedPolicyDigest is the digest that a gate would compute. An editor's buffer lacks the file's byte-order mark,
// so the saved file is used where the two have the same text.
func (r *Release) SavedPolicyDigest() string {
	saved := r.workspace.Saved()
	return r.Policy.DigestOf(func(file *source.File) string {
		if _, err := files.StatRegular(saved, file.Path); err == nil {
			if onDisk, err := files.Read(saved, file.Path); err == nil && onDisk.Text == file.Text {
				return onDisk.Saved
			}
		}
		return file.Saved
	})
}
