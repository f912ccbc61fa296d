package recorder

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
)

// This file finds out which values of a call an earlier result has held, at this gate or at another of the same task.
// The gates append keyed hashes of those values to one file for each task, and each reads what the others have added.
// A line is the quoted server, tool and path, and then the hashes, with tabs between them.

const (
	returnedFolder = ".returned"
	// A task's file is deleted once nothing has been added to it for this long.
	returnedLifetime = 7 * 24 * time.Hour
	maxOpenTasks     = 64
	maxValuesPerTask = 1 << 20
	// A value such as 0 is in many places, and says little about any of them.
	maxPlacesPerValue = 16
	maxNotesPerCall   = decision.MaxReturned
)

type returnedValues struct {
	folder string
	key    []byte
	tasks  map[string]*taskValues
}

type taskValues struct {
	key  [sha256.Size]byte
	file *os.File
	// offset is how much of the file is in places.
	offset int64
	places map[uint64][]*capture.Place
	// byLabel has each place once, under the start of its lines.
	byLabel map[string]*capture.Place
	scratch []byte
}

func newReturnedValues(folder string, key []byte) *returnedValues {
	return &returnedValues{folder: folder, key: key, tasks: map[string]*taskValues{}}
}

// prune ignores errors, since another gate may be pruning too.
func (v *returnedValues) prune() {
	entries, _ := os.ReadDir(v.folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > returnedLifetime {
			_ = os.Remove(filepath.Join(v.folder, entry.Name()))
		}
	}
}

func (v *returnedValues) forget() {
	for _, task := range v.tasks {
		task.file.Close()
	}
	clear(v.tasks)
}

func (v *returnedValues) task(id string) (*taskValues, error) {
	if task := v.tasks[id]; task != nil {
		return task, nil
	}
	if len(v.tasks) == maxOpenTasks {
		v.forget()
	}
	key := sha256.Sum256(slices.Concat([]byte("capture\n"), v.key, []byte(id)))
	name := sha256.Sum256(key[:])
	file, err := os.OpenFile(filepath.Join(v.folder, hex.EncodeToString(name[:16])), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	v.tasks[id] = &taskValues{key: key, file: file, places: map[uint64][]*capture.Place{}, byLabel: map[string]*capture.Place{}}
	return v.tasks[id], nil
}

// add appends the values of a result that are new at their places.
func (v *returnedValues) add(taskID, server, tool string, data jsonval.Value) (written int, err error) {
	task, err := v.task(taskID)
	if err != nil || len(task.places) >= maxValuesPerTask {
		return 0, err
	}
	byPath := map[string][]uint64{}
	eachScalar(data, "", func(path string, value jsonval.Value) {
		if path == "" || len(byPath[path]) == decision.MaxReturned {
			return
		}
		hash, place := task.hash(value), capture.Place{Server: server, Tool: tool, Path: path}
		if !slices.ContainsFunc(task.places[hash], func(known *capture.Place) bool { return *known == place }) {
			byPath[path] = append(byPath[path], hash)
		}
	})
	if len(byPath) == 0 {
		return 0, nil
	}
	text := []byte{'\n'} // ends the line of a gate that was killed
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		for _, part := range []string{server, tool, path} {
			text = append(strconv.AppendQuote(text, part), '\t')
		}
		for _, hash := range byPath[path] {
			text = append(strconv.AppendUint(text, hash, 36), ' ')
		}
		text = append(text, '\n')
	}
	return task.file.Write(text)
}

// find gives a note for each place at which a result has held a part of value.
func (v *returnedValues) find(taskID string, value jsonval.Value) (notes []capture.Note, err error) {
	task, err := v.task(taskID)
	if err == nil {
		err = task.catchUp()
	}
	if err != nil || len(task.places) == 0 {
		return nil, err
	}
	isNoted := map[uint64]bool{}
	eachScalar(value, "", func(_ string, value jsonval.Value) {
		hash := task.hash(value)
		if task.places[hash] == nil || isNoted[hash] || len(notes) >= maxNotesPerCall {
			return
		}
		isNoted[hash] = true
		for _, place := range task.places[hash] {
			notes = append(notes, capture.Note{Place: *place, Value: value})
		}
	})
	return notes, nil
}

// catchUp reads the whole lines that have been added.
func (t *taskValues) catchUp() error {
	added := bytes.NewBuffer(t.scratch[:0])
	if _, err := added.ReadFrom(io.NewSectionReader(t.file, t.offset, 1<<62)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if added.Cap() <= 1<<16 {
		t.scratch = added.Bytes()
	}
	whole := string(added.Bytes()[:bytes.LastIndexByte(added.Bytes(), '\n')+1])
	t.offset += int64(len(whole))
	for line := range strings.Lines(whole) {
		end := strings.LastIndexByte(line, '\t') + 1
		place := t.placeOf(line[:end])
		for word := range strings.FieldsSeq(line[end:]) {
			hash, err := strconv.ParseUint(word, 36, 64)
			if known := t.places[hash]; place != nil && err == nil && len(known) < maxPlacesPerValue && !slices.Contains(known, place) {
				t.places[hash] = append(known, place)
			}
		}
	}
	return nil
}

// placeOf gives nil for the label of a line that was cut off.
func (t *taskValues) placeOf(label string) *capture.Place {
	if place := t.byLabel[label]; place != nil || strings.Count(label, "\t") != 3 {
		return place
	}
	label = strings.Clone(label)
	parts := strings.Split(label, "\t")
	for i := range 3 {
		parts[i], _ = strconv.Unquote(parts[i])
	}
	t.byLabel[label] = &capture.Place{Server: parts[0], Tool: parts[1], Path: parts[2]}
	return t.byLabel[label]
}

func (t *taskValues) hash(value jsonval.Value) uint64 {
	text, isString := value.(string)
	kind := byte('s')
	if !isString {
		text, kind = value.(jsonval.Number).Exact(), 'n'
	}
	var buffer [256]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], t.key[:]...), kind), text...))
	return binary.LittleEndian.Uint64(sum[:])
}

// eachScalar visits the strings and numbers in a value. The path goes through arrays, and is "" where `one_of_result` cannot spell it.
func eachScalar(value jsonval.Value, path string, visit func(path string, value jsonval.Value)) {
	const unspellable = "."
	switch typed := value.(type) {
	case jsonval.Array:
		for _, item := range typed {
			eachScalar(item, path, visit)
		}
	case jsonval.Object:
		for name, member := range typed {
			if path == unspellable || !lang.IsName(name) || len(path)+len(name) > 200 {
				name = unspellable
			} else if path != "" {
				name = path + "." + name
			}
			eachScalar(member, name, visit)
		}
	case string, jsonval.Number:
		if !jsonval.Overflows(value) {
			visit(strings.TrimPrefix(path, unspellable), value)
		}
	}
}
