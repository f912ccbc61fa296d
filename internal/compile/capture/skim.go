package capture

import (
	"bufio"
	"bytes"
	"maps"
	"slices"
	"strings"
)

// MaxSkimmedLine is the length in bytes from which Skim takes a line for damaged.
const MaxSkimmedLine = 4 << 20

// skimming is how a Set that comes from Skim reads.
type skimming struct {
	wants func(server, name string) bool
	// damaged has the captures of which something was passed over.
	damaged map[string]bool
}

// Skim is Open for an editor, which shows what it can. It passes over the lines and the files that it cannot read, so Each gives no error.
// It also leaves out the calls that wants refuses, most of them without parsing them.
func Skim(paths []string, open Opener, wants func(server, name string) bool) *Set {
	s := &Set{open: open, skimming: &skimming{wants: wants, damaged: map[string]bool{}}}
	_ = s.addAll(paths) // it forgives every error
	return s
}

// Damaged are the captures of which Skim has passed over something other than a cut-off last line, sorted.
func (s *Set) Damaged() []string { return slices.Sorted(maps.Keys(s.skimming.damaged)) }

// forgive gives the error back, unless the captures are skimmed.
func (s *skimming) forgive(path string, err error) error {
	if s == nil || err == nil {
		return err
	}
	s.damaged[path] = true
	return nil
}

// skimCall is nextCall for Skim.
func (r *fileReader) skimCall() (*Call, int64, error) {
	for {
		line, err := r.nextLine()
		if line == nil {
			return nil, 0, err
		}
		if r.isCut {
			r.isCut, r.skimming.damaged[r.path] = false, true
		}
		if name, isPlain := plainName(line); r.hasHeader && (isPlain && !r.skimming.wants(r.server, name) || bytes.HasPrefix(line, []byte(failurePrefix))) {
			continue
		}
		object, isJSON := parseLine(line)
		if !isJSON && r.hasHeader {
			r.isCut = true
			continue
		}
		call, err := r.take(object)
		switch {
		case err != nil && !r.hasHeader:
			return nil, 0, err
		case err != nil:
			r.skimming.damaged[r.path] = true
		case call != nil && r.skimming.wants(call.Server, call.Name):
			return call, wholeNumber(object["call"]), nil
		}
	}
}

// plainName finds the name in a line that AppendCall has written, unless it has an escape.
func plainName(line []byte) (name string, isPlain bool) {
	head, rest, _ := bytes.Cut(line, []byte(`,"name":"`))
	written, _, isClosed := bytes.Cut(rest, []byte(`"`))
	isOutermost := bytes.HasPrefix(head, []byte(`{"call":`)) && bytes.IndexByte(head[1:], '{') < 0
	name = string(written)
	return name, isOutermost && isClosed && !strings.Contains(name, `\`)
}

// scanShortLines is bufio.ScanLines, but gives a line that is no JSON in place of a long one, which it never holds whole.
func scanShortLines() bufio.SplitFunc {
	isInLongLine := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		switch {
		case advance == 0 && len(data) >= MaxSkimmedLine:
			isInLongLine = true
			return len(data), nil, nil
		case advance > 0 && isInLongLine:
			isInLongLine, line = false, []byte("…")
		}
		return advance, line, err
	}
}
