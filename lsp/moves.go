package lsp

import (
	"context"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// anyFile matches every file and folder, since a policy may have any name.
var anyFile = protocol.FileOperationRegistrationOptions{
	Filters: []protocol.FileOperationFilter{{Scheme: new("file"), Pattern: protocol.FileOperationPattern{Glob: "**/*"}}},
}

func movesOf(params *protocol.RenameFilesParams) (moves []workspace.Move) {
	for _, file := range params.Files {
		oldURI, _ := uri.Parse(file.OldURI) // one that does not parse is no file
		newURI, _ := uri.Parse(file.NewURI)
		from, wasFile := filePath(oldURI)
		if to, isFile := filePath(newURI); wasFile && isFile {
			moves = append(moves, workspace.Move{From: from, To: to})
		}
	}
	return moves
}

// WillRenameFiles updates the paths that name the moved files, and those that are written in them.
func (s *server) WillRenameFiles(_ context.Context, params *protocol.RenameFilesParams) (*protocol.WorkspaceEdit, error) {
	s.awaitScans()
	var edits []ide.FileEdit
	for _, each := range s.workspace.EditsForMoves(movesOf(params)) {
		edits = append(edits, ide.FileEdit{File: each.File, Edits: each.Edits})
	}
	if edits == nil {
		return nil, nil
	}
	return s.workspaceEdit(edits...), nil
}

// DidRenameFiles spares a client that watches no files the wait for the next poll.
func (s *server) DidRenameFiles(_ context.Context, params *protocol.RenameFilesParams) error {
	for _, move := range movesOf(params) {
		s.changedOnDisk(
			protocol.FileEvent{URI: uri.File(move.From), Type: protocol.FileChangeTypeDeleted},
			protocol.FileEvent{URI: uri.File(move.To), Type: protocol.FileChangeTypeCreated},
		)
	}
	return nil
}
