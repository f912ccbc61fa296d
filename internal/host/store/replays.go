package store

import "time"

// OpenReplayWindow lets an operation that has just finished be replayed for a while.
func (tx *Tx) OpenReplayWindow(task []byte, operationID string, lasts time.Duration) {
	tx.exec(Operations, `INSERT INTO replay_windows VALUES ($1, $2, $3) ON CONFLICT (task, operation) DO UPDATE SET ends_at = $3`,
		task, operationID, micros(tx.Now.Add(lasts)))
}

// CloseReplayWindows ends those of a task's other operations, since the one that is forwarded may undo them.
func (tx *Tx) CloseReplayWindows(task []byte, forwardedID string) {
	tx.exec(Operations, `DELETE FROM replay_windows WHERE task = $1 AND operation <> $2`, task, forwardedID)
}

// IsInReplayWindow reports whether an operation's window has neither ended nor been closed.
func (tx *Tx) IsInReplayWindow(task []byte, operationID string) bool {
	return tx.ids(`SELECT operation FROM replay_windows WHERE task = $1 AND operation = $2 AND ends_at > $3`, task, operationID, micros(tx.Now)) != nil
}

// ForgetEndedReplayWindows frees their room.
func (tx *Tx) ForgetEndedReplayWindows() {
	tx.exec(Operations, `DELETE FROM replay_windows WHERE ends_at < $1`, micros(tx.Now))
}
