package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

const (
	day     = 24 * time.Hour
	maxBars = 60
	// The chart is drawn in units in which a bar's place is 1 wide, and the tallest bar is chartHeight high.
	chartHeight = 100
	// leastHeight keeps one refusal visible beside thousands of allowed calls.
	leastHeight = 2
)

var barLengths = []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day}

// chart shows calls over time, as stacked bars.
type chart struct {
	Bars  []bar
	Total store.Period
	// Peak is the number of calls in the tallest bar.
	Peak               int
	Start, Middle, End time.Time
	// Each says how long a bar is.
	Each string
}

type bar struct {
	Label, Link string
	Parts       []barPart
}

type barPart struct {
	Tone      tone
	Y, Height float64
}

// chart counts the calls that pass a filter, in bars that cover the time from first to last.
func (c *Console) chart(query activityQuery, filter ledger.Filter, first, last time.Time) (chart, error) {
	span := max(last.Sub(first), time.Minute)
	length := (span/(maxBars*day) + 1) * day
	if fitting := slices.IndexFunc(barLengths, func(length time.Duration) bool { return span/length < maxBars }); fitting >= 0 {
		length = barLengths[fitting]
	}
	// Bars start at round times. The first is cut short, so that the chart counts just what the table lists.
	midnight := time.Date(first.Year(), first.Month(), first.Day(), 0, 0, 0, 0, first.Location())
	start := midnight.Add(first.Sub(midnight).Truncate(length))
	filter.Until = first.Add(span)
	periods, err := c.Desk.Counts(filter, start, length)
	if err != nil {
		return chart{}, err
	}
	whole := time.Duration(len(periods)) * length
	drawn := chart{Start: start, Middle: start.Add(whole / 2), End: start.Add(whole), Each: plainLength(length)}
	for _, p := range periods {
		drawn.Peak = max(drawn.Peak, p.Allowed+p.AskedApproval+p.Refused)
		drawn.Total.Allowed += p.Allowed
		drawn.Total.AskedApproval += p.AskedApproval
		drawn.Total.Refused += p.Refused
	}
	for _, p := range periods {
		drawn.Bars = append(drawn.Bars, bar{
			Label: fmt.Sprintf("From %s: %s allowed, %s needed approval, %s refused", when(p.Start), number(p.Allowed), number(p.AskedApproval), number(p.Refused)),
			Link:  query.With("from", p.Start.Format(formTime), "to", p.Start.Add(length).Format(formTime)),
			Parts: stack(p, drawn.Peak),
		})
	}
	return drawn, nil
}

func stack(p store.Period, peak int) (parts []barPart) {
	top := float64(chartHeight + 2*leastHeight)
	for i, count := range []int{p.Allowed, p.AskedApproval, p.Refused} {
		if count > 0 {
			height := max(leastHeight, chartHeight*float64(count)/float64(peak))
			top -= height
			parts = append(parts, barPart{Tone: []tone{good, caution, bad}[i], Y: top, Height: height})
		}
	}
	return parts
}
