package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// No system follows more links than this for one path.
const maxLinks = 64

var (
	errLinkLoop  = errors.New("too many links")
	errChanged   = errors.New("a folder changed during the check")
	errAmbiguous = errors.New("where the path leads depends on whether a server ignores the Unicode form of a name")
)

// FollowLinks gives a function that says where an absolute path really leads, with `/` between its names. Unlike filepath.EvalSymlinks,
// it follows a link whose target does not exist, since a write would create that. A path of another system, such as C:/work on Linux,
// stays as it is. The function lists each folder at most once, so it must serve only one tool call.
func FollowLinks() func(path string) (string, error) {
	listed := listings{}
	return func(path string) (string, error) {
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") {
			return path, nil
		}
		w := walk{listed: listed}
		if err := w.follow(path); err != nil {
			return "", err
		}
		return w.path(), nil
	}
}

// walk is a place on the disk, reached one name at a time.
type walk struct {
	volume string
	// names lead there from the root, and none is a link.
	names []string
	// missing is how many of the last names do not exist.
	missing int
	links   int
	// isRespelt: a name on the way exists only in another Unicode form.
	isRespelt bool
	listed    listings
}

func (w *walk) path() string { return w.volume + "/" + strings.Join(w.names, "/") }

func (w *walk) follow(path string) error {
	volume := filepath.VolumeName(path)
	path = filepath.ToSlash(path[len(volume):])
	if volume != "" {
		w.volume = filepath.ToSlash(volume)
	}
	if volume != "" || strings.HasPrefix(path, "/") {
		w.names, w.missing = nil, 0
	}
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "", ".":
		case "..":
			w.names, w.missing = w.names[:max(len(w.names)-1, 0)], max(w.missing-1, 0)
		default:
			if err := w.enter(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) enter(name string) error {
	if w.missing > 0 {
		w.names, w.missing = append(w.names, name), w.missing+1
		return nil
	}
	path := filepath.Join(w.path(), name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		w.names, w.missing = append(w.names, name), 1
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return w.enterAbsent(name)
	case err != nil:
		return err
	}
	// On Windows a junction is irregular, and so are some files that are no links.
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		target, err := os.Readlink(path)
		if err == nil {
			return w.followLink(target)
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return err
		}
	}
	w.names = append(w.names, name)
	return nil
}

func (w *walk) followLink(target string) error {
	w.links++
	switch {
	case w.links > maxLinks:
		return errLinkLoop
	case w.isRespelt:
		return errAmbiguous
	}
	return w.follow(target)
}

// enterAbsent looks for the name in another Unicode form, as the reference filesystem server does.
func (w *walk) enterAbsent(name string) error {
	others, err := w.listed.otherForms(w.path(), name)
	switch {
	case err != nil:
		return err
	case len(others) > 1:
		return errAmbiguous
	case len(others) == 1:
		w.isRespelt = true
		return w.enter(others[0])
	}
	w.names, w.missing = append(w.names, name), 1
	return nil
}

// listings holds the names in each folder that has been read, by their composed form.
type listings map[string]map[string][]string

func (l listings) otherForms(folder, name string) (others []string, err error) {
	// Three ASCII characters have a second form: K has the Kelvin sign, and ; and ` have Greek ones.
	if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || strings.ContainsRune("K;`", r) }) {
		return nil, nil
	}
	if l[folder] == nil {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		l[folder] = make(map[string][]string, len(entries))
		for _, entry := range entries {
			composed := norm.NFC.String(entry.Name())
			l[folder][composed] = append(l[folder][composed], entry.Name())
		}
	}
	others = l[folder][norm.NFC.String(name)]
	if slices.Contains(others, name) {
		// The name has been removed since the folder was read. Two such names would send the walk back and forth.
		return nil, errChanged
	}
	return others, nil
}
