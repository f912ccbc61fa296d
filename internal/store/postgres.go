package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var postgresDialect = &dialect{
	// Each later statement must see what the lock's last holder has committed. The number spells "cloa".
	lock:     []string{"BEGIN ISOLATION LEVEL READ COMMITTED", "SELECT pg_advisory_xact_lock(1668050785, hashtext(current_schema()))"},
	tables:   "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
	spelling: strings.NewReplacer("INTEGER", "BIGINT", "BLOB", "BYTEA", " WITHOUT ROWID", ""),
	explain:  explainPostgres,
	timeout:  Patience,
	sendAll:  pipeline,
}

// postgresSettings hold unless the URL has its own.
var postgresSettings = map[string]string{
	"application_name": "cloakpipe", "synchronous_commit": "on", "lock_timeout": "500ms",
	// A gate that is frozen, or cut off, must let go of the lock before the others give up on it.
	"idle_in_transaction_session_timeout": "5s",
}

func connectPostgres(address string) (*database, error) {
	config, err := pgx.ParseConfig(address)
	// Such an error quotes the URL, and an @ out of place puts the password where a name is expected.
	_, rest, _ := strings.Cut(address, "://")
	if _, path, _ := strings.Cut(rest, "/"); err != nil || strings.Contains(strings.SplitN(path, "?", 2)[0], "@") {
		return nil, errors.New("the database's URL cannot be read, or names a file that cannot; it is postgres://USER:PASSWORD@HOST/NAME, with any of / ? # @ % in the password as %XX")
	}
	for name, value := range postgresSettings {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 3*time.Second)
	d := &database{dialect: postgresDialect, name: fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database), pool: stdlib.OpenDB(*config)}
	d.pool.SetMaxIdleConns(0)
	var commits string
	err = d.read(`SELECT concat_ws(' ', current_database(), current_schema(), pg_postmaster_start_time()), current_setting('synchronous_commit')`, nil, into(&d.identity, &commits))
	if commits == "off" {
		err = d.failure(errors.New("with synchronous_commit off, a call could be forwarded before its entry is durable"))
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// pipeline spares a round trip for each statement, for which all other gates would wait too.
func pipeline(ctx context.Context, connection *sql.Conn, writes []write) error {
	return connection.Raw(func(driver any) error {
		batch := &pgx.Batch{}
		for _, each := range writes {
			batch.Queue(each.statement, each.args...)
		}
		return driver.(*stdlib.Conn).Conn().SendBatch(ctx, batch).Close()
	})
}

func explainPostgres(err error) error {
	const lockNotAvailable = "55P03"
	switch failed, is := errors.AsType[*pgconn.PgError](err); {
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
