package store

import "github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"

// handover is what a committed transaction leaves to the next, so that a gate with a SQLite file to itself does not read back what it has just written.
type handover struct {
	dataVersion int64
	head        *ledger.Head
	// counters hold only within their second, since their windows move on.
	second   int64
	counters copies[string, counter]
}

// takeOver starts from what the last transaction knew, if no other connection has committed since.
func (tx *Tx) takeOver() {
	if len(tx.store.databases) != 1 || len(tx.open) != 1 || tx.open[0].dataVersion == "" {
		return
	}
	d := tx.open[0]
	last := d.handedOver
	d.handedOver = nil
	tx.query(d.parts, into(&tx.dataVersion), d.dataVersion)
	if last == nil || !tx.dataVersion.Valid || last.dataVersion != tx.dataVersion.Int64 {
		return
	}
	tx.head = last.head
	if last.second == tx.Now.Unix() {
		tx.counters = last.counters
	}
}

func (tx *Tx) handOver() {
	if !tx.dataVersion.Valid {
		return
	}
	for _, c := range tx.counters {
		c.calls, c.added = c.calls+c.added, 0
	}
	tx.store.databases[0].handedOver = &handover{dataVersion: tx.dataVersion.Int64, head: tx.head, second: tx.Now.Unix(), counters: tx.counters}
}
