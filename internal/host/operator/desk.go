package operator

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// Desk is all that a front end for people needs of a gate's database. It is safe for concurrent use.
// An error of the type Refusal is a sentence for the person; any other is a failure.
type Desk struct {
	// Store must have the operations, and the ledger for the methods that read entries. Call SignWith on it, so that decisions are recorded.
	Store *store.Store
	// Key is the person's. Without one the desk only shows, and shows no encrypted argument.
	Key *keys.Private
}

const errOnlyShows = Refusal("deciding needs an approver's key")

// SignWith has decisions recorded in the store's ledger if the key at path is that ledger's. Otherwise it says why they will not be,
// unless no gate keeps a ledger there.
func SignWith(s *store.Store, path string) (whyNot error) {
	signers, err := s.Signers()
	if err != nil || signers.Keys == nil {
		return err
	}
	key, err := keys.ReadPrivate(path)
	if err != nil {
		return err
	}
	return s.ClaimLedger(key, false)
}

// Stamp is cheap enough to ask for several times a second. While it stays equal, nothing that the desk shows has changed.
func (d Desk) Stamp() (store.Stamp, error) { return d.Store.Stamp() }

// Unknown lists the operations whose outcome a person must find out, the oldest first.
func (d Desk) Unknown() ([]store.ListedOperation, error) { return d.Store.UnknownOperations() }

// Reconcile says whether an unknown operation took effect. Of two people who do so at once, the second gets a Refusal.
func (d Desk) Reconcile(operationID string, tookEffect bool) error {
	if d.Key == nil {
		return errOnlyShows
	}
	state := store.NotApplied
	if tookEffect {
		state = store.Done
	}
	err := reconcile(d.Store, operationID, state, false, d.Key.ID)
	if errors.As(err, new(Refusal)) {
		return Refusal("that operation has been settled already")
	}
	return err
}

// manyBlocks of the index are missing only just after an upgrade.
const manyBlocks = 3

// CatchUp indexes the entries that no gate has indexed yet, until ctx ends, and calls isLong once if they are many. The desk can be used meanwhile.
func (d Desk) CatchUp(ctx context.Context, isLong func()) error {
	for blocks := 1; ctx.Err() == nil; blocks++ {
		if hasAdded, err := d.Store.ExtendIndex(); !hasAdded {
			return err
		}
		if blocks == manyBlocks {
			isLong()
		}
	}
	return nil
}

// Page is some entries, the newest first.
type Page struct {
	Entries []ledger.Entry
	// Older gives the next page when it is passed as before. It is 0 on the last page.
	Older int64
}

// Entries gives at most limit entries that pass a filter and come before a seq. With a before of 0 it starts at the newest.
func (d Desk) Entries(filter ledger.Filter, before int64, limit int) (Page, error) {
	limit = max(limit, 1)
	entries, err := d.Store.Latest(filter, cmp.Or(before, math.MaxInt64), limit+1)
	if err != nil || len(entries) <= limit {
		return Page{Entries: entries}, err
	}
	return Page{Entries: entries[:limit], Older: entries[limit-1].Seq}, nil
}

// TaskEntries gives a task's last entries, at most limit, in the order in which they happened. Entry.IsCall tells the calls among them.
func (d Desk) TaskEntries(taskID string, limit int) ([]ledger.Entry, error) {
	if taskID == "" {
		return nil, nil
	}
	page, err := d.Entries(ledger.Filter{Task: taskID}, 0, limit)
	slices.Reverse(page.Entries)
	return page.Entries, err
}

// Counts gives the number of calls that pass a filter, by outcome, in periods of one length from a time to the filter's Until.
func (d Desk) Counts(filter ledger.Filter, from time.Time, length time.Duration) ([]store.Period, error) {
	return d.Store.CountCalls(filter, from, length)
}
