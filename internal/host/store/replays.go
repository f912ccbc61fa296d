package store

import "time"

// replayWindows are what a transaction knows of one task's.
type replayWindows struct {
	// endsAt is by operation, and is 0 for one without a window.
	endsAt copies[string, int64]
	// If areClosed, only the operation that is spared can still have one.
	areClosed bool
	spared    string
}

func (tx *Tx) replayWindowsOf(task []byte) *replayWindows {
	return tx.replayWindows.want(string(task), func(*replayWindows) {})
}

func (tx *Tx) wantReplayWindow(task []byte, operationID string) *int64 {
	return tx.replayWindowsOf(task).endsAt.want(operationID, func(endsAt *int64) {
		tx.ask(Operations, into(endsAt), `SELECT ends_at FROM replay_windows WHERE task = $1 AND operation = $2`, task, operationID)
	})
}

// OpenReplayWindow lets an operation that has just finished be replayed for a while.
func (tx *Tx) OpenReplayWindow(task []byte, operationID string, lasts time.Duration) {
	windows, endsAt := tx.replayWindowsOf(task), micros(tx.Now.Add(lasts))
	windows.endsAt.set(operationID, new(endsAt))
	windows.areClosed = false
	tx.exec(Operations, `INSERT INTO replay_windows VALUES ($1, $2, $3) ON CONFLICT (task, operation) DO UPDATE SET ends_at = $3`, task, operationID, endsAt)
}

// CloseReplayWindows ends those of a task's other operations, since the one that is forwarded may undo them.
func (tx *Tx) CloseReplayWindows(task []byte, forwardedID string) {
	windows := tx.replayWindowsOf(task)
	if windows.areClosed && (windows.spared == "" || windows.spared == forwardedID) {
		return
	}
	for id, endsAt := range windows.endsAt {
		if id != forwardedID {
			*endsAt = 0
		}
	}
	if windows.areClosed {
		windows.spared = ""
	} else {
		windows.areClosed, windows.spared = true, forwardedID
	}
	tx.exec(Operations, `DELETE FROM replay_windows WHERE task = $1 AND operation <> $2`, task, forwardedID)
}

// IsInReplayWindow reports whether an operation's window has neither ended nor been closed.
func (tx *Tx) IsInReplayWindow(task []byte, operationID string) bool {
	return *awaited(tx, tx.wantReplayWindow(task, operationID)) > micros(tx.Now)
}

// ForgetEndedReplayWindows frees their room.
func (tx *Tx) ForgetEndedReplayWindows() {
	tx.exec(Operations, `DELETE FROM replay_windows WHERE ends_at < $1`, micros(tx.Now))
}
