package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

var errSelf = errors.New("it is this manifest itself")

// unreadablePolicy names the path as it is written, so that the message is the same from any folder.
func (w *Workspace) unreadablePolicy(m *manifest.Manifest, err error) diag.Diagnostic {
	written := m.Policy.Text
	d := diag.Errorf(diag.PolicyUnreadable, m.Policy.TextSpan(), "the policy %s cannot be read: %s", diag.Quote(written), WhyUnreadable(err))
	if strings.Contains(written, `\`) {
		d.Message += "; write the path with `/`, which works on every system"
	}
	if w.read != nil || !errors.Is(err, fs.ErrNotExist) {
		return d
	}
	near := policiesLike(m.Report.File.Path, written)
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), m.Policy.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}

// policiesLike are the files that a missing policy's path may stand for: near misses, and else files of its name in a folder nearby.
func policiesLike(manifestPath, written string) []string {
	wanted := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	folder, name := path.Split(wanted)
	candidates := policiesUnder(filepath.Dir(manifestPath))
	for _, other := range []string{folder, "../"} {
		entries, _ := os.ReadDir(Beside(manifestPath, other)) // a folder that cannot be read has nothing to offer
		for _, entry := range entries {
			if extension := path.Ext(entry.Name()); strings.EqualFold(extension, ".cedar") || other == folder && extension == path.Ext(name) {
				candidates = append(candidates, other+entry.Name())
			}
		}
	}
	slices.Sort(candidates)
	candidates = slices.DeleteFunc(slices.Compact(candidates), func(candidate string) bool {
		at := Beside(manifestPath, candidate)
		_, err := statRegular(at)
		return err != nil || at == manifestPath
	})
	near := spell.Nearest(wanted, candidates)
	if near == nil {
		near = slices.DeleteFunc(candidates, func(candidate string) bool { return spell.Nearest(stem(name), []string{stem(candidate)}) == nil })
	}
	for i, each := range near {
		if strings.HasPrefix(written, "./") && filepath.IsLocal(each) {
			near[i] = "./" + each
		}
	}
	return near
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// policiesUnder lists the policy files in a folder and in those just under it, as paths from there.
func policiesUnder(folder string) []string {
	paths, _ := fs.Glob(os.DirFS(folder), "*.cedar") // only a bad pattern is an error
	below, _ := fs.Glob(os.DirFS(folder), "*/*.cedar")
	return append(paths, below...)
}

// SavedPolicyDigest is the policy's, but that of its file where a buffer has the file's text: editors leave out a byte-order mark.
func (r *Release) SavedPolicyDigest() string {
	if _, err := statRegular(r.PolicyPath); err == nil {
		if saved, err := ReadFile(r.PolicyPath); err == nil && saved.Text == r.Policy.Report.File.Text {
			return jsonval.Digest([]byte(saved.Saved))
		}
	}
	return r.Policy.Digest()
}
