package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Each command takes a file's URI, and works on the text in the editor.
const (
	// digestCommand gives a manifest's digest.
	digestCommand = "cloakpipe.digest"
	// testCommand runs a file of tests, or all those of a manifest, a rules file or a policy. It shows a line about them, and gives it.
	testCommand = "cloakpipe.test"
)

func (s *server) ExecuteCommand(ctx context.Context, params *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	if params.Command == applyCommand {
		return nil, s.apply(params.Arguments)
	}
	if run, has := actionCommands[params.Command]; has {
		return nil, run(s, params.Arguments)
	}
	var target uri.URI
	if params.Command != digestCommand && params.Command != testCommand || len(params.Arguments) != 1 || protocol.Unmarshal(params.Arguments[0], &target) != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the commands are "+digestCommand+" and "+testCommand+", which take a file's URI")
	}
	path, _ := s.pathOf(target)
	if params.Command == testCommand {
		return s.test(ctx, path)
	}
	if s.workspace.Kind(path) != workspace.Manifest {
		return nil, refusal(errors.New("only a gate manifest has a digest"))
	}
	release, err := s.workspace.Release(path)
	if err != nil {
		return nil, refusal(errors.New("the manifest cannot be read: " + files.WhyUnreadable(err)))
	}
	if diag.Count(diag.Error, release.Reports...) > 0 {
		return nil, refusal(errors.New("a manifest has no digest while it or its policy has errors"))
	}
	return protocol.Marshal(release.Manifest.Digest())
}
