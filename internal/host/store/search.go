package store

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// Latest gives at most limit entries that pass a filter and come before a seq, the newest first. It leaves out those that cannot be read.
func (s *Store) Latest(f ledger.Filter, before int64, limit int) (entries []ledger.Entry, err error) {
	var seqs []int64
	// The index may pass an entry wrongly, so only those that have been read count.
	fetch := func(count int) error {
		found, err := s.entriesAt(seqs[:count])
		for _, seq := range seqs[:count] {
			if entry, isRead := found[seq]; isRead && f.Matches(&entry) {
				entries = append(entries, entry)
			}
		}
		seqs = seqs[count:]
		return err
	}
	err = s.eachBlock(f, before, func(b block) (bool, error) {
		b.matches(f, func(seq int64, _ row) {
			if seq < before {
				seqs = append(seqs, seq)
			}
		})
		for len(entries) < limit && len(entries)+len(seqs) >= limit {
			if err := fetch(limit - len(entries)); err != nil {
				return false, err
			}
		}
		return len(entries) < limit, nil
	})
	if err == nil && len(entries) < limit {
		err = fetch(len(seqs))
	}
	return entries, err
}

// TaskMoment is a time in a task.
type TaskMoment struct {
	TaskID string
	At     time.Time
}

// Past is what a task did before a moment. It leaves out asking for approval, which an agent may repeat many times.
type Past struct {
	// Calls is the number of all its calls. Last are the last few, the oldest first.
	Calls int
	Last  []ledger.Entry
}

// Pasts gives the past of each moment, with at most limit entries. It reads the index once, however many moments there are.
func (s *Store) Pasts(moments []TaskMoment, limit int) ([]Past, error) {
	pasts, seqs := make([]Past, len(moments)), make([][]int64, len(moments))
	byTask := map[uint32][]int{}
	for i, moment := range moments {
		if moment.TaskID != "" {
			byTask[checksum(moment.TaskID)] = append(byTask[checksum(moment.TaskID)], i)
		}
	}
	if len(byTask) == 0 {
		return pasts, nil
	}
	err := s.eachBlock(ledger.Filter{}, math.MaxInt64, func(b block) (bool, error) {
		b.matches(ledger.Filter{}, func(seq int64, r row) {
			for _, i := range byTask[r.task()] {
				if r.verdict() == noCall || r.verdict() == askedApproval || r.at() >= micros(moments[i].At) {
					continue
				}
				pasts[i].Calls++
				if len(seqs[i]) < limit {
					seqs[i] = append(seqs[i], seq)
				}
			}
		})
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	found, err := s.entriesAt(slices.Concat(seqs...))
	for i, moment := range moments {
		for _, seq := range slices.Backward(seqs[i]) {
			if entry := found[seq]; string(entry.TaskID) == moment.TaskID {
				pasts[i].Last = append(pasts[i].Last, entry)
			}
		}
	}
	return pasts, err
}

// Beginning is the time of the ledger's first entry. It is zero if there is none that can be read.
func (s *Store) Beginning() (time.Time, error) {
	seq, err := s.FirstSeq()
	if err != nil {
		return time.Time{}, err
	}
	found, err := s.entriesAt([]int64{seq})
	first := found[seq]
	return first.At(), err
}

// entriesAt reads some entries, and leaves out the damaged ones, which are for verifying to report.
func (s *Store) entriesAt(seqs []int64) (map[int64]ledger.Entry, error) {
	found := map[int64]ledger.Entry{}
	err := s.eachLineAt(seqs, func(seq int64, line string) error {
		if entry, err := ledger.Parse(line); err == nil && !ledger.IsCheckpoint(line) {
			found[seq] = entry
		}
		return nil
	})
	return found, err
}

// eachLineAt visits the JSON of some entries, the oldest first.
func (s *Store) eachLineAt(seqs []int64, visit func(seq int64, line string) error) error {
	for some := range slices.Chunk(slices.Sorted(slices.Values(seqs)), 2000) {
		numbers := make([]string, len(some))
		for i, seq := range some {
			numbers[i] = strconv.FormatInt(seq, 10)
		}
		page, err := s.readLines(`WHERE seq IN (` + strings.Join(numbers, ",") + `) ORDER BY seq`)
		if err != nil {
			return err
		}
		for _, entry := range page {
			if err := visit(entry.seq, entry.line); err != nil {
				return err
			}
		}
	}
	return nil
}

func visitMatch(line string, f ledger.Filter, visit func(ledger.Entry, string) error) error {
	entry, err := ledger.Parse(line)
	if err != nil || ledger.IsCheckpoint(line) || !f.Matches(&entry) {
		return err
	}
	return visit(entry, line)
}

// EachMatch visits the entries that pass a filter in order, each with its JSON.
func (s *Store) EachMatch(f ledger.Filter, visit func(entry ledger.Entry, line string) error) error {
	if f == (ledger.Filter{}) || s.holder(Ledger).isOutdated {
		return s.EachEntry(func(line string) error { return visitMatch(line, f, visit) })
	}
	var seqs []int64
	err := s.eachBlock(f, math.MaxInt64, func(b block) (bool, error) {
		b.matches(f, func(seq int64, _ row) { seqs = append(seqs, seq) })
		return true, nil
	})
	if err != nil {
		return err
	}
	return s.eachLineAt(seqs, func(_ int64, line string) error { return visitMatch(line, f, visit) })
}

// Period has the number of calls from Start on, by what the gate decided. A replay is allowed.
type Period struct {
	Start                           time.Time
	Allowed, Refused, AskedApproval int
}

const maxPeriods = 10_000

// CountCalls counts the calls that pass a filter, in periods of one length from a time to its Until.
func (s *Store) CountCalls(f ledger.Filter, from time.Time, length time.Duration) ([]Period, error) {
	if f.Since.Before(from) {
		f.Since = from
	}
	if from.IsZero() || f.Until.IsZero() || length < time.Second || f.Until.Sub(from)/length > maxPeriods {
		return nil, errors.New("counting calls needs a start, an end, and at most 10,000 periods of a second or more")
	}
	var periods []Period
	for start := from; micros(start) < micros(f.Until); start = start.Add(length) {
		periods = append(periods, Period{Start: start})
	}
	since := micros(from)
	err := s.eachBlock(f, math.MaxInt64, func(b block) (bool, error) {
		b.matches(f, func(_ int64, r row) {
			period := &periods[min(int((r.at()-since)/length.Microseconds()), len(periods)-1)]
			switch r.verdict() {
			case allowed:
				period.Allowed++
			case refused:
				period.Refused++
			case askedApproval:
				period.AskedApproval++
			}
		})
		return true, nil
	})
	return periods, err
}
