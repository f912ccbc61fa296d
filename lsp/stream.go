package lsp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// maxFrame holds the largest file with every byte escaped.
const maxFrame = 8 * source.MaxSize

// stream reads frames itself, since the library's reader has no limit on their size
// and ends the connection at the first that it cannot decode.
type stream struct {
	jsonrpc2.Stream
	in *bufio.Reader
}

func newStream(in io.Reader, out io.Writer) stream {
	return stream{Stream: jsonrpc2.NewHeaderStream(ends{Reader: in, Writer: out}), in: bufio.NewReader(in)}
}

// Read gives the next message. A frame that holds no message is answered with an error, and skipped.
func (s stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		length, err := s.readHeader()
		if err != nil {
			return nil, 0, err
		}
		message, err := s.readBody(length)
		refusal, isRefusal := errors.AsType[*jsonrpc2.Error](err)
		if !isRefusal {
			return message, length, err
		}
		if _, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, refusal)); err != nil {
			return nil, 0, err
		}
	}
}

func (s stream) readHeader() (length int64, err error) {
	if _, err := s.in.Peek(1); err != nil {
		return 0, err
	}
	header, err := textproto.NewReader(s.in).ReadMIMEHeader()
	if length, badLength := strconv.ParseInt(header.Get("Content-Length"), 10, 64); err == nil && badLength == nil && length >= 0 {
		return length, nil
	}
	return 0, errors.New("a message does not start with a Content-Length header")
}

func (s stream) readBody(length int64) (jsonrpc2.Message, error) {
	if length > maxFrame {
		if _, err := io.CopyN(io.Discard, s.in, length); err != nil {
			return nil, err
		}
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, fmt.Sprintf("the message is larger than %d MiB", maxFrame>>20))
	}
	body := make(jsontext.Value, length)
	if _, err := io.ReadFull(s.in, body); err != nil {
		return nil, err
	}
	// An editor's buffer can hold half of a surrogate pair. It becomes U+FFFD, which is as wide.
	if body.Format(jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.ParseError, "the message is not JSON")
	}
	message, err := jsonrpc2.DecodeMessage(body)
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the message is no JSON-RPC request, notification or response")
	}
	return message, nil
}

// ends joins a reader and a writer. It does not close them, since the caller owns them.
type ends struct {
	io.Reader
	io.Writer
}

func (ends) Close() error { return nil }
