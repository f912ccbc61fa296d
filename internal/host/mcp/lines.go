package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

// ErrTooLong says that a line was skipped. The next one can still be read.
var ErrTooLong = errors.New("a line is too long")

// LineReader reads the lines of the stdio transport.
type LineReader struct {
	from  *bufio.Reader
	limit int
}

// NewLineReader holds no more of a line than limit.
func NewLineReader(from io.Reader, limit int) *LineReader {
	return &LineReader{from: bufio.NewReaderSize(from, 64<<10), limit: limit}
}

// Next is the next line that is not blank, without its line break. The caller may keep it.
func (r *LineReader) Next() ([]byte, error) {
	for {
		line, err := r.line()
		if !isBlank(line) {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *LineReader) line() (line []byte, err error) {
	isTooLong := false
	err = bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var fragment []byte
		fragment, err = r.from.ReadSlice('\n')
		isTooLong = isTooLong || len(line)+len(fragment) > r.limit+len("\r\n")
		if !isTooLong {
			line = append(line, fragment...)
		}
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if isTooLong || len(line) > r.limit {
		return nil, ErrTooLong
	}
	return line, err
}

// LineWriter writes whole lines, for any number of goroutines.
type LineWriter struct {
	mu sync.Mutex
	to *bufio.Writer
}

// NewLineWriter writes to a stream.
func NewLineWriter(to io.Writer) *LineWriter { return &LineWriter{to: bufio.NewWriterSize(to, 64<<10)} }

// Write waits until the line has been taken. After an error it writes nothing more.
func (w *LineWriter) Write(line []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(line) // Flush gives any error
	_ = w.to.WriteByte('\n')
	return w.to.Flush()
}
