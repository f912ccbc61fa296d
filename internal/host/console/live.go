package console

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	pollInterval = 250 * time.Millisecond
	// heartbeat is how often an unchanged state is repeated. The script takes a long silence for a lost connection.
	heartbeat = 3 * time.Second
)

// state is what every view keeps current.
type state struct {
	Waiting int64 `json:"waiting"`
	Unknown int64 `json:"unknown"`
	Entries int64 `json:"entries"`
	// Version changes whenever the waiting calls or the unknown operations do.
	Version string `json:"version"`
	// Problem is set if the database cannot be read. The numbers are then zero.
	Problem string `json:"problem"`
	Ledger  notice `json:"ledger"`
}

// notice is a sentence, with the name of the style that it is shown in.
type notice struct {
	Tone tone   `json:"tone"`
	Text string `json:"text"`
}

type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	caution tone = "caution"
	neutral tone = "neutral"
)

func (c *Console) state() state {
	stamp, err := c.Desk.Stamp()
	now := state{Ledger: c.verifier.status()}
	if err != nil {
		_, now.Problem = problem(err)
		return now
	}
	now.Waiting, now.Unknown, now.Entries = stamp.Waiting, stamp.Unknown, stamp.Entries
	stamp.Entries = 0
	now.Version = fmt.Sprint(stamp)
	return now
}

// stream sends the state as server-sent events.
func (c *Console) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ticks := time.Tick(pollInterval)
	var sent state
	var sentAt time.Time
	for {
		if now := c.state(); now != sent || time.Since(sentAt) >= heartbeat {
			data, err := json.Marshal(now)
			if err != nil {
				return
			}
			fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", data)
			if http.NewResponseController(w).Flush() != nil {
				return
			}
			sent, sentAt = now, time.Now()
		}
		select {
		case <-ticks:
		case <-r.Context().Done():
			return
		}
	}
}

// badge spells a count for a space of fixed width. The script does the same.
func badge(count int64) string {
	switch {
	case count == 0:
		return ""
	case count > 99:
		return "99+"
	}
	return strconv.FormatInt(count, 10)
}
