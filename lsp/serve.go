// Package lsp is cloakpipe's language server. It has no rules of its own:
// it shows what the compiler says, with the same codes, messages and ranges as `cloakpipe check`.
package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime/debug"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// Options configures a server. The zero value is usable.
type Options struct {
	// Version is told to the client.
	Version string
	// Log receives internal errors. Nil discards them.
	Log *slog.Logger
}

// ErrNoShutdown says that the client left without asking for a shutdown, for which the protocol wants exit status 1.
var ErrNoShutdown = errors.New("the client left without a shutdown request")

// Serve speaks the Language Server Protocol with one client, until that sends `exit`, in ends or ctx is done.
// A read of in may still be under way when it returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	conn := jsonrpc2.NewConn(newStream(in, out), jsonrpc2.WithCodec(codec{}))
	s := newServer(ctx, conn, options)
	conn.Go(ctx, s.handler(protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)))
	go s.publishLoop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.exited:
	case <-conn.Done():
		if err := conn.Err(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != shutDown {
		return ErrNoShutdown
	}
	return nil
}

// handler takes messages one at a time, in order, so that a request sees every edit sent before it and
// none after. No message ends the connection: the library would, at a notification's error or a panic.
func (s *server) handler(next jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
		err = s.locked(request.Method(), func() (err error) {
			err = s.admits(request.Method())
			if err == nil {
				s.noteSpellings(request)
				s.mayFocus = slices.Contains(focusedMethods, request.Method())
				defer s.workspace.Focus(nil)
				result, err = next(withRoundDeadline(ctx), request)
				result = s.client.fit(result)
			}
			return err
		})
		if err != nil && !request.IsCall() {
			s.log.Debug("a notification was dropped", "method", request.Method(), "error", err)
			return nil, nil
		}
		return result, err
	}
}

// locked runs work while it holds the server's lock, and turns a panic into an error.
func (s *server) locked(what string, work func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			s.logPanic(what, cause)
			err = jsonrpc2.NewError(jsonrpc2.InternalError, "cloakpipe failed on this request; its log says where")
			s.dropCaches()
		}
	}()
	return work()
}

func (s *server) logPanic(what string, cause any) {
	s.log.Error("a fault in cloakpipe; please report it", "in", what, "panic", cause, "stack", string(debug.Stack()))
}

// admits enforces the protocol's order: initialize first, and only exit after shutdown.
func (s *server) admits(method string) error {
	switch {
	case method == protocol.MethodExit:
	case s.phase == starting && method != protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	case s.phase == running && method == protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	case s.phase == shutDown:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	}
	return nil
}

// codec knows the protocol's union types.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error) { return protocol.Marshal(value) }

func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }
