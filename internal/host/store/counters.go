package store

import (
	"database/sql"
	"time"
)

// LongestWindow is how far back calls can be counted.
const LongestWindow = 24 * time.Hour

// counter is what a transaction knows of one name's calls. The table has a row for each second with calls, and each row also holds
// the total of all earlier rows, so a window of any size costs two look-ups. All calls of a window's first second count.
type counter struct {
	// These are the latest row.
	second, earlier, calls int64
	// added are the calls of this transaction.
	added int64
	// starts has the start of each window that has been read, by the window's length.
	starts copies[time.Duration, windowStart]
}

// windowStart is a window's first second, and the total of the calls before that. The total is not known if the window has no row.
type windowStart struct {
	second int64
	before sql.NullInt64
}

func (tx *Tx) wantCount(count Count) *counter {
	c := tx.counters.want(count.Name, func(c *counter) {
		tx.ask(Counters, into(&c.second, &c.earlier, &c.calls),
			`SELECT second, earlier, calls FROM counters WHERE name = $1 ORDER BY second DESC LIMIT 1`, indexKey(count.Name))
	})
	if count.Window != 0 {
		c.starts.want(count.Window, func(start *windowStart) {
			start.second = tx.Now.Add(-count.Window).Unix()
			tx.ask(Counters, into(&start.before),
				`SELECT earlier FROM counters WHERE name = $1 AND second >= $2 ORDER BY second LIMIT 1`, indexKey(count.Name), start.second)
		})
	}
	return c
}

func (tx *Tx) counter(count Count) *counter {
	c := awaited(tx, tx.wantCount(count))
	// A clock that is behind adds to the latest row, so that totals only grow.
	if now := tx.Now.Unix(); now > c.second {
		c.second, c.earlier, c.calls = now, c.earlier+c.calls, 0
	}
	return c
}

// Count is the number of calls under a name within the window that ends now.
func (tx *Tx) Count(name string, window time.Duration) int64 {
	c := tx.counter(Count{name, window})
	if before := c.starts[window].before; before.Valid {
		return c.earlier + c.calls + c.added - before.Int64
	}
	return c.calls + c.added
}

// Increment counts one call, and gives the second that it is counted in.
func (tx *Tx) Increment(name string) (second int64) {
	c := tx.counter(Count{Name: name})
	c.added++
	return c.second
}

// Decrement takes back a call that an earlier transaction has counted.
func (tx *Tx) Decrement(name string, second int64) {
	c := tx.counter(Count{Name: name})
	for _, start := range c.starts {
		if second < start.second {
			start.before.Int64--
		}
	}
	if c.second == second {
		c.calls--
	} else {
		c.earlier--
	}
	tx.takeFromRow(name, second, 1)
	tx.onUndo(Counters, func(tx *Tx) { tx.takeFromRow(name, second, -1) })
}

func (tx *Tx) takeFromRow(name string, second, calls int64) {
	tx.exec(Counters, `UPDATE counters SET calls = calls - $3 WHERE name = $1 AND second = $2`, indexKey(name), second, calls)
	tx.exec(Counters, `UPDATE counters SET earlier = earlier - $3 WHERE name = $1 AND second > $2`, indexKey(name), second, calls)
}

func (tx *Tx) writeCounters() {
	for name, c := range tx.counters {
		if c.added == 0 {
			continue
		}
		tx.exec(Counters, `INSERT INTO counters VALUES ($1, $2, $3, $4) ON CONFLICT (name, second) DO UPDATE SET calls = excluded.calls`,
			indexKey(name), c.second, c.earlier, c.calls+c.added)
		if c.calls == 0 {
			tx.exec(Counters, `DELETE FROM counters WHERE name = $1 AND second < $2`, indexKey(name), tx.Now.Add(-LongestWindow-time.Hour).Unix())
		}
		tx.onUndo(Counters, func(tx *Tx) { tx.takeFromRow(name, c.second, c.added) })
	}
}
