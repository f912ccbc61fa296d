package store

import (
	"context"
	"errors"
	"time"
)

// newReader gives a second connection to a database, which takes no lock. Whoever takes it from the channel puts it back.
func newReader(d *database) chan *database {
	reader := make(chan *database, 1)
	reader <- &database{dialect: d.dialect, name: d.name, parts: d.parts, pool: d.pool, intercept: d.intercept}
	return reader
}

// Known gives those of the keys that the history holds. It reads what has been committed, and waits for no writer.
func (s *Store) Known(keys []Key) (map[Key]bool, error) {
	var d *database
	select {
	case d = <-s.reader:
		defer func() { s.reader <- d }()
	case <-time.After(BusyTimeout):
		return nil, s.holder(Operations).failure(errors.New("it does not answer"))
	}
	known, list := map[Key]bool{}, keyList(keys)
	read := func() error {
		return d.query(`SELECT id FROM `+d.keyTable+` AS wanted WHERE (SELECT at FROM history WHERE id = wanted.id) IS NOT NULL`, []any{list}, func(scan scanner) error {
			var key []byte
			err := scan(&key)
			known[Key(key)] = true
			return err
		})
	}
	wasConnected := d.writer != nil
	err := d.retryWhileBusy(read)
	if err != nil && wasConnected && !errors.Is(err, context.DeadlineExceeded) { // the connection may have died while it was idle
		d.disconnect()
		err = d.retryWhileBusy(read)
	}
	if err != nil {
		d.disconnect()
		return nil, d.failure(err)
	}
	return known, nil
}

// closeReader leaves a connection that is in use to the closing of its pool.
func (s *Store) closeReader() {
	select {
	case d := <-s.reader:
		d.disconnect()
		s.reader <- d
	default:
	}
}
