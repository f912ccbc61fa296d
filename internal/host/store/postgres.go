package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

func postgresDialect(settings map[string]string) *dialect {
	return &dialect{
		// Each later statement must see what the lock's last holder has committed.
		opening: []queued{{statement: "BEGIN ISOLATION LEVEL READ COMMITTED"}, {statement: applySettings(settings)}},
		// The number spells "cloa".
		lock:     "SELECT pg_advisory_xact_lock(1668050785, hashtext(current_schema()))",
		tables:   "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
		keyTable: "(SELECT decode(value, 'hex') AS id FROM json_array_elements_text($1::text::json))",
		spelling: strings.NewReplacer("INTEGER", "BIGINT", "BLOB", "BYTEA", " WITHOUT ROWID", ""),
		explain:  explainPostgres,
		timeout:  BusyTimeout,
		sendAll:  sendToPostgres,
	}
}

func connectPostgres(address string, create bool) (*database, error) {
	config, err := pgx.ParseConfig(address)
	// Such an error quotes the URL, and an @ or an & out of place puts the password where a name is expected.
	_, rest, _ := strings.Cut(address, "://")
	if _, path, _ := strings.Cut(rest, "/"); err != nil || strings.Contains(strings.SplitN(path, "?", 2)[0], "@") || strings.Contains(config.Database, "password=") {
		return nil, errors.New("the database's URL cannot be read, or names a file that cannot; it is postgres://USER:PASSWORD@HOST/NAME, with any of / ? # @ % in the password as %XX")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 3*time.Second)
	settings := takeSettings(config)
	d := &database{dialect: postgresDialect(settings), name: fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)}
	server, err := d.inspect(config)
	if err == nil {
		err = server.check(create)
	}
	if err != nil {
		return nil, d.failure(err)
	}
	if server.fsync == "off" {
		d.warnings = append(d.warnings, fmt.Sprintf("the server of %s has fsync off, so a crash of its machine can lose ledger entries and let a side effect run twice", d.name))
	}
	server.adapt(config, settings)
	d.identity, d.pool = server.identity, stdlib.OpenDB(*config)
	d.pool.SetMaxIdleConns(0)
	return d, nil
}

func isReadOnlyError(err error) bool {
	const readOnlyTransaction = "25006"
	failed, is := errors.AsType[*pgconn.PgError](err)
	return is && failed.Code == readOnlyTransaction
}

func explainPostgres(err error) error {
	const lockNotAvailable = "55P03"
	failed, is := errors.AsType[*pgconn.PgError](err)
	switch {
	case is && failed.Code == lockNotAvailable:
		return errBusy
	case is:
		return errors.New(failed.Message)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("it does not answer")
	}
	if failed, is := errors.AsType[*net.OpError](err); is {
		return failed
	}
	return err
}
