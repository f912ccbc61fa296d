package workspace

import (
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// watcher notices changes to the saved files by polling, which works alike on every system and on network drives.
// It sees the files that a scan would, and any other that one of those names.
type watcher struct {
	in    files.FS
	roots []string
	seen  map[string]*watched
	named map[string]bool
	// backlog has the folders and foreign files that this round of polls has yet to look at.
	backlog []string
	// repositories has, for each root, how its .git was last seen.
	repositories map[string]files.Info
	changes      []Found
}

type watched struct {
	// info is nil for a file that is missing.
	info files.Info
	// isListed is true for what a scan finds. Only such a file has a kind.
	isListed, isFolder bool
	kind               Kind
	children           []string
	// isAwaited marks a named file that is missing from a watched folder. It needs no look, since the folder changes when it comes.
	isAwaited bool
	// isUnsettled marks a folder that has just changed. It is listed once more, since a second change within
	// one tick of the file system's clock leaves its time the same.
	isUnsettled bool
}

// One poll looks at every file of ours, and at this many folders and foreign files, so that a huge workspace costs no more.
const maxBacklogPerPoll = 2000

func newWatcher(in files.FS) *watcher {
	return &watcher{in: in, seen: map[string]*watched{}, named: map[string]bool{}, repositories: map[string]files.Info{}}
}

// takeChanges gives the files of ours, and the named files, that have come, changed or gone. One that has gone is of the kind Other.
func (w *watcher) takeChanges() []Found {
	changes := w.changes
	w.changes = nil
	return changes
}

func (w *watcher) setRoots(roots []string) {
	if slices.Equal(roots, w.roots) {
		return
	}
	// One root may lie inside another, so all are listed afresh.
	for _, root := range w.roots {
		w.unlist(root)
	}
	w.roots = roots
	for _, root := range roots {
		w.list(root, true)
	}
}

func (w *watcher) setNamed(named map[string]bool) {
	for path := range w.named {
		if entry := w.seen[path]; entry != nil && !named[path] && !entry.isListed {
			delete(w.seen, path)
		}
	}
	w.named = named
	for path := range named {
		if w.seen[path] == nil {
			info, _ := w.in.Stat(path) // it is nil for a missing file
			entry := &watched{info: info}
			if w.isInWatchedFolder(path) {
				entry.isAwaited = files.IsMissing(w.in, path)
				entry.isListed = !entry.isAwaited
				w.seen[filepath.Dir(path)].isUnsettled = true // so that it is among the folder's children
			}
			w.seen[path] = entry
		}
	}
}

func (w *watcher) isInWatchedFolder(path string) bool {
	folder := w.seen[filepath.Dir(path)]
	return folder != nil && folder.isFolder
}

func (w *watcher) poll() {
	budget := maxBacklogPerPoll
	if w.hasGitRun() {
		w.backlog, budget = nil, len(w.seen)
	}
	startsRound := len(w.backlog) == 0
	for path, entry := range w.seen {
		switch {
		case entry.isAwaited:
		case entry.kind != Other || w.named[path]:
			w.look(path)
		case startsRound:
			w.backlog = append(w.backlog, path)
		}
	}
	count := min(budget, len(w.backlog))
	for _, path := range w.backlog[:count] {
		w.look(path)
	}
	w.backlog = w.backlog[count:]
}

// hasGitRun reports whether a checkout may have happened, which can change any folder.
func (w *watcher) hasGitRun() (has bool) {
	for _, root := range w.roots {
		info, _ := w.in.Stat(filepath.Join(root, ".git")) // it is nil outside a repository
		has = has || !isUnchanged(w.repositories[root], info)
		w.repositories[root] = info
	}
	return has
}

func isUnchanged(before, now files.Info) bool {
	return before == nil && now == nil || before != nil && before.Same(now)
}

// lookAgain is for a path that the editor says has changed.
func (w *watcher) lookAgain(path string) {
	w.look(filepath.Dir(path))
	if entry := w.seen[path]; entry != nil && !entry.isFolder {
		entry.info, _ = w.in.Stat(path) // it is nil for a missing file
		w.noteChange(path, entry)
	}
}

func (w *watcher) look(path string) {
	entry := w.seen[path]
	if entry == nil {
		return
	}
	info, _ := w.in.Stat(path) // it is nil for a missing file
	hasChanged := !isUnchanged(entry.info, info)
	if !hasChanged && !entry.isUnsettled {
		return
	}
	entry.info = info
	if entry.isFolder {
		entry.isUnsettled = hasChanged
		w.readFolder(path, entry)
	} else {
		w.noteChange(path, entry)
	}
}

func (w *watcher) noteChange(path string, entry *watched) {
	before := entry.kind
	entry.kind = Other
	if entry.isListed && entry.info != nil && entry.info.Mode().IsRegular() {
		entry.kind = detectKind(w.in, path)
	}
	if before != Other || entry.kind != Other || w.named[path] {
		w.changes = append(w.changes, Found{Path: path, Kind: entry.kind})
	}
}

func (w *watcher) readFolder(path string, folder *watched) {
	entries, _ := w.in.ReadDir(path) // a folder that cannot be read has nothing to check
	isScanned := slices.Contains(w.roots, path) || !files.IsRepository(w.in, path)
	before := folder.children
	folder.children = nil
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		isWanted := MayBeOurs(child) && !isEditorLock(entry)
		if entry.IsDir() {
			isWanted = !slices.Contains(skippedFolders, entry.Name())
		}
		if isWanted && isScanned || w.named[child] && !entry.IsDir() {
			folder.children = append(folder.children, child)
			w.list(child, entry.IsDir())
		}
	}
	for _, child := range before {
		if _, stays := slices.BinarySearch(folder.children, child); !stays {
			w.unlist(child)
		}
	}
}

func (w *watcher) list(path string, isFolder bool) {
	if entry := w.seen[path]; entry != nil && entry.isListed && entry.isFolder == isFolder {
		return
	}
	w.unlist(path)
	entry := &watched{isListed: true, isFolder: isFolder, isUnsettled: isFolder}
	entry.info, _ = w.in.Stat(path) // it is nil for a link that leads nowhere
	w.seen[path] = entry
	if isFolder {
		w.readFolder(path, entry)
	} else {
		w.noteChange(path, entry)
	}
}

func (w *watcher) unlist(path string) {
	entry := w.seen[path]
	if entry == nil {
		return
	}
	for _, child := range entry.children {
		w.unlist(child)
	}
	*entry = watched{kind: entry.kind}
	w.noteChange(path, entry)
	if !w.named[path] {
		delete(w.seen, path)
	}
}
