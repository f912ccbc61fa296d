package capture

import (
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Opener opens a capture, which may be too large to be read whole.
type Opener func(path string) (io.ReadCloser, error)

// List gives the paths of the captures in a folder.
func List(in files.FS, folder string) ([]string, error) {
	entries, err := in.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != Extension {
			continue
		}
		if _, err := files.StatRegular(in, path); err != nil {
			return nil, files.Unreadable(path, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// Set is some captures. Each reading gives the same calls, even while gates add more.
type Set struct {
	open Opener
	// runs are those that have a call, in the order of their first.
	runs []*run
	// Cut are the captures whose last line is incomplete, as far as they have been read.
	Cut []string
	// skimming is nil unless the set comes from Skim.
	skimming *skimming
}

type run struct {
	path   string
	start  time.Time
	failed map[int64]bool
	// end is the line of the last call, once the run has been read to its end.
	end int
}

// Open looks through the captures for their first calls and their failures.
func Open(paths []string, open Opener) (*Set, error) {
	s := &Set{open: open}
	if err := s.addAll(paths); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Set) addAll(paths []string) error {
	for _, path := range paths {
		if err := s.skimming.forgive(path, s.add(path)); err != nil {
			return err
		}
	}
	slices.SortStableFunc(s.runs, func(a, b *run) int { return a.start.Compare(b.start) })
	return nil
}

func (s *Set) add(path string) error {
	reader, err := s.newFileReader(path)
	if err != nil {
		return err
	}
	defer reader.stream.Close()
	first, _, err := reader.nextCall()
	if first == nil {
		s.noteCut(reader)
		return err
	}
	failed, err := reader.failures()
	s.runs = append(s.runs, &run{path: path, start: first.Time, failed: failed})
	return err
}

// IsEmpty reports whether there is no call.
func (s *Set) IsEmpty() bool { return s.runs == nil }

func (s *Set) noteCut(reader *fileReader) {
	if reader.isCut {
		s.Cut = append(s.Cut, reader.path)
	}
}

// cursor is a run that is being read. call is its next one.
type cursor struct {
	*run
	reader *fileReader
	call   *Call
}

// Each visits the calls in the order of their times. It keeps open only the captures that overlap in time, and holds one call of each.
// visit may keep a call.
func (s *Set) Each(visit func(*Call)) error {
	waiting := s.runs
	var active []*cursor
	defer func() {
		for _, c := range active {
			c.reader.stream.Close()
		}
	}()
	for len(waiting)+len(active) > 0 {
		var next *cursor
		if len(active) > 0 {
			next = slices.MinFunc(active, func(a, b *cursor) int { return a.call.Time.Compare(b.call.Time) })
		}
		if next == nil || len(waiting) > 0 && waiting[0].start.Before(next.call.Time) {
			reader, err := s.newFileReader(waiting[0].path)
			if s.skimming.forgive(waiting[0].path, err) != nil {
				return err
			}
			if err != nil {
				waiting = waiting[1:]
				continue
			}
			next = &cursor{run: waiting[0], reader: reader}
			active, waiting = append(active, next), waiting[1:]
		} else {
			visit(next.call)
		}
		if err := s.skimming.forgive(next.path, s.advance(next)); err != nil {
			return err
		}
		if next.call == nil {
			next.reader.stream.Close()
			active = slices.DeleteFunc(active, func(c *cursor) bool { return c == next })
		}
	}
	return nil
}

func (s *Set) advance(c *cursor) error {
	last := c.reader.line
	if c.end > 0 && last >= c.end {
		c.call = nil
		return nil
	}
	call, number, err := c.reader.nextCall()
	c.call = call
	if call != nil {
		call.HasFailed = c.failed[number]
	} else if err == nil {
		c.end = last
		s.noteCut(c.reader)
	}
	return err
}
