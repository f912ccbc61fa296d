package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var errBusy = errors.New("another program has kept it locked")

// dialect is where database engines differ. All other SQL is shared.
type dialect struct {
	// opening, if set, starts a transaction with the settings that every query needs.
	opening []queued
	// lock takes the write lock. Without an opening, it also starts the transaction.
	lock string
	// tables lists the names of the tables that are there.
	tables string
	// keyTable makes a table, with the one column id, of the keyList that is the first parameter.
	keyTable string
	// dataVersion, if set, gives a number that changes when another connection commits.
	dataVersion string
	// prepare is run on a database that is ours or empty, outside any transaction.
	prepare []string
	// spelling turns the schema's SQLite into the engine's own words.
	spelling *strings.Replacer
	// scrub are the steps that remove what deleted rows have left in the database's files.
	scrub []func(*sql.DB) error
	// emptyLog is the one of those steps that takes little time. It may be nil.
	emptyLog func(*sql.DB) error
	// prepares is false where the driver keeps prepared statements itself.
	prepares bool
	// explain words the engine's error for people, and gives errBusy where waiting may help.
	explain func(error) error
	// timeout bounds a statement, for a server that may fall silent. It is 0 for none.
	timeout time.Duration
	// sendAll, if set, runs several statements in one round trip.
	sendAll func(context.Context, *sql.Conn, []queued) error
}

// openingScript is the opening as one text.
func (d *dialect) openingScript() string {
	var script string
	for _, q := range d.opening {
		script += q.statement + ";"
	}
	return script
}

func (d *dialect) context() (context.Context, context.CancelFunc) {
	if d.timeout == 0 {
		return context.Background(), func() {}
	}
	return context.WithTimeout(context.Background(), d.timeout)
}

// database is used by one goroutine at a time, except for its pool.
type database struct {
	*dialect
	// name is for messages, and holds no password. identity is the same however the location is spelt.
	name, identity string
	parts          Parts
	pool           *sql.DB
	warnings       []string
	// isOutdated says that it was left in an earlier format.
	isOutdated bool
	// isGone reports whether what is written would be lost with this process. It may be nil.
	isGone    func() bool
	intercept func(statement string, run func() error) error

	// writer is nil until it is needed, and after an error.
	writer   *sql.Conn
	prepared map[string]*sql.Stmt
	// isLocked holds from begin to the end of that transaction.
	isLocked bool
	// isReadOnly says that the writer's server has refused a write. After a failover, a new connection may reach another.
	isReadOnly bool
	// unsent wait for the next round trip. gathering are those of them that can take more rows.
	unsent    []queued
	gathering []*gathered
	// parsed are the statements that the driver keeps for this connection.
	parsed map[string]bool
	// handedOver is from the connection's last transaction, if that was committed. Else it is nil.
	handedOver *handover
}

// Failure is an error from one database.
type Failure struct {
	// Parts are those that the database holds.
	Parts Parts
	name  string
	cause error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("cannot use the database %s: %v", f.name, f.cause)
}
func (f *Failure) Unwrap() error { return f.cause }

func (d *database) failure(err error) *Failure {
	return &Failure{Parts: d.parts, name: d.name, cause: d.explain(err)}
}

// IsPostgres reports whether a location is the URL of a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Warnings are sentences on how the databases are set up, for a gate to log when it starts.
func (s *Store) Warnings() (warnings []string) {
	for _, d := range s.databases {
		warnings = append(warnings, d.warnings...)
	}
	return warnings
}

// libpqSetting finds the other form in which PostgreSQL's own tools take an address, such as "host=db dbname=gate".
var libpqSetting = lazy.Regexp(`password=|(?:^|\s)(?:host|hostaddr|port|dbname|user|service)\s*=`)

func connect(location string, create bool) (*database, error) {
	switch {
	case IsPostgres(location):
		return connectPostgres(location, create)
	case strings.Contains(location, "://"), libpqSetting().MatchString(location), strings.HasPrefix(location, "postgres:"):
		return nil, errors.New("a database is the path of a SQLite file, or a URL that starts with postgres://")
	}
	return connectSQLite(location, create)
}

// runnable is a statement, prepared or not.
type runnable interface {
	ExecContext(ctx context.Context, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, args ...any) (*sql.Rows, error)
}

type unprepared struct {
	connection *sql.Conn
	statement  string
}

func (u unprepared) ExecContext(ctx context.Context, args ...any) (sql.Result, error) {
	return u.connection.ExecContext(ctx, u.statement, args...)
}

func (u unprepared) QueryContext(ctx context.Context, args ...any) (*sql.Rows, error) {
	return u.connection.QueryContext(ctx, u.statement, args...)
}

func (d *database) connectWriter(ctx context.Context) (err error) {
	if d.writer == nil {
		d.writer, err = d.pool.Conn(ctx)
		d.prepared, d.parsed = map[string]*sql.Stmt{}, map[string]bool{}
	}
	return err
}

// onWriter connects if it must, and prepares a statement once for each connection.
func (d *database) onWriter(ctx context.Context, statement string) (_ runnable, err error) {
	if err := d.connectWriter(ctx); err != nil {
		return nil, err
	}
	if !d.prepares {
		return unprepared{d.writer, statement}, nil
	}
	prepared := d.prepared[statement]
	if prepared == nil {
		prepared, err = d.writer.PrepareContext(ctx, statement)
		if err != nil {
			return nil, err
		}
		d.prepared[statement] = prepared
	}
	return prepared, nil
}

func (d *database) run(statement string, use func(context.Context, runnable) error) error {
	if err := d.flush(); err != nil {
		return err
	}
	ctx, cancel := d.context()
	defer cancel()
	run := func() error {
		ready, err := d.onWriter(ctx, statement)
		if err != nil {
			return err
		}
		return use(ctx, ready)
	}
	if d.intercept != nil {
		return d.intercept(statement, run)
	}
	return run()
}

func (d *database) exec(statement string, args ...any) error {
	d.isLocked = d.isLocked && statement != commitStatement && statement != "ROLLBACK"
	return d.run(statement, func(ctx context.Context, ready runnable) error {
		_, err := ready.ExecContext(ctx, args...)
		return err
	})
}

func (d *database) execAll(statements []string) error {
	for _, statement := range statements {
		if err := d.exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// scanner reads one row.
type scanner func(into ...any) error

func (d *database) query(statement string, args []any, visit func(scanner) error) error {
	if d.pipelines() {
		return d.queryInPipeline(queued{statement, args, visit})
	}
	return d.run(statement, func(ctx context.Context, ready runnable) error {
		rows, err := ready.QueryContext(ctx, args...)
		if err != nil {
			return err
		}
		return eachRow(rows, visit)
	})
}

func (d *database) queryInPipeline(query queued) error {
	if d.isLocked {
		return d.send(append(d.takeUnsent(), query), 0)
	}
	err := d.sendBehind(d.opening, []queued{query, {statement: "ROLLBACK"}})
	if err != nil {
		d.rollback()
	}
	return err
}

// read queries beside the writer, and takes no lock.
func (d *database) read(statement string, args []any, visit func(scanner) error) error {
	if err := d.retryWhileBusy(func() error { return d.readOnce(statement, args, visit) }); err != nil {
		return d.failure(err)
	}
	return nil
}

func (d *database) readOnce(statement string, args []any, visit func(scanner) error) error {
	ctx, cancel := d.context()
	defer cancel()
	connection, err := d.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()
	if d.opening != nil {
		// A pooler drops a connection to the server that is left in a transaction.
		defer func() { _, _ = connection.ExecContext(ctx, "ROLLBACK") }()
		if _, err := connection.ExecContext(ctx, d.openingScript()); err != nil {
			return err
		}
	}
	rows, err := connection.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, visit)
}

func eachRow(rows *sql.Rows, visit func(scanner) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

// begin takes the lock, and runs the reads that are queued. After an error, isLocked says that only one of those has failed.
func (d *database) begin() error {
	reads := d.takeUnsent()
	if d.isGone != nil && d.isGone() {
		return errors.New("it has been removed or replaced; restart the gate")
	}
	if d.isReadOnly {
		d.disconnect()
	}
	wasConnected := d.writer != nil
	err := d.takeLock(reads)
	if d.isLocked {
		return err
	}
	if errors.Is(d.explain(err), errBusy) {
		if d.opening != nil {
			d.rollback()
		}
		return err
	}
	d.disconnect()
	if wasConnected && !errors.Is(err, context.DeadlineExceeded) {
		d.unsent = reads
		return d.begin() // the connection may have died while it was idle
	}
	return err
}

func (d *database) takeLock(reads []queued) error {
	if !d.pipelines() {
		err := d.exec(d.lock)
		d.isLocked = err == nil
		return err
	}
	lock := queued{statement: d.lock, visit: func(scanner) error {
		d.isLocked = true
		return nil
	}}
	return d.sendBehind(append(slices.Clip(d.opening), lock), reads)
}

// rollback leaves no transaction open, whatever state the connection is in.
func (d *database) rollback() {
	d.takeUnsent()
	if d.writer != nil && d.exec("ROLLBACK") != nil {
		d.disconnect()
	}
}

func (d *database) disconnect() {
	if d.writer == nil {
		return
	}
	for _, prepared := range d.prepared {
		prepared.Close()
	}
	d.writer.Close() // the pool keeps no idle connection
	d.writer, d.isLocked, d.isReadOnly, d.parsed, d.handedOver = nil, false, false, nil, nil
}

func (d *database) close() error {
	d.disconnect()
	return d.pool.Close()
}
