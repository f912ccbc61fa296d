package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

// digestCommand takes a manifest's URI, and gives the digest of its text in the editor.
const digestCommand = "cloakpipe.digest"

func (s *server) ExecuteCommand(_ context.Context, params *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	var target uri.URI
	if params.Command != digestCommand || len(params.Arguments) != 1 || protocol.Unmarshal(params.Arguments[0], &target) != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the only command is "+digestCommand+", which takes a manifest's URI")
	}
	path, _ := pathOf(target)
	if s.workspace.Kind(path) != workspace.Manifest {
		return nil, refusal(errors.New("only a gate manifest has a digest"))
	}
	release, err := s.workspace.Release(path)
	if err != nil {
		return nil, refusal(errors.New("the manifest cannot be read: " + workspace.WhyUnreadable(err)))
	}
	if diag.Count(diag.Error, release.Reports...) > 0 {
		return nil, refusal(errors.New("a manifest has no digest while it or its policy has errors"))
	}
	return protocol.Marshal(release.Manifest.Digest())
}
