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

// Latest gives at most limit entries that pass a filter and come before a seq, the newest first.
func (s *Store) Latest(f ledger.Filter, before int64, limit int) (entries []ledger.Entry, err error) {
	var seqs []int64
	fetch := func() error {
		err := s.eachOf(seqs, f, func(entry ledger.Entry, _ string) error {
			entries = append(entries, entry)
			return nil
		})
		seqs = nil
		return err
	}
	err = s.eachBlock(f, before, func(b block) (bool, error) {
		b.matches(f, func(seq int64, _ row) {
			if seq < before {
				seqs = append(seqs, seq)
			}
		})
		for len(entries) < limit && len(entries)+len(seqs) >= limit {
			rest := seqs[limit-len(entries):]
			seqs = seqs[:limit-len(entries)]
			if err := fetch(); err != nil {
				return false, err
			}
			seqs = rest
		}
		return len(entries) < limit, nil
	})
	if err == nil && len(entries) < limit {
		err = fetch()
	}
	slices.SortFunc(entries, func(a, b ledger.Entry) int { return int(b.Seq - a.Seq) })
	return entries, err
}

// eachOf visits those of some entries that pass a filter, the oldest first.
func (s *Store) eachOf(seqs []int64, f ledger.Filter, visit func(ledger.Entry, string) error) error {
	for some := range slices.Chunk(slices.Sorted(slices.Values(seqs)), 2000) {
		numbers := make([]string, len(some))
		for i, seq := range some {
			numbers[i] = strconv.FormatInt(seq, 10)
		}
		var lines []string
		if err := s.holder(Ledger).read(`SELECT entry FROM ledger WHERE seq IN (`+strings.Join(numbers, ",")+`) ORDER BY seq`, nil, appendTo(&lines)); err != nil {
			return err
		}
		for _, line := range lines {
			if err := visitMatch(line, f, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func visitMatch(line string, f ledger.Filter, visit func(ledger.Entry, string) error) error {
	entry, err := ledger.Parse(line)
	if err != nil || !f.Matches(&entry) {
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
	return s.eachOf(seqs, f, visit)
}

// Period has the number of calls from Start on, by what the gate decided. A replay is allowed.
type Period struct {
	Start                           time.Time
	Allowed, Refused, AskedApproval int
}

const maxPeriods = 10_000

// CountCalls counts the calls that pass a filter, in periods of one length from its Since to its Until.
func (s *Store) CountCalls(f ledger.Filter, length time.Duration) ([]Period, error) {
	if f.Since.IsZero() || f.Until.IsZero() || length < time.Second || f.Until.Sub(f.Since)/length > maxPeriods {
		return nil, errors.New("counting calls needs a start, an end, and at most 10,000 periods of a second or more")
	}
	var periods []Period
	for start := f.Since; micros(start) < micros(f.Until); start = start.Add(length) {
		periods = append(periods, Period{Start: start})
	}
	since := micros(f.Since)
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
