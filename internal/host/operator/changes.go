package operator

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// WaitingChanges say how the waiting calls differ from those that a person has in view.
type WaitingChanges struct {
	// Added are the oldest of those that are not in view, and Others is the number of the rest.
	Added  []WaitingCall
	Others int
	// Ended are those in view that no longer wait, by ID. One that ended without a decision has nil.
	Ended map[string]*approval.Decision
}

// WaitingBeyond adds calls to those with some IDs until limit of them wait. It decrypts only what it adds.
func (d Desk) WaitingBeyond(inView []string, limit int) (WaitingChanges, error) {
	changes := WaitingChanges{Ended: map[string]*approval.Decision{}}
	for _, id := range inView {
		changes.Ended[id] = nil
	}
	all, err := d.Store.Waiting()
	if err != nil {
		return changes, err
	}
	unseen := slices.DeleteFunc(all, func(known store.Approval) bool {
		id := idOf(known)
		_, isInView := changes.Ended[id]
		delete(changes.Ended, id)
		return isInView
	})
	for id := range changes.Ended {
		changes.Ended[id], err = d.decisionOn(id)
		if err != nil {
			return changes, err
		}
	}
	room := max(0, limit-len(inView)+len(changes.Ended))
	added := unseen[:min(room, len(unseen))]
	changes.Others = len(unseen) - len(added)
	if d.Key != nil {
		added, err = d.Store.WithArguments(added)
	}
	for _, known := range added {
		changes.Added = append(changes.Added, open(known, d.Key))
	}
	return changes, err
}

// decisionOn gives the decision that has been made since a call had an ID, or nil.
func (d Desk) decisionOn(id string) (*approval.Decision, error) {
	digits, _, _ := strings.Cut(id, "-")
	if len(digits) != fingerprintDigits || strings.Trim(digits, "0123456789abcdef") != "" || digits == id {
		return nil, nil
	}
	all, err := d.Store.ApprovalsStartingWith("sha256:" + digits)
	for _, known := range all {
		if now := idOf(known); now != id && strings.HasPrefix(now, id[:strings.LastIndex(id, "-")+1]) {
			return known.Decision, err
		}
	}
	return nil, err
}
