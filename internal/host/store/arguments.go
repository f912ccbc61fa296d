package store

import "github.com/cloakpipe-tools/cloakpipe/internal/host/approval"

// This file keeps the encrypted arguments of waiting calls, and leaves none of their bytes behind in a SQLite file.

// padding pushes the arguments out of their row's page, where SQLite leaves copies when rows move, into pages that it overwrites once they are free.
var padding = make([]byte, 4096)

func (tx *Tx) keepArguments(a Approval) {
	tx.exec(Operations, `INSERT INTO waiting_arguments VALUES ($1, $2, $3, $4) ON CONFLICT (fingerprint, task) DO UPDATE SET encrypted = $4`,
		a.Fingerprint, indexKey(a.TaskID), padding, a.Encrypted)
}

func (tx *Tx) dropArguments(condition string, args ...any) {
	tx.enqueue(Operations, queued{`DELETE FROM waiting_arguments WHERE ` + condition + ` RETURNING fingerprint`, args, func(scanner) error {
		tx.store.logHasDropped.Store(true)
		return nil
	}})
}

// ClearLog removes dropped arguments from SQLite's write-ahead log. If the database is too busy for that, a later call tries again.
func (s *Store) ClearLog() {
	if !s.logHasDropped.Swap(false) {
		return
	}
	d := s.holder(Operations)
	for tries := 0; d.emptyLog != nil && d.emptyLog(d.pool) != nil; tries++ {
		if tries == 20 {
			s.logHasDropped.Store(true)
			return
		}
		pause()
	}
}

func (tx *Tx) encryptedArguments(call approval.Call) (encrypted []byte) {
	tx.query(Operations, into(&encrypted), `SELECT encrypted FROM waiting_arguments WHERE fingerprint = $1 AND task = $2`, call.Fingerprint, indexKey(call.TaskID))
	return encrypted
}

// WithArguments gives waiting calls their encrypted arguments, and leaves out those that have been decided meanwhile.
func (s *Store) WithArguments(calls []Approval) (waiting []Approval, err error) {
	for _, a := range calls {
		err := s.lookUp(`SELECT encrypted FROM approvals LEFT JOIN waiting_arguments USING (fingerprint, task) WHERE fingerprint = $1 AND task = $2 AND waits = 1`,
			[]any{a.Fingerprint, indexKey(a.TaskID)}, func(scan scanner) error {
				err := scan(&a.Encrypted)
				waiting = append(waiting, a)
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}
