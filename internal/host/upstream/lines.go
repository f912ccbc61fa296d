package upstream

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// Stream is a server that speaks the stdio transport on a stream.
func Stream(stream io.ReadWriteCloser) Dial {
	return func(listener Listener) (Server, error) {
		go func() { listener.Ended(relay(stream, listener)) }()
		return newLines(stream, func() { stream.Close() }), nil
	}
}

// lines is the sending half of the stdio transport.
type lines struct {
	mu     sync.Mutex
	writer *mcp.LineWriter
	input  countingWriter
	close  func()
}

func newLines(input io.Writer, closeInput func()) *lines {
	l := &lines{input: countingWriter{to: input}, close: closeInput}
	l.writer = mcp.NewLineWriter(&l.input)
	return l
}

func (l *lines) Send(message *mcp.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.input.taken = 0
	err := l.writer.Write(message.Text)
	if err != nil && l.input.taken == 0 {
		return unsent(err)
	}
	return err
}

func (l *lines) IsIsolated() bool { return true }

func (l *lines) Close() { l.close() }

type countingWriter struct {
	to    io.Writer
	taken int
}

func (w *countingWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	w.taken += n
	return n, err
}

var errHungUp = errors.New("it closed its output")

// relay passes a server's messages to the listener. It stops at a line that is too long, because the request
// that the line answered is unknown and would wait for ever.
func relay(from io.Reader, listener Listener) error {
	reader := mcp.NewLineReader(from, mcp.MaxFromServer)
	var scanner mcp.AnswerScanner
	for {
		line, err := reader.Next()
		if errors.Is(err, mcp.ErrTooLong) {
			return fmt.Errorf("it sent a message of more than %d MiB", mcp.MaxFromServer>>20)
		}
		if err != nil {
			return errHungUp
		}
		messages := mcp.ReadFromServer(line)
		if messages == nil {
			listener.Garbled(line)
			if request := scanner.Answered(line); request != "" {
				listener.Failed(request, Failure{Why: errUnreadable})
			}
			continue
		}
		scanner = mcp.AnswerScanner{}
		for _, m := range messages {
			listener.Receive(m)
		}
	}
}
