package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// takeSettings leaves in a config what has to be sent at connection time, and gives the rest with our defaults.
// The rest is set in each transaction: a pooler refuses it at connection time, and may give each transaction another connection.
func takeSettings(config *pgx.ConnConfig) map[string]string {
	// A gate that is frozen, or cut off, must let go of the lock before the others give up on it.
	settings := map[string]string{"lock_timeout": "500ms", "idle_in_transaction_session_timeout": "5s"}
	startup := map[string]string{"application_name": "cloakpipe", "client_encoding": "UTF8"}
	for name, value := range config.RuntimeParams {
		name = strings.ToLower(name)
		switch {
		case value == "", name == "client_encoding":
		case name == "application_name", name == "options":
			startup[name] = value
		default:
			settings[name] = value
		}
	}
	config.RuntimeParams = startup
	return settings
}

// applySettings is a statement whose effect lasts for its transaction. It has no parameters, so that it can share a round trip with BEGIN.
func applySettings(settings map[string]string) string {
	// Every level but off is durable, so the server's own choice stands. One in the URL is set after this.
	calls := []string{"CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"}
	escape := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, fmt.Sprintf("set_config(E'%s', E'%s', true)", escape(name), escape(settings[name])))
	}
	return "SELECT " + strings.Join(calls, ", ")
}

// postgresServer is what a first connection has found out.
type postgresServer struct {
	identity, synchronousCommit, fsync, encoding string
	isSingleByte, isPooled                       bool
}

func (d *database) inspect(config *pgx.ConnConfig) (server postgresServer, err error) {
	ctx, cancel := d.context()
	defer cancel()
	connection, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return server, err
	}
	defer connection.Close(ctx)
	if _, err := connection.Exec(ctx, d.openingScript()); err != nil {
		return server, err
	}
	var backend uint32
	err = connection.QueryRow(ctx, `SELECT concat_ws(' ', current_database(), current_schema(), extract(epoch FROM pg_postmaster_start_time())),
		current_setting('synchronous_commit'), current_setting('fsync'), current_setting('server_encoding'),
		pg_encoding_max_length(pg_char_to_encoding(current_setting('server_encoding'))) = 1, pg_backend_pid()`, pgx.QueryExecModeExec).
		Scan(&server.identity, &server.synchronousCommit, &server.fsync, &server.encoding, &server.isSingleByte, &backend)
	if err != nil {
		return server, err
	}
	// A pooler greets a client with a process id of its own making.
	server.isPooled = backend != connection.PgConn().PID()
	_, err = connection.Exec(ctx, "ROLLBACK")
	return server, err
}

// check lets a command that only tends a database open one that a gate could not write.
func (s postgresServer) check(isGate bool) error {
	if s.synchronousCommit == "off" {
		return errors.New("with synchronous_commit off, a call could be forwarded before its entry is durable")
	}
	if isGate && s.encoding != "UTF8" && !s.isSingleByte {
		return fmt.Errorf("its encoding, %s, cannot hold every character of a ledger entry; create the database with ENCODING 'UTF8'", s.encoding)
	}
	return nil
}

// adapt fits the config of later connections to the server.
func (s postgresServer) adapt(config *pgx.ConnConfig, settings map[string]string) {
	// Unconverted, a single-byte encoding holds any UTF-8, and gives back the very bytes that were signed.
	if s.encoding != "UTF8" {
		config.RuntimeParams["client_encoding"] = s.encoding
	}
	if s.isPooled {
		// A named statement stays behind on the server's connection when the pooler gives us another.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	} else {
		// Some settings, such as default_transaction_read_only, act before a transaction begins.
		maps.Copy(config.RuntimeParams, settings)
	}
}
