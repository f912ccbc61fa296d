package store

import "time"

// LongestWindow is how far back calls can be counted.
const LongestWindow = 24 * time.Hour

// A counter has a row for each second with calls, which also holds the total of all earlier ones.
// So a window of any size costs two look-ups. Its oldest second counts whole.
type counter struct {
	// These are the latest row.
	second, earlier, calls int64
	// added are the calls of this transaction.
	added int64
	// before holds, by window, the total of the calls before it.
	before map[time.Duration]int64
}

func (tx *Tx) counter(name string) *counter {
	if tx.counters == nil {
		tx.counters = map[string]*counter{}
	}
	c := tx.counters[name]
	if c != nil {
		return c
	}
	c = &counter{before: map[time.Duration]int64{}}
	tx.query(Counters, into(&c.second, &c.earlier, &c.calls),
		`SELECT second, earlier, calls FROM counters WHERE name = $1 ORDER BY second DESC LIMIT 1`, blob(name))
	// A clock that is behind adds to the latest row, so that totals only grow.
	if now := tx.Now.Unix(); now > c.second {
		c.second, c.earlier, c.calls = now, c.earlier+c.calls, 0
	}
	tx.counters[name] = c
	return c
}

// Count is the number of calls under a name within the window that ends now.
func (tx *Tx) Count(name string, window time.Duration) int64 {
	c := tx.counter(name)
	before, known := c.before[window]
	if !known {
		before = c.earlier
		tx.query(Counters, into(&before),
			`SELECT earlier FROM counters WHERE name = $1 AND second >= $2 ORDER BY second LIMIT 1`, blob(name), tx.Now.Add(-window).Unix())
		c.before[window] = before
	}
	return c.earlier + c.calls + c.added - before
}

// Increment counts one call.
func (tx *Tx) Increment(name string) { tx.counter(name).added++ }

func (tx *Tx) writeCounters() {
	for name, c := range tx.counters {
		if c.added == 0 {
			continue
		}
		tx.exec(Counters, `INSERT INTO counters VALUES ($1, $2, $3, $4) ON CONFLICT (name, second) DO UPDATE SET calls = excluded.calls`,
			blob(name), c.second, c.earlier, c.calls+c.added)
		if c.calls == 0 {
			tx.exec(Counters, `DELETE FROM counters WHERE name = $1 AND second < $2`, blob(name), tx.Now.Add(-LongestWindow-time.Hour).Unix())
		}
		tx.onUndo(Counters, func(tx *Tx) {
			tx.exec(Counters, `UPDATE counters SET calls = calls - $3 WHERE name = $1 AND second = $2`, blob(name), c.second, c.added)
			tx.exec(Counters, `UPDATE counters SET earlier = earlier - $3 WHERE name = $1 AND second > $2`, blob(name), c.second, c.added)
		})
	}
}
