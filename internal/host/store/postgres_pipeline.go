package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// sendToPostgres runs statements in one round trip. The server skips all that follow one which fails.
func sendToPostgres(ctx context.Context, connection *sql.Conn, pipeline []queued) error {
	batch, finished := &pgx.Batch{}, 0
	for _, q := range pipeline {
		batch.Queue(q.statement, q.args...).Query(func(rows pgx.Rows) error {
			for q.visit != nil && rows.Next() {
				if err := q.visit(func(targets ...any) error { return scanValues(rows, targets) }); err != nil {
					return err
				}
			}
			rows.Close()
			if rows.Err() == nil {
				finished++
			}
			return rows.Err()
		})
	}
	err := connection.Raw(func(driver any) error { return driver.(*stdlib.Conn).Conn().SendBatch(ctx, batch).Close() })
	if finished < len(pipeline)-1 && isRefusal(err) {
		return stoppedEarly{err}
	}
	return err
}

// isRefusal tells a statement's own error from a lost connection, of which a pooler may also tell in the server's form.
func isRefusal(err error) bool {
	const connectionException = "08"
	failed, is := errors.AsType[*pgconn.PgError](err)
	return is && failed.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(failed.Code, connectionException)
}

// scanValues converts as database/sql does, which the queries that both engines share rely on.
func scanValues(rows pgx.Rows, targets []any) error {
	values, err := rows.Values()
	for i := 0; err == nil && i < len(targets); i++ {
		switch target := targets[i].(type) {
		case sql.Scanner:
			err = target.Scan(values[i])
		case *string:
			err = convert(target, values[i])
		case *[]byte:
			err = convert(target, values[i])
		case *int64:
			err = convert(target, values[i])
		case *int:
			err = convert(target, values[i])
		case *bool:
			err = convert(target, values[i])
		default:
			err = fmt.Errorf("a column cannot be read into %T", target)
		}
	}
	return err
}

func convert[T any](target *T, value any) error {
	var converted sql.Null[T]
	err := converted.Scan(value)
	*target = converted.V
	return err
}
