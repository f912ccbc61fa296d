package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// The ledger's index is made of blocks, each a short digest of blockSize entries in a row. It is built in the background,
// so it slows no call, and all of it can be read in a moment, so it serves any filter. It can always be built again from the entries.
const blockSize = 1024

// block has a row for each seq from first on.
type block struct {
	first int64
	rows  []byte
}

// row holds an entry's time, the checksums of its release, task, tool and reason, and its verdict.
type row []byte

const rowBytes = 8 + 4*4 + 1

// The verdicts. A row whose entry is missing has none.
const (
	noEntry byte = iota
	noCall
	allowed
	refused
	askedApproval
)

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func checksums(release, task, tool, reason string) [4]uint32 {
	return [4]uint32{checksum(release), checksum(task), checksum(tool), checksum(reason)}
}

func (r row) set(e *ledger.Entry) {
	binary.LittleEndian.PutUint64(r, uint64(micros(e.At())))
	for i, sum := range checksums(e.Agent(), string(e.TaskID), string(e.Tool), e.Reason) {
		binary.LittleEndian.PutUint32(r[8+4*i:], sum)
	}
	switch {
	case !e.IsCall():
		r[rowBytes-1] = noCall
	case e.Decision == string(decision.Allow):
		r[rowBytes-1] = allowed
	case e.Decision == string(decision.RequireApproval):
		r[rowBytes-1] = askedApproval
	default:
		r[rowBytes-1] = refused
	}
}

func (r row) at() int64     { return int64(binary.LittleEndian.Uint64(r)) }
func (r row) task() uint32  { return binary.LittleEndian.Uint32(r[8+4:]) }
func (r row) verdict() byte { return r[rowBytes-1] }

// matches visits the rows that pass a filter, the newest first. Two texts may share a checksum, so very rarely one passes wrongly.
func (b block) matches(f ledger.Filter, visit func(seq int64, r row)) {
	sums, isSet := checksums(f.Release, f.Task, f.Tool, f.Reason), [4]bool{f.Release != "", f.Task != "", f.Tool != "", f.Reason != ""}
	since, until := bounds(f)
	for n := len(b.rows)/rowBytes - 1; n >= 0; n-- {
		r := row(b.rows[n*rowBytes:][:rowBytes])
		passes := r.verdict() != noEntry && r.at() >= since && r.at() < until
		for i := 0; passes && i < len(sums); i++ {
			passes = !isSet[i] || sums[i] == binary.LittleEndian.Uint32(r[8+4*i:])
		}
		if passes {
			visit(b.first+int64(n), r)
		}
	}
}

func bounds(f ledger.Filter) (since, until int64) {
	if f.Until.IsZero() {
		return micros(f.Since), math.MaxInt64
	}
	return micros(f.Since), micros(f.Until)
}

// extent gives the first seq that the index lacks, the first that the ledger lacks, and the first that it has.
func (s *Store) extent() (indexed, count, oldest int64, err error) {
	err = s.lookUpInLedger(`SELECT COALESCE((SELECT MAX(first_seq) FROM ledger_index) + $1, 0),
		COALESCE((SELECT MIN(seq) FROM ledger), 0), COALESCE((SELECT MAX(seq) FROM ledger), -1) + 1`, []any{blockSize}, into(&indexed, &oldest, &count))
	return max(indexed, oldest/blockSize*blockSize), count, oldest, err
}

// digestBlock reads the entries themselves.
func (s *Store) digestBlock(first int64) (block, error) {
	b := block{first: first, rows: make([]byte, blockSize*rowBytes)}
	lines, err := s.readLines(`WHERE seq >= $1 AND seq < $2`, first, first+blockSize)
	for _, each := range lines {
		if !ledger.IsCheckpoint(each.line) {
			entry, _ := ledger.Parse(each.line) // a damaged entry is for verifying to find, and must not stop the index
			row(b.rows[(each.seq-first)*rowBytes:]).set(&entry)
		}
	}
	return b, err
}

// ownRows are those of the latest entries in a row that this store has committed. They spare a gate with a ledger to itself from reading those back.
type ownRows struct {
	mu sync.Mutex
	block
}

const maxOwnRows = 32 * blockSize

func (b block) end() int64 { return b.first + int64(len(b.rows)/rowBytes) }

func (b *block) add(e *ledger.Entry) {
	if b.rows == nil {
		b.first = e.Seq
	}
	b.rows = append(b.rows, make([]byte, rowBytes)...)
	row(b.rows[len(b.rows)-rowBytes:]).set(e)
}

func (o *ownRows) extend(committed block) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case committed.rows == nil:
	case committed.first == o.end() && o.end()-o.first < maxOwnRows:
		o.rows = append(o.rows, committed.rows...)
	default:
		o.block = committed
	}
}

// take gives a block if all of its rows are there, and forgets them and the earlier ones.
func (o *ownRows) take(first int64) (b block, isWhole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if first < o.first || first+blockSize > o.end() {
		return block{}, false
	}
	rows := o.rows[(first-o.first)*rowBytes:]
	o.block = block{first: first + blockSize, rows: rows[blockSize*rowBytes:]}
	return block{first: first, rows: rows[:blockSize*rowBytes]}, true
}

// unindexThrough takes the entries up to a seq out of the index.
func (tx *Tx) unindexThrough(last int64) {
	first := last / blockSize * blockSize
	tx.exec(Ledger, `DELETE FROM ledger_index WHERE first_seq < $1`, first)
	var rows []byte
	tx.query(Ledger, into(&rows), `SELECT digest FROM ledger_index WHERE first_seq = $1`, first)
	if len(rows) == blockSize*rowBytes {
		clear(rows[:(last+1-first)*rowBytes])
		tx.exec(Ledger, `UPDATE ledger_index SET digest = $2 WHERE first_seq = $1`, first, rows)
	}
}

// IndexIsDue reports, once, that this store has seen entries which may be missing from the index.
func (s *Store) IndexIsDue() bool { return s.indexIsDue.Swap(false) }

// ExtendIndex adds the next block to the index, and reports whether there was one to add. It reads without the lock.
func (s *Store) ExtendIndex() (hasAdded bool, err error) {
	first, count, oldest, err := s.extent()
	if err != nil || count < first+blockSize {
		return false, err
	}
	b, isOwn := s.ownRows.take(first)
	if !isOwn || oldest >= first { // some of its entries may have been archived
		b, err = s.digestBlock(first)
	}
	if err != nil {
		return false, err
	}
	times := make([]int64, 0, blockSize)
	for r := range slices.Chunk(b.rows, rowBytes) {
		times = append(times, row(r).at())
	}
	err = s.Do(Ledger, func(tx *Tx) {
		tx.exec(Ledger, `INSERT INTO ledger_index VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, first, slices.Min(times), slices.Max(times), b.rows)
	})
	return err == nil, err
}

// eachBlock visits the blocks that may have a match before a seq, the newest first, until visit has had enough.
func (s *Store) eachBlock(f ledger.Filter, before int64, visit func(block) (wantsMore bool, err error)) error {
	indexed, count, _, err := s.extent()
	if err != nil {
		return err
	}
	for first := (min(count, before) - 1) / blockSize * blockSize; first >= indexed; first -= blockSize {
		b, err := s.digestBlock(first)
		if err != nil {
			return err
		}
		if wantsMore, err := visit(b); !wantsMore || err != nil {
			return err
		}
	}
	since, until := bounds(f)
	before = min(before, indexed)
	for limit := 8; before > 0; limit = 256 {
		var page []block
		err := s.holder(Ledger).read(`SELECT first_seq, digest FROM ledger_index WHERE first_seq < $1 AND latest >= $2 AND earliest < $3 ORDER BY first_seq DESC LIMIT $4`,
			[]any{before, since, until, limit}, func(scan scanner) error {
				page = append(page, block{})
				return scan(&page[len(page)-1].first, &page[len(page)-1].rows)
			})
		if err != nil || page == nil {
			return err
		}
		for _, b := range page {
			if wantsMore, err := visit(b); !wantsMore || err != nil {
				return err
			}
			before = b.first
		}
	}
	return nil
}
