package store

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// migrations[n] takes a database from version n to n+1. One that has been released is never changed.
// Every database gets every table, whichever parts it holds. Times are microseconds since 1970,
// and text that users choose is a BLOB, since not every engine's text can hold every character.
var migrations = [][]string{{
	`CREATE TABLE cloakpipe_schema (version INTEGER NOT NULL)`,
	`INSERT INTO cloakpipe_schema VALUES (0)`,
	`CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL)`,
	`CREATE TABLE signers (turn INTEGER PRIMARY KEY, public_key TEXT NOT NULL, endorsement BLOB NOT NULL)`,
	`CREATE TABLE ledger (seq INTEGER PRIMARY KEY, hash TEXT NOT NULL, entry TEXT NOT NULL)`,
	`CREATE TABLE counters (
		name BLOB NOT NULL, second INTEGER NOT NULL, earlier INTEGER NOT NULL, calls INTEGER NOT NULL,
		PRIMARY KEY (name, second)) WITHOUT ROWID`,
	`CREATE TABLE operations (
		id TEXT PRIMARY KEY, state TEXT NOT NULL, attempt TEXT NOT NULL, arguments_hash BLOB NOT NULL, request_state_hash BLOB,
		updated_at INTEGER NOT NULL, lease_until INTEGER NOT NULL, tool BLOB NOT NULL, call_entry TEXT NOT NULL, result BLOB)`,
	`CREATE INDEX operations_in_flight ON operations (lease_until) WHERE state = 'in_flight'`,
	`CREATE TABLE approvals (
		fingerprint TEXT NOT NULL, task BLOB NOT NULL, waits INTEGER NOT NULL, asked_at INTEGER NOT NULL, denied_at INTEGER NOT NULL,
		keep_until INTEGER NOT NULL, tool BLOB NOT NULL, release TEXT NOT NULL, ttl INTEGER NOT NULL,
		approvers TEXT NOT NULL, shown BLOB, receipt BLOB, PRIMARY KEY (fingerprint, task))`,
	`CREATE TABLE spent_grants (id TEXT PRIMARY KEY, keep_until INTEGER NOT NULL)`,
}}

var errForeign = errors.New("it is not one of cloakpipe's, so it is left as it is")

// migrate looks before it writes, and looks again once it has the lock: other gates may be starting too.
func (d *database) migrate(create bool) error {
	err := d.patiently(func() error {
		switch version, err := d.version(); {
		case err != nil, version == len(migrations):
			return err
		case version == 0 && !create:
			return errors.New("it is empty; a gate fills it when it starts")
		}
		if err := d.execAll(d.prepare); err != nil {
			return err
		}
		if err := d.begin(); err != nil {
			return err
		}
		err := d.upgrade()
		if err != nil {
			d.rollback()
		}
		return err
	})
	if err != nil {
		return d.failure(err)
	}
	return nil
}

func (d *database) upgrade() error {
	version, err := d.version()
	if err != nil {
		return err
	}
	for _, statement := range slices.Concat(migrations[version:]...) {
		if err := d.exec(d.spelling.Replace(statement)); err != nil {
			return err
		}
	}
	return d.execAll([]string{fmt.Sprintf("UPDATE cloakpipe_schema SET version = %d", len(migrations)), "COMMIT"})
}

// version is 0 for an empty database.
func (d *database) version() (version int, err error) {
	var isEmpty, isOurs = true, false
	err = d.query(d.tables, nil, func(scan scanner) error {
		var name string
		err := scan(&name)
		isEmpty, isOurs = false, isOurs || name == "cloakpipe_schema"
		return err
	})
	if err != nil || isEmpty {
		return 0, err
	}
	if isOurs {
		err = d.query("SELECT version FROM cloakpipe_schema", nil, func(scan scanner) error { return scan(&version) })
	}
	switch {
	case err == nil && version < 1:
		return 0, errForeign
	case version > len(migrations):
		return 0, fmt.Errorf("a newer release of cloakpipe has written it, in format %d; this one knows formats up to %d", version, len(migrations))
	}
	return version, err
}

// patiently tries again while the database is busy.
func (d *database) patiently(try func() error) error {
	for deadline := time.Now().Add(Patience); ; pause() {
		if err := try(); err == nil || !errors.Is(d.explain(err), errBusy) || time.Now().After(deadline) {
			return err
		}
	}
}
