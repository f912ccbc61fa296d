package policy

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Join makes one set of some files' policies, so that a forbid in any of them holds against the permits of all. Without files it gives nil.
func Join(files []*Set) *Set {
	switch len(files) {
	case 0:
		return nil
	case 1:
		return files[0]
	}
	set := &Set{joined: files}
	for _, file := range files {
		for _, p := range file.Policies {
			joined := *p
			if _, isNamed := p.Annotation("id"); !isNamed {
				joined.ID = filepath.Base(p.File.Path) + ":" + p.ID
			}
			set.Policies = append(set.Policies, &joined)
		}
	}
	return set
}

// Files are the sets of one file each that s is made of, in order. A nil Set has none.
func (s *Set) Files() []*Set {
	switch {
	case s == nil:
		return nil
	case s.joined == nil:
		return []*Set{s}
	}
	return s.joined
}

// HasErrors reports whether any of the files has one.
func (s *Set) HasErrors() bool {
	return slices.ContainsFunc(s.Files(), func(file *Set) bool { return diag.Count(diag.Error, file.Report) > 0 })
}

// Digest identifies the files' bytes as they are saved.
func (s *Set) Digest() string {
	return s.DigestOf(func(file *source.File) string { return file.Saved })
}

// DigestOf is Digest with the bytes that saved gives for each file. For several files, it is the digest of their digests, each on a line.
func (s *Set) DigestOf(saved func(*source.File) string) string {
	if s.joined == nil {
		return jsonval.Digest([]byte(saved(s.Report.File)))
	}
	var lines []byte
	for _, file := range s.joined {
		lines = fmt.Appendln(lines, file.DigestOf(saved))
	}
	return jsonval.Digest(lines)
}
