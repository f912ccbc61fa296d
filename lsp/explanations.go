package lsp

import (
	"os"
	"path/filepath"

	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/explain"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// explanation links to what `cloakpipe explain` says of a code. The page is a file in the user's cache,
// which any editor can open, needs no network, and matches this program's version.
func (s *server) explanation(code diag.Code) uri.URI {
	if link, isKnown := s.explanations[code]; isKnown {
		return link
	}
	s.explanations[code] = ""
	if lesson, has := explain.Of(code); has {
		path, err := writePage(lesson)
		if err != nil {
			s.log.Warn("a diagnostic has no link to its explanation", "code", code, "error", err)
			return ""
		}
		s.explanations[code] = uri.File(path)
	}
	return s.explanations[code]
}

func writePage(lesson explain.Lesson) (path string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path = filepath.Join(cache, "cloakpipe", "explain", string(lesson.Code)+".md")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(lesson.Markdown()), 0o600)
}
