package store

import "github.com/cloakpipe-tools/cloakpipe/internal/host/approval"

// IsSpent reports whether a grant has been used up. A shadow run uses up only its own.
func (tx *Tx) IsSpent(mode string, grant *approval.Grant) bool {
	return tx.ids(`SELECT id FROM spent_grants WHERE id = $1`, mode+" "+grant.ID) != nil
}

// Spend uses a grant up.
func (tx *Tx) Spend(mode string, grant *approval.Grant) {
	tx.exec(Operations, `INSERT INTO spent_grants VALUES ($1, $2)`, mode+" "+grant.ID, micros(grant.NotAfter.Add(WaitingTime)))
	tx.onUndo(Operations, func(tx *Tx) { tx.Unspend(mode, grant) })
}

// Unspend gives a grant back.
func (tx *Tx) Unspend(mode string, grant *approval.Grant) {
	tx.exec(Operations, `DELETE FROM spent_grants WHERE id = $1`, mode+" "+grant.ID)
}

// DenyReceipt notes for good that a receipt existed when its call was denied.
func (tx *Tx) DenyReceipt(id string) {
	tx.exec(Operations, `INSERT INTO denied_receipts VALUES ($1) ON CONFLICT DO NOTHING`, id)
}

// IsDeniedReceipt reports whether DenyReceipt has noted it.
func (tx *Tx) IsDeniedReceipt(id string) bool {
	return tx.ids(`SELECT id FROM denied_receipts WHERE id = $1`, id) != nil
}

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
