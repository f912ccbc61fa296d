package events

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// logFile appends events as lines. It is for one goroutine.
type logFile struct {
	path string
	// file is nil before the first event, and after a failure. opened is what it was when it was opened.
	file   *os.File
	opened fs.FileInfo
}

// check finds a wrong path when the gate starts. It leaves a named pipe alone, since opening one waits for its reader.
func (l *logFile) check() error {
	if info, err := os.Stat(l.path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	if err := l.open(); err != nil {
		return fmt.Errorf("cannot write events to %s: %s", l.path, files.WhyUnreadable(err))
	}
	l.close()
	return nil
}

// write adds a line in one call, so that gates can share the file. If the file has been rotated, it starts a new one.
func (l *logFile) write(_ context.Context, e *Event) error {
	line, err := encode(e)
	if err != nil {
		return err
	}
	if current, err := os.Stat(l.path); l.file == nil || err != nil || !os.SameFile(current, l.opened) {
		if err := l.open(); err != nil {
			return err
		}
		if l.endsMidLine() {
			line = append([]byte("\n"), line...)
		}
	}
	_, err = l.file.Write(append(line, '\n'))
	if err != nil {
		l.close()
	}
	return err
}

func (l *logFile) open() (err error) {
	l.close()
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.opened, err = l.file.Stat()
	if err != nil {
		l.close()
	}
	return err
}

// endsMidLine reports whether a full disk has left half a line, which must not spoil the next.
func (l *logFile) endsMidLine() bool {
	if !l.opened.Mode().IsRegular() || l.opened.Size() == 0 {
		return false
	}
	file, err := os.Open(l.path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], l.opened.Size()-1)
	return err == nil && last[0] != '\n'
}

func (l *logFile) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}
