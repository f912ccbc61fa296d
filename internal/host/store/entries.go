package store

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// Append adds an entry to the chain, to be signed and written with the commit. One without a time gets the transaction's.
func (tx *Tx) Append(entry ledger.Entry) {
	if entry.Time == "" {
		entry.Time = ledger.Timestamp(tx.Now)
	}
	d := tx.on(Ledger)
	if d == nil {
		tx.noteAppended(entry, "")
		return
	}
	seq, _ := tx.NextSeq()
	if seq >= blockSize && (seq%blockSize == 0 || !tx.store.hasAppended) {
		tx.store.indexIsDue.Store(true)
	}
	tx.store.hasAppended = true
	linked, err := tx.head.Link(entry, tx.store.key.Public)
	tx.note(d, err)
	tx.unsigned = append(tx.unsigned, unsignedEntry{linked, seq, tx.store.key})
	entry.Seq = seq
	tx.indexRows.add(&entry)
	tx.noteAppended(entry, tx.head.Hash)
}

// unsignedEntry keeps its own key, since a later job of the same batch may rotate the store's.
type unsignedEntry struct {
	ledger.Unsigned
	seq int64
	key *keys.Private
}

// writeEntries signs a batch's entries on all processors.
func (tx *Tx) writeEntries() {
	if tx.failure != nil {
		return
	}
	for i, packed := range parallel.Map(tx.unsigned, func(e unsignedEntry) []byte { return pack(e.Sign(e.key)) }) {
		tx.insert(Ledger, insertLine, tx.unsigned[i].seq, packed)
	}
}

var insertLine = &insertion{
	table: "ledger",
	one:   `INSERT INTO ledger VALUES ($1, '', '', $2)`,
	many:  `INSERT INTO ledger SELECT seq, '', '', packed FROM unnest($1::bigint[], $2::bytea[]) AS given (seq, packed)`,
}

// selectEntries starts a query for a seq and the two columns of a storedJSON.
func (d *database) selectEntries() string {
	if d.isOutdated {
		return `SELECT seq, entry, NULL FROM ledger `
	}
	return `SELECT seq, entry, packed FROM ledger `
}

type numberedLine struct {
	seq  int64
	line string
}

// readLines takes the part of a query that follows its FROM.
func (s *Store) readLines(clauses string, args ...any) (lines []numberedLine, err error) {
	d := s.holder(Ledger)
	err = d.read(d.selectEntries()+clauses, args, func(scan scanner) error {
		var seq int64
		var line storedJSON
		err := scan(&seq, &line.plain, &line.packed)
		lines = append(lines, numberedLine{seq, line.String()})
		return err
	})
	return lines, err
}

// hashAt is "" if the ledger has no such entry.
func (tx *Tx) hashAt(seq int64) string {
	var line storedJSON
	tx.query(Ledger, into(&line.plain, &line.packed), `SELECT entry, packed FROM ledger WHERE seq = $1`, seq)
	return ledger.HashAfter(line.String())
}

// NextSeq is that of the entry which is appended next, if the store has a ledger.
func (tx *Tx) NextSeq() (seq int64, hasLedger bool) {
	tx.wantHead()
	tx.await()
	return tx.head.Count, tx.store.holder(Ledger) != nil
}

func (tx *Tx) wantHead() {
	if tx.head != nil {
		return
	}
	tx.head = new(ledger.Start)
	tx.ask(Ledger, func(scan scanner) error {
		var last storedJSON
		err := scan(&tx.head.Count, &last.plain, &last.packed)
		tx.head.Hash = ledger.HashAfter(last.String())
		return err
	}, `SELECT seq + 1, entry, packed FROM ledger ORDER BY seq DESC LIMIT 1`)
}

// SigningKey is nil unless the ledger has been claimed, which Append needs.
func (tx *Tx) SigningKey() *keys.Private { return tx.store.key }

// EachEntry visits the ledger's entries in order, as JSON, after the checkpoint if there is one. It reads page by page, so that a slow reader holds up no gate.
func (s *Store) EachEntry(visit func(line string) error) error {
	after := int64(-1)
	for {
		page, err := s.readLines(`WHERE seq > $1 ORDER BY seq LIMIT 2000`, after)
		if err != nil || page == nil {
			return err
		}
		if after >= 0 && ledger.IsCheckpoint(page[0].line) {
			if first, err := s.FirstSeq(); err != nil || first > after+1 {
				return cmp.Or(err, ErrArchivedMeanwhile)
			}
		}
		for _, each := range page {
			if err := visit(each.line); err != nil {
				return err
			}
			after = each.seq
		}
	}
}

// ErrOtherSigner says that a ledger is signed with another key.
var ErrOtherSigner = errors.New("the ledger is signed with another key")

// endorsed is what a new key signs to vouch for those before it.
func endorsed(earlier []keys.Public) []byte {
	text := []byte("cloakpipe.earlier-signers.v1")
	for _, key := range earlier {
		text = append(append(text, '\n'), key.Hex...)
	}
	return text
}

// Signers are a ledger's keys, from the first to the current one.
type Signers struct {
	Keys         []keys.Public
	endorsements [][]byte
}

const selectSigners = `SELECT public_key, endorsement FROM signers ORDER BY turn`

func (s *Signers) scan(scan scanner) error {
	var digits string
	var endorsement []byte
	if err := scan(&digits, &endorsement); err != nil {
		return err
	}
	key, isKey := keys.ParsePublic(digits)
	if !isKey {
		return errors.New("its list of signing keys is damaged")
	}
	s.Keys, s.endorsements = append(s.Keys, key), append(s.endorsements, endorsement)
	return nil
}

// VouchedBy is key, and the keys that it endorsed when it took over. Whoever can only write to the database cannot add to them.
func (s Signers) VouchedBy(key keys.Public) []keys.Public {
	for turn := len(s.Keys) - 1; turn >= 0; turn-- {
		if s.Keys[turn].Hex == key.Hex && key.Signed(endorsed(s.Keys[:turn]), s.endorsements[turn]) {
			return s.Keys[:turn+1]
		}
	}
	return []keys.Public{key}
}

// Signers reads the ledger's keys.
func (s *Store) Signers() (signers Signers, err error) {
	err = s.holder(Ledger).read(selectSigners, nil, signers.scan)
	return signers, err
}

// ClaimLedger makes key the one that signs this store's entries, and must come before the first.
// It is refused if the ledger has another key, unless rotate says that this one takes over.
func (s *Store) ClaimLedger(key *keys.Private, rotate bool) error {
	var refused error
	err := s.Do(Ledger, func(tx *Tx) {
		var signers Signers
		tx.query(Ledger, signers.scan, selectSigners)
		s.key, refused = key, nil
		turn := len(signers.Keys)
		switch {
		case turn > 0 && signers.Keys[turn-1].Hex == key.Hex:
		case turn > 0 && !rotate:
			s.key = nil
			refused = fmt.Errorf("%w: its key is %s, and this one is %s", ErrOtherSigner, signers.Keys[turn-1].ID, key.ID)
		default:
			tx.exec(Ledger, `INSERT INTO signers VALUES ($1, $2, $3)`, turn, key.Hex, key.Sign(endorsed(signers.Keys)))
		}
	})
	return errors.Join(err, refused)
}
