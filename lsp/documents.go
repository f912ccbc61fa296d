package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// document is a file that is open in the editor. Any file may be: a manifest can name a policy of any name.
type document struct {
	file    *source.File
	version int32
	// hints are the file's inlay hints as of the last request for some, or nil if there has been none for this version.
	hints *[]ide.Hint
}

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	if path, isFile := s.pathOf(params.TextDocument.URI); isFile {
		if before, had := s.shown[path]; had {
			s.shown[path] = listing{items: before.items} // so that its diagnostics are sent even if they are unchanged
		}
		s.survey.linked = nil
		s.setText(document{file: source.New(path, params.TextDocument.Text), version: params.TextDocument.Version})
	}
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	path, _ := s.pathOf(params.TextDocument.URI)
	file := s.open[path].file
	if file == nil {
		return nil
	}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangePartial:
			file = source.New(path, s.mapper(file).splice(change.Range, change.Text))
		case *protocol.TextDocumentContentChangeWholeDocument:
			file = source.New(path, change.Text)
		}
		if kept := s.fromIncluders[path]; len(kept.Diagnostics) > 0 {
			s.fromIncluders[path] = followEdit(kept, file)
		}
	}
	s.edited[path] = true
	s.setText(document{file: file, version: params.TextDocument.Version})
	return nil
}

func (s *server) setText(d document) {
	s.open[d.file.Path] = d
	s.editCount.Add(1)
	s.workspace.SetBuffer(d.file)
	// Those that depend on a covered file are checked with it.
	if path := d.file.Path; !s.survey.covered[path] && s.survey.links.Reads(path) {
		s.survey.recheck(path)
	}
	s.survey.isCoverStale = true
	signal(s.changed)
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	path, _ := s.pathOf(params.TextDocument.URI)
	delete(s.open, path)
	delete(s.edited, path)
	delete(s.fromIncluders, path)
	s.workspace.Forget(path)
	s.workspace.ChangedOnDisk(path) // it may have been made since the scan, with no watcher to say so
	s.survey.recheck(path)
	signal(s.changed)
	return nil
}

// DidSave is how a client that watches no files tells of a new one.
func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	s.changedOnDisk(protocol.FileEvent{URI: params.TextDocument.URI})
	return nil
}

func (s *server) DidChangeWatchedFiles(_ context.Context, params *protocol.DidChangeWatchedFilesParams) error {
	s.changedOnDisk(params.Changes...)
	return nil
}

func (s *server) changedOnDisk(events ...protocol.FileEvent) {
	var created []string
	matters := false
	for _, event := range events {
		path, isFile := filePath(event.URI)
		if !isFile || event.Type == protocol.FileChangeTypeChanged && !s.mayMatter(path) {
			continue
		}
		s.survey.recheck(path)
		matters = true
		if event.Type == protocol.FileChangeTypeDeleted {
			s.workspace.RemoveFolder(path)
		}
		s.workspace.ChangedOnDisk(path)
		if s.isSkipped(filepath.Dir(path)) {
			s.workspace.RemoveFolder(path)
		}
		if event.Type == protocol.FileChangeTypeCreated && s.isScanned(path) {
			created = append(created, path)
		}
	}
	if created != nil {
		s.scan(created)
	}
	if matters {
		signal(s.changed)
	}
}

// mayMatter is false for the many files that a client tells of, and that no diagnostic depends on.
func (s *server) mayMatter(path string) bool {
	return workspace.MayBeOurs(path) || s.survey.links.Reads(path) || s.survey.isPending()
}

func (s *server) isScanned(folder string) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool { return workspace.IsScanned(disk.FS, root, folder) })
}

// isSkipped reports whether a folder lies below a root, where no scan enters it. A watcher tells of its files all the same.
func (s *server) isSkipped(folder string) bool {
	return !s.isScanned(folder) && slices.ContainsFunc(s.roots, func(root string) bool {
		return strings.HasPrefix(folder, root+string(filepath.Separator))
	})
}

func (s *server) DidChangeWorkspaceFolders(_ context.Context, params *protocol.DidChangeWorkspaceFoldersParams) error {
	for _, folder := range params.Event.Removed {
		if path, isFile := filePath(folder.URI); isFile {
			s.workspace.RemoveFolder(path)
			s.survey.recheck(path)
			s.roots = slices.DeleteFunc(s.roots, func(root string) bool { return root == path })
		}
	}
	s.addRoots(params.Event.Added)
	return nil
}

func (s *server) addRoots(folders []protocol.WorkspaceFolder) {
	var paths []string
	for _, folder := range folders {
		if path, isFile := filePath(folder.URI); isFile {
			paths = append(paths, path)
		}
	}
	s.roots = append(s.roots, paths...)
	s.scan(paths)
	s.survey.recheck(s.roots...)
}

// scan finds the manifests in folders, in the background: the file that the user has opened need not wait.
func (s *server) scan(folders []string) {
	result := sync.OnceValue(func() (found []workspace.Found) {
		for _, folder := range folders {
			inFolder, _ := workspace.Scan(disk.FS, folder) // a folder that cannot be read has nothing to edit
			found = append(found, inFolder...)
		}
		return found
	})
	s.scans = append(s.scans, result)
	go func() {
		result()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.awaitScans()
		signal(s.changed)
	}()
}

func (s *server) awaitScans() {
	for _, result := range s.scans {
		s.workspace.Add(result())
		s.survey.linked = nil
	}
	s.scans = nil
}

// dropCaches makes the next compile start afresh, since a panic may have left one half done.
func (s *server) dropCaches() {
	s.workspace.ForgetAll()
	for _, d := range s.open {
		s.workspace.SetBuffer(d.file)
	}
}
