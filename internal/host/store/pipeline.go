package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// This file queues statements for a database across a network, so that many share one round trip.

const commitStatement = "COMMIT"

// queued is a statement that waits for the next round trip.
type queued struct {
	statement string
	args      []any
	// visit reads its rows. It is nil for a write.
	visit func(scanner) error
}

// stoppedEarly is the error of a pipeline whose last statement is known not to have run.
type stoppedEarly struct{ error }

func (s stoppedEarly) Unwrap() error { return s.error }

func (d *database) pipelines() bool { return d.sendAll != nil }

// enqueue runs a statement of the open transaction by the next flush, so its rows and its error may come only then.
func (d *database) enqueue(q queued) error {
	switch {
	case d.pipelines():
		d.gathering = slices.DeleteFunc(d.gathering, func(g *gathered) bool { return strings.Contains(q.statement, g.table) })
		d.unsent = append(d.unsent, q)
		return nil
	case q.visit == nil:
		return d.exec(q.statement, q.args...)
	}
	return d.query(q.statement, q.args, q.visit)
}

// insertion writes a row to a table that every call writes to.
type insertion struct {
	table string
	// one takes a row's values, and many takes an array for each column.
	one, many string
}

// gathered is a queued insertion that more rows can join, until another statement names its table.
type gathered struct {
	*insertion
	columns []any
	keys    map[any]bool
}

// insert is enqueue for a row whose first value is its key.
func (d *database) insert(into *insertion, row []any) error {
	if !d.pipelines() {
		return d.exec(into.one, row...)
	}
	i := slices.IndexFunc(d.gathering, func(g *gathered) bool { return g.insertion == into })
	if i < 0 || d.gathering[i].keys[row[0]] { // one statement cannot write a row twice
		g := &gathered{insertion: into, columns: make([]any, len(row)), keys: map[any]bool{}}
		_ = d.enqueue(queued{statement: into.many, args: g.columns}) // queueing cannot fail
		i, d.gathering = len(d.gathering), append(d.gathering, g)
	}
	g := d.gathering[i]
	g.keys[row[0]] = true
	size := 0
	for column, value := range row {
		switch value := value.(type) {
		case string:
			g.columns[column] = appendToColumn(g.columns[column], value)
		case int64:
			g.columns[column] = appendToColumn(g.columns[column], value)
		default:
			bytes := value.([]byte)
			g.columns[column], size = appendToColumn(g.columns[column], bytes), size+len(bytes)
		}
	}
	if size > maxGatheredRow {
		d.gathering = slices.Delete(d.gathering, i, i+1)
	}
	return nil
}

// maxGatheredRow keeps a batch of large results far from the 1 GB that one statement can take.
const maxGatheredRow = 64 << 10

func appendToColumn[T any](column any, value T) []T {
	values, _ := column.([]T)
	return append(values, value)
}

func (d *database) takeUnsent() []queued {
	unsent := d.unsent
	d.unsent, d.gathering = nil, nil
	return unsent
}

func (d *database) flush() error { return d.send(d.takeUnsent(), 0) }

// sendBehind sends the statements that open a transaction, and others behind them. A statement that is new to the connection goes separately:
// the driver has it parsed ahead of its pipeline, and behind a pooler only the transaction's settings lead to the schema.
func (d *database) sendBehind(opening, rest []queued) error {
	if !slices.ContainsFunc(rest, func(q queued) bool { return !d.parsed[q.statement] }) {
		return d.send(slices.Concat(opening, rest), 0)
	}
	if err := d.send(opening, 0); err != nil {
		return err
	}
	return d.send(rest, 0)
}

// send sends one pipeline. A test's interceptor sees each statement in nested calls, so that it can fail any one
// before or after the pipeline runs. If it refuses a statement, only those before it are sent.
func (d *database) send(pipeline []queued, shown int) error {
	if len(pipeline) == 0 {
		return nil
	}
	if d.intercept == nil || shown == len(pipeline) {
		return d.roundTrip(pipeline)
	}
	hasRun := false
	err := d.intercept(pipeline[shown].statement, func() error {
		hasRun = true
		return d.send(pipeline, shown+1)
	})
	if hasRun {
		return err
	}
	return stoppedEarly{cmp.Or(d.send(pipeline[:shown], shown), err)}
}

func (d *database) roundTrip(pipeline []queued) error {
	ctx, cancel := d.context()
	defer cancel()
	if err := d.connectWriter(ctx); err != nil {
		return err
	}
	if err := d.sendAll(ctx, d.writer, pipeline); err != nil {
		clear(d.parsed) // as the driver does
		d.isReadOnly = d.isReadOnly || isReadOnlyError(err)
		return err
	}
	for _, q := range pipeline {
		d.parsed[q.statement] = true
	}
	return nil
}

// commit sends what is queued along with it. After an error, isInDoubt says that the transaction may be durable all the same.
func (d *database) commit() (isInDoubt bool, err error) {
	d.isLocked = false
	err = cmp.Or(d.enqueue(queued{statement: commitStatement}), d.flush())
	_, isStopped := errors.AsType[stoppedEarly](err)
	return !isStopped, err
}
