package workspace

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

var errSelf = errors.New("it is this manifest itself")

// unreadablePolicy names the path as it is written, so that the message is the same from any folder.
func (w *Workspace) unreadablePolicy(m *manifest.Manifest, err error) diag.Diagnostic {
	written := m.Policy.Text
	d := diag.Errorf(diag.PolicyUnreadable, m.Policy.TextSpan(), "the policy %s cannot be read: %s", diag.Quote(written), files.WhyUnreadable(err))
	if strings.Contains(written, `\`) {
		d.Message += "; write the path with `/`, which works on every system"
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return d
	}
	near := w.policiesLike(m.Report.File.Path, written)
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), m.Policy.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}

// policiesLike are the files that a missing policy's path may stand for: near misses, and else files of its name in a folder nearby.
func (w *Workspace) policiesLike(manifestPath, written string) []string {
	wanted := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	folder, name := path.Split(wanted)
	candidates := w.policiesUnder(filepath.Dir(manifestPath))
	for _, other := range []string{folder, "../"} {
		entries, _ := w.Saved().ReadDir(w.Beside(manifestPath, other)) // a folder that cannot be read has nothing to offer
		for _, entry := range entries {
			if extension := path.Ext(entry.Name()); strings.EqualFold(extension, ".cedar") || other == folder && extension == path.Ext(name) {
				candidates = append(candidates, other+entry.Name())
			}
		}
	}
	slices.Sort(candidates)
	candidates = slices.DeleteFunc(slices.Compact(candidates), func(candidate string) bool {
		at := w.Beside(manifestPath, candidate)
		_, err := files.StatRegular(w.Saved(), at)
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
func (w *Workspace) policiesUnder(folder string) (paths []string) {
	entries, _ := w.Saved().ReadDir(folder) // a folder that cannot be read has nothing to offer
	for _, entry := range entries {
		paths = append(paths, entry.Name())
		if entry.Type().IsRegular() {
			continue
		}
		below, _ := w.Saved().ReadDir(folder + string(filepath.Separator) + entry.Name())
		for _, child := range below {
			paths = append(paths, entry.Name()+"/"+child.Name())
		}
	}
	return slices.DeleteFunc(paths, func(each string) bool { return path.Ext(each) != ".cedar" })
}

// SavedPolicyDigest is the digest that a gate would compute. An editor's buffer lacks the file's byte-order mark,
// so the saved file is used where the two have the same text.
func (r *Release) SavedPolicyDigest() string {
	if _, err := files.StatRegular(r.workspace.Saved(), r.PolicyPath); err == nil {
		if saved, err := files.Read(r.workspace.Saved(), r.PolicyPath); err == nil && saved.Text == r.Policy.Report.File.Text {
			return jsonval.Digest([]byte(saved.Saved))
		}
	}
	return r.Policy.Digest()
}
