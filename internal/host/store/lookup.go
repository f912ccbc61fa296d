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

// Known gives those of the keys that the history holds.
func (s *Store) Known(keys []Key) (map[Key]bool, error) {
	known := map[Key]bool{}
	statement := `SELECT id FROM ` + s.holder(Operations).keyTable + ` AS wanted WHERE (SELECT at FROM history WHERE id = wanted.id) IS NOT NULL`
	err := s.lookUp(statement, []any{keyList(keys)}, func(scan scanner) error {
		var key []byte
		err := scan(&key)
		known[Key(key)] = true
		return err
	})
	if err != nil {
		return nil, err
	}
	return known, nil
}

// lookUp queries the operations' database on a connection that stays open. It reads what has been committed, and waits for no writer.
func (s *Store) lookUp(statement string, args []any, visit func(scanner) error) error {
	var d *database
	select {
	case d = <-s.reader:
		defer func() { s.reader <- d }()
	case <-time.After(BusyTimeout):
		return s.holder(Operations).failure(errors.New("it does not answer"))
	}
	read := func() error { return d.query(statement, args, visit) }
	wasConnected := d.writer != nil
	err := d.retryWhileBusy(read)
	if err != nil && wasConnected && !errors.Is(err, context.DeadlineExceeded) { // the connection may have died while it was idle
		d.disconnect()
		err = d.retryWhileBusy(read)
	}
	if err != nil {
		d.disconnect()
		return d.failure(err)
	}
	return nil
}

// lookUpInLedger is for a short query. It needs no new connection where the ledger shares the operations' database.
func (s *Store) lookUpInLedger(statement string, args []any, visit func(scanner) error) error {
	if d := s.holder(Ledger); d != s.holder(Operations) {
		return d.read(statement, args, visit)
	}
	return s.lookUp(statement, args, visit)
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
