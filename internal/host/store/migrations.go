package store

// migration takes a database from one version of the format to the next.
type migration struct {
	statements []string
	// convert runs after the statements, for what SQL cannot do in both engines. It may be nil.
	convert func(*database) error
}

// migrations[n] takes a database from version n to n+1. One that has been released is never changed.
// Every database gets every table, whichever parts it holds. Times are microseconds since 1970,
// and text that users choose is a BLOB, since not every engine's text can hold every character.
var migrations = []migration{{statements: []string{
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
}}, {statements: []string{
	`ALTER TABLE operations ADD COLUMN handle BLOB`,
	`CREATE TABLE replay_windows (task BLOB NOT NULL, operation TEXT NOT NULL, ends_at INTEGER NOT NULL, PRIMARY KEY (task, operation)) WITHOUT ROWID`,
	`ALTER TABLE approvals ADD COLUMN task_id BLOB`,
	`UPDATE approvals SET task_id = task`,
	`CREATE TABLE denied_receipts (id TEXT PRIMARY KEY)`,
	`CREATE TABLE receipt_folders (key BLOB PRIMARY KEY, path BLOB NOT NULL)`,
	`ALTER TABLE operations ADD COLUMN footprint BLOB`,
	`CREATE TABLE history (id BLOB PRIMARY KEY, kind TEXT NOT NULL, label BLOB NOT NULL, value TEXT NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID`,
	`CREATE TABLE windows (id BLOB NOT NULL, ends_at INTEGER NOT NULL, earlier TEXT NOT NULL, through TEXT NOT NULL, PRIMARY KEY (id, ends_at)) WITHOUT ROWID`,
	`CREATE INDEX windows_by_end ON windows (ends_at)`,
	`ALTER TABLE approvals ADD COLUMN request BLOB`,
	`ALTER TABLE approvals ADD COLUMN decision BLOB`,
	`ALTER TABLE approvals ADD COLUMN revision INTEGER NOT NULL DEFAULT 0`,
	`CREATE INDEX approvals_by_revision ON approvals (revision)`,
	`CREATE INDEX approvals_waiting ON approvals (asked_at) WHERE waits = 1`,
	`CREATE TABLE waiting_arguments (fingerprint TEXT NOT NULL, task BLOB NOT NULL, padding BLOB NOT NULL, encrypted BLOB NOT NULL, PRIMARY KEY (fingerprint, task))`,
	`CREATE INDEX operations_unknown ON operations (updated_at) WHERE state = 'unknown'`,
	`CREATE TABLE ledger_index (first_seq INTEGER PRIMARY KEY, earliest INTEGER NOT NULL, latest INTEGER NOT NULL, digest BLOB NOT NULL)`,
	`CREATE TABLE outbox (
		fingerprint TEXT NOT NULL, task BLOB NOT NULL, release_name BLOB NOT NULL, entry TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (fingerprint, task))`,
	`CREATE TABLE deliveries (
		fingerprint TEXT NOT NULL, task BLOB NOT NULL, webhook BLOB NOT NULL, due_at INTEGER NOT NULL, PRIMARY KEY (fingerprint, task, webhook)) WITHOUT ROWID`,
	// New rows leave the hash and `entry` empty. A gate of version 1 that still runs would chain to that empty hash, and now fails instead.
	// To drop the column, SQLite would rewrite the whole ledger under the lock.
	`ALTER TABLE ledger RENAME COLUMN hash TO unused_hash`,
	`ALTER TABLE ledger ADD COLUMN packed BLOB`,
	`ALTER TABLE operations ADD COLUMN packed_call BLOB`,
}, convert: shortenKeys}}

// shortenKeys gives the rows of version 1 the keys that indexKey looks them up by.
func shortenKeys(d *database) error {
	for table, column := range map[string]string{"approvals": "task", "counters": "name"} {
		var long []string
		err := d.query("SELECT DISTINCT "+column+" FROM "+table+" WHERE length("+column+") > $1", []any{maxKeyBytes}, appendTo(&long))
		if err != nil {
			return err
		}
		for _, text := range long {
			if err := d.exec("UPDATE "+table+" SET "+column+" = $1 WHERE "+column+" = $2", indexKey(text), blob(text)); err != nil {
				return err
			}
		}
	}
	return nil
}
