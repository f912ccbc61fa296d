package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// fileReader reads the calls of one capture.
type fileReader struct {
	path    string
	stream  io.Closer
	scanner *bufio.Scanner
	line    int

	hasHeader bool
	server    string
	task      jsonval.Object
	// isCut says that the last line was incomplete.
	isCut bool
	// skimming is nil unless the captures come from Skim.
	skimming *skimming
}

func (s *Set) newFileReader(path string) (*fileReader, error) {
	stream, err := s.open(path)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	scanner := bufio.NewScanner(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, MaxSize)
	if s.skimming != nil {
		scanner.Split(scanShortLines())
	}
	return &fileReader{path: path, stream: stream, scanner: scanner, skimming: s.skimming}, nil
}

// nextLine skips blank lines. It gives nil at the end.
func (r *fileReader) nextLine() ([]byte, error) {
	for r.scanner.Scan() {
		r.line++
		if line := bytes.TrimSpace(r.scanner.Bytes()); len(line) > 0 {
			return line, nil
		}
	}
	if err := r.scanner.Err(); err != nil {
		return nil, files.Unreadable(r.path, err)
	}
	return nil, nil
}

// nextCall gives nil at the end.
func (r *fileReader) nextCall() (call *Call, number int64, err error) {
	if r.skimming != nil {
		return r.skimCall()
	}
	for {
		line, err := r.nextLine()
		if line == nil {
			return nil, 0, err
		}
		object, isJSON := parseLine(line)
		if !isJSON {
			return nil, 0, r.forgiveIfLast(line)
		}
		call, err = r.take(object)
		if err != nil {
			return nil, 0, fmt.Errorf("%s:%d: %w", r.path, r.line, err)
		}
		if call != nil {
			return call, wholeNumber(object["call"]), nil
		}
	}
}

// forgiveIfLast takes a line that is not JSON. A gate that is killed may leave one, but only at the end.
func (r *fileReader) forgiveIfLast(line []byte) error {
	const header = `{"capture":`
	damaged := fmt.Errorf("%s:%d: the line is not JSON; mend it or delete it", r.path, r.line)
	switch {
	case bytes.IndexByte(line, '\r') >= 0:
		return fmt.Errorf("%s:%d: lines must end in LF or CRLF, and not in a carriage return alone", r.path, r.line)
	case !r.hasHeader && !bytes.HasPrefix([]byte(header), line[:min(len(line), len(header))]):
		return fmt.Errorf("%s:%d: %w", r.path, r.line, errNoCapture)
	}
	if later, err := r.nextLine(); later != nil || err != nil {
		return errors.Join(damaged, err)
	}
	r.isCut = true
	return nil
}

var errNoCapture = errors.New("this is not a capture, as `cloakpipe gate --capture` writes one")

// take gives nil for a line that is no call.
func (r *fileReader) take(line jsonval.Object) (*Call, error) {
	version := wholeNumber(line["capture"])
	task, isTask := line["task"].(jsonval.Object)
	switch {
	case version > Version:
		return nil, fmt.Errorf("the capture has format %d, and this version of cloakpipe reads format %d", version, Version)
	case version > 0 && r.hasHeader:
		return nil, errors.New("a second capture starts here; keep each in a file of its own")
	case version > 0:
		r.hasHeader, r.server = true, textOf(line["server"])
	case !r.hasHeader:
		return nil, errNoCapture
	case isTask:
		r.task = task
	case line["call"] != nil:
		return r.callIn(line)
	case line["failed"] == nil:
		return nil, errors.New("the line is neither a call, a failure nor a task context")
	}
	return nil, nil
}

func (r *fileReader) callIn(line jsonval.Object) (*Call, error) {
	at, err := time.Parse(time.RFC3339Nano, textOf(line["time"]))
	name, hasName := line["name"].(string)
	if err != nil || !hasName {
		return nil, errors.New(`a call needs a "name", and a "time" as in RFC 3339`)
	}
	call := &Call{Server: r.server, Method: CallTool, Name: name, Arguments: line["arguments"], Time: at, Task: r.task, File: r.path, Line: r.line}
	if method, has := line["method"].(string); has {
		call.Method = method
	}
	notes, _ := line["held"].(jsonval.Array)
	for _, item := range notes {
		if note, _ := item.(jsonval.Object); note["value"] != nil && !jsonval.Overflows(note["value"]) {
			call.Held = append(call.Held, Note{Place{textOf(note["server"]), textOf(note["tool"]), textOf(note["path"])}, note["value"]})
		}
	}
	return call, nil
}

// failures are the numbers that the rest of the file says have failed.
func (r *fileReader) failures() (map[int64]bool, error) {
	failed := map[int64]bool{}
	for {
		line, err := r.nextLine()
		if line == nil {
			return failed, err
		}
		if bytes.HasPrefix(line, []byte(failurePrefix)) {
			object, _ := parseLine(line) // nextCall reports a damaged line
			failed[wholeNumber(object["failed"])] = true
		}
	}
}

// parseLine gives nil for JSON that is no object.
func parseLine(line []byte) (object jsonval.Object, isJSON bool) {
	value, err := jsonval.Parse(string(line))
	object, _ = value.(jsonval.Object)
	return object, err == nil
}

func textOf(value jsonval.Value) string {
	text, _ := value.(string)
	return text
}

func wholeNumber(value jsonval.Value) int64 {
	number, _ := value.(jsonval.Number)
	whole, _ := number.Int64()
	return whole
}
