package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var sqliteDialect = &dialect{
	lock:        "BEGIN IMMEDIATE",
	tables:      "SELECT name FROM sqlite_schema",
	keyTable:    "(SELECT unhex(value) AS id FROM json_each($1))",
	dataVersion: "PRAGMA data_version",
	prepare:     []string{"PRAGMA journal_mode = WAL"},
	spelling:    strings.NewReplacer(),
	explain:     explainSQLite,
	prepares:    true,
	scrub:       []func(*sql.DB) error{vacuum, emptyLog},
	emptyLog:    emptyLog,
}

// vacuum writes every page anew. secure_delete alone misses the copies that a row leaves when it moves, and what was deleted without it.
func vacuum(pool *sql.DB) error {
	_, err := pool.Exec("VACUUM")
	return err
}

// emptyLog needs a moment at which nobody writes, and nobody reads an older state.
func emptyLog(pool *sql.DB) error {
	var isBusy bool
	var frames, copied int
	if err := pool.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&isBusy, &frames, &copied); err != nil {
		return err
	}
	if isBusy {
		return errBusy
	}
	return nil
}

func connectSQLite(path string, create bool) (*database, error) {
	if create {
		if err := createPrivately(path); err != nil {
			return nil, fmt.Errorf("cannot create the database %s: %w", path, errors.Unwrap(err))
		}
	}
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database %s; a gate makes one when it starts", path)
	} else if err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(resolved), "/"),
		// On macOS only fullfsync reaches the disk. The limit gives back the room that one large result took.
		// secure_delete overwrites the results and arguments that are dropped.
		RawQuery: "mode=rw&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=journal_size_limit(16777216)&_pragma=secure_delete(1)",
	}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0)
	opened, _ := os.Stat(resolved)
	isGone := func() bool {
		now, _ := os.Stat(resolved)
		return !os.SameFile(opened, now)
	}
	return &database{dialect: sqliteDialect, name: path, identity: resolved, pool: pool, isGone: isGone}, nil
}

// createPrivately sets the mode, which SQLite gives its other files too.
// It opens no file that exists, since closing one would drop this process's locks on it.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file.Close()
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func explainSQLite(err error) error {
	failed, is := errors.AsType[*sqlite.Error](err)
	if !is {
		return err
	}
	switch failed.Code() & 0xff {
	case codes.SQLITE_BUSY, codes.SQLITE_PROTOCOL:
		return errBusy
	case codes.SQLITE_NOTADB:
		return errForeign
	case codes.SQLITE_FULL:
		return errors.New("the disk is full")
	case codes.SQLITE_IOERR:
		return errors.New("reading or writing it failed; the disk may be full")
	case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
		return errors.New("it is not a file that this user can write, in a folder that this user can write")
	case codes.SQLITE_CORRUPT:
		return errors.New("it is damaged; restore it from a backup")
	}
	return err
}
