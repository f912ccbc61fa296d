// Package recorder writes the capture of one run of a gate.
package recorder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Recorder appends to a capture. It is safe for concurrent use. When it cannot write, it says so once and stops; calls go on.
type Recorder struct {
	server string
	log    *slog.Logger

	mu sync.Mutex
	// file is nil once it has stopped.
	file *os.File
	// room is the number of bytes that it may still write.
	room     int
	calls    int
	task     jsonval.Object
	returned *returnedValues
}

// ignored names only what a recorder writes, since the user may have named a folder that holds other things.
const ignored = "\n/.gitignore\n/capture-*" + capture.Extension + "\n/" + returnedFolder + "/\n"

// Open starts a new capture in a folder, which it makes if that is absent. Gates that share tasks must have the same key.
func Open(folder, server string, key []byte, log *slog.Logger) (*Recorder, error) {
	name := "capture-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]) + capture.Extension
	r := &Recorder{server: server, log: log, room: capture.MaxSize, returned: newReturnedValues(filepath.Join(folder, returnedFolder), key)}
	err := prepare(folder)
	if err == nil {
		r.file, err = os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot capture in %s: %s", folder, files.WhyUnreadable(err))
	}
	log.Info("calls are captured, with their arguments", "file", r.file.Name())
	r.returned.prune()
	r.write(capture.AppendHeader(nil, server))
	return r, nil
}

func prepare(folder string) error {
	if entries, err := os.ReadDir(folder); err == nil && len(entries) == 0 {
		if err := os.Chmod(folder, 0o700); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(folder, returnedFolder), 0o700); err != nil {
		return err
	}
	path := filepath.Join(folder, ".gitignore")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || strings.Contains(string(old), ignored) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(ignored)
	return errors.Join(err, file.Close())
}

// Call records a request, whose arguments are also given as they were sent. It fills in the time and the notes, and gives the call's number.
func (r *Recorder) Call(call capture.Call, arguments []byte) (number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return 0
	}
	call.Time = time.Now()
	if taskID := decision.TaskID(call.Task); taskID != "" {
		sought := call.Arguments
		if call.Method == capture.ReadResource {
			sought = call.Name
		}
		var err error
		call.Held, err = r.returned.find(taskID, sought)
		if err != nil {
			r.stop(err.Error())
			return 0
		}
	}
	text := make([]byte, 0, len(arguments)+256)
	if !jsonval.Equal(r.task, call.Task) {
		r.task, text = call.Task, capture.AppendTask(text, call.Task)
	}
	r.calls++
	r.write(capture.AppendCall(text, r.calls, call, arguments))
	return r.calls
}

// Failure records that a call did not end in success.
func (r *Recorder) Failure(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.write(capture.AppendFailure(nil, number))
}

// Result takes the data that a tool has returned with success. The agent must not get it sooner, or another gate could miss it.
func (r *Recorder) Result(taskID, tool string, data jsonval.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return
	}
	written, err := r.returned.add(taskID, r.server, tool, data)
	r.room -= written
	if err != nil {
		r.stop(err.Error())
	}
}

func (r *Recorder) write(text []byte) {
	r.room -= len(text)
	switch {
	case r.file == nil:
	case r.room < 0:
		r.stop(fmt.Sprintf("it has reached %d MiB", capture.MaxSize>>20))
	default:
		if _, err := r.file.Write(text); err != nil {
			r.stop(err.Error())
		}
	}
}

func (r *Recorder) stop(why string) {
	r.log.Warn("the capture has stopped; later calls are not in it", "file", r.file.Name(), "why", why)
	_ = r.close() // the log has said that it is incomplete
}

// Close ends the capture. It may be called on nil.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.close()
}

func (r *Recorder) close() error {
	file := r.file
	if file == nil {
		return nil
	}
	r.file = nil
	r.returned.forget()
	return file.Close()
}
