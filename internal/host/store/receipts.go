package store

import "github.com/cloakpipe-tools/cloakpipe/internal/host/approval"

func spentID(mode, grantID string) string { return mode + " " + grantID }

func (tx *Tx) wantSpent(mode, grantID string) *bool {
	id := spentID(mode, grantID)
	return tx.spentGrants.want(id, func(isSpent *bool) { tx.ask(Operations, into(isSpent), `SELECT 1 FROM spent_grants WHERE id = $1`, id) })
}

// IsSpent reports whether a grant has been used up. A shadow run uses up only its own.
func (tx *Tx) IsSpent(mode string, grant *approval.Grant) bool {
	return *awaited(tx, tx.wantSpent(mode, grant.ID))
}

// Spend uses a grant up.
func (tx *Tx) Spend(mode string, grant *approval.Grant) {
	tx.spentGrants.set(spentID(mode, grant.ID), new(true))
	tx.exec(Operations, `INSERT INTO spent_grants VALUES ($1, $2)`, spentID(mode, grant.ID), micros(grant.NotAfter.Add(WaitingTime)))
	tx.onUndo(Operations, func(tx *Tx) { tx.Unspend(mode, grant) })
}

// Unspend gives a grant back.
func (tx *Tx) Unspend(mode string, grant *approval.Grant) {
	tx.spentGrants.set(spentID(mode, grant.ID), new(false))
	tx.exec(Operations, `DELETE FROM spent_grants WHERE id = $1`, spentID(mode, grant.ID))
}

// DenyReceipt notes for good that a receipt existed when its call was denied.
func (tx *Tx) DenyReceipt(id string) {
	tx.deniedReceipts.set(id, new(true))
	tx.exec(Operations, `INSERT INTO denied_receipts VALUES ($1) ON CONFLICT DO NOTHING`, id)
}

func (tx *Tx) wantDenied(id string) *bool {
	return tx.deniedReceipts.want(id, func(isDenied *bool) {
		tx.ask(Operations, into(isDenied), `SELECT 1 FROM denied_receipts WHERE id = $1`, id)
	})
}

// IsDeniedReceipt reports whether DenyReceipt has noted it.
func (tx *Tx) IsDeniedReceipt(id string) bool { return *awaited(tx, tx.wantDenied(id)) }

// AddReceiptFolder notes a folder in which a gate looks for receipts, so that a denial can find those that lie there.
func (s *Store) AddReceiptFolder(path string) error {
	return s.Do(Operations, func(tx *Tx) {
		tx.exec(Operations, `INSERT INTO receipt_folders VALUES ($1, $2) ON CONFLICT DO NOTHING`, indexKey(path), blob(path))
	})
}

// ReceiptFolders lists them. Some may be on other machines.
func (s *Store) ReceiptFolders() (paths []string, err error) {
	err = s.holder(Operations).read(`SELECT path FROM receipt_folders`, nil, appendTo(&paths))
	return paths, err
}
