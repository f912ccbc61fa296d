package compare

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	// Only the newest captures are replayed, up to this many and to capture.MaxSize in all.
	maxCaptures = 1000
	// After all calls have been replayed, new ones wait this many times as long as that took. A running gate thus keeps no processor busy.
	restFactor = 4
)

// WithCaptures replays the captures beside manifests while those are edited. Like WithHead, it has compiled files of its own,
// and is not safe for concurrent use. It keeps no call in memory, but reads the files again.
type WithCaptures struct {
	present   edited
	manifests map[string]*replayed
}

// replayed is one manifest with its captures.
type replayed struct {
	listing listing
	tracker *replay.Tracker
	// isNew says that the listing has not yet been replayed.
	isNew     bool
	restUntil time.Time
	tally     *replay.Tally
}

// NewWithCaptures reads nothing until it is asked.
func NewWithCaptures() *WithCaptures {
	return &WithCaptures{present: newEdited(), manifests: map[string]*replayed{}}
}

// Tallies has one for each of some manifests that has captures, by their absolute paths. One that has errors keeps the tally that it last had.
// It gives up once isStale says so.
func (c *WithCaptures) Tallies(_ context.Context, paths []string, buffers map[string]*source.File, isStale func() bool) (all map[string]*replay.Tally, isDone bool) {
	c.present.setBuffers(buffers)
	maps.DeleteFunc(c.manifests, func(path string, _ *replayed) bool { return !slices.Contains(paths, path) })
	all = map[string]*replay.Tally{}
	for _, path := range paths {
		if c.manifests[path] == nil {
			c.manifests[path] = &replayed{}
		}
		r := c.manifests[path]
		r.relist(capture.FolderBeside(path))
		if r.listing.sizes == nil {
			continue
		}
		if release, err := c.present.Release(path); isComparable(release, err) {
			start := time.Now()
			tally := r.tracker.Tally(release.Manifest, release.Policy, isStale)
			if tally == nil {
				return nil, false
			}
			if r.isNew {
				r.restUntil = time.Now().Add(restFactor * time.Since(start))
			}
			r.tally, r.isNew = tally, false
		}
		if r.tally != nil {
			all[path] = r.tally
		}
	}
	return all, true
}

func (r *replayed) relist(folder string) {
	now := list(folder)
	hasOnlyGrown := r.listing.sizes != nil && now.holds(r.listing)
	if slices.Equal(now.stamps, r.listing.stamps) || hasOnlyGrown && time.Now().Before(r.restUntil) {
		return
	}
	r.listing, r.isNew = now, true
	r.tracker = &replay.Tracker{Paths: slices.Sorted(maps.Keys(now.sizes)), Open: now.open, IsPartial: now.isPartial}
}

// listing is a folder's captures at one moment.
type listing struct {
	stamps []stamp
	// sizes has the number of bytes to read of each, so that every replay meets the same calls. It is nil if there is no capture.
	sizes     map[string]int64
	isPartial bool
}

type stamp struct {
	path           string
	size, modified int64
}

// list passes over all but regular files, since a pipe might never answer.
func list(folder string) (l listing) {
	entries, _ := os.ReadDir(folder) // without the folder there are no captures
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && filepath.Ext(path) == capture.Extension {
			l.stamps = append(l.stamps, stamp{path, info.Size(), info.ModTime().UnixNano()})
		}
	}
	if l.stamps == nil {
		return l
	}
	slices.SortStableFunc(l.stamps, func(a, b stamp) int { return cmp.Compare(b.modified, a.modified) })
	l.sizes = map[string]int64{}
	room := int64(capture.MaxSize)
	for _, file := range l.stamps {
		if room > 0 && len(l.sizes) < maxCaptures {
			l.sizes[file.path] = min(file.size, room)
			room -= l.sizes[file.path]
		}
		l.isPartial = l.isPartial || l.sizes[file.path] < file.size
	}
	return l
}

// holds reports whether all that is read of an earlier listing is still there.
func (l listing) holds(earlier listing) bool {
	held := 0
	for _, file := range l.stamps {
		if size, had := earlier.sizes[file.path]; had && size <= file.size {
			held++
		}
	}
	return held == len(earlier.sizes)
}

func (l listing) open(path string) (io.ReadCloser, error) {
	// The file may have been replaced since it was listed.
	if _, err := files.StatRegular(disk.FS, path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, l.sizes[path]), file}, nil
}
