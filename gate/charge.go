package gate

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// charge is what an admitted call has used up.
type charge struct {
	// counter is "" if the call was not counted.
	counter string
	second  int64
	// grant is nil unless it was spent.
	mode  string
	grant *approval.Grant
}

// refund is for a call that cannot have reached the server, so that retries through an outage use up no budget and no receipt.
// It comes before the agent's next call in the store's order. If it fails, the charge stays.
func (g *Gate) refund(c charge) {
	if c.counter != "" {
		g.store.Submit(store.Counters, store.Patience, func(tx *store.Tx) { tx.Decrement(c.counter, c.second) })
	}
	if c.grant != nil {
		g.store.Submit(store.Operations, store.Patience, func(tx *store.Tx) { tx.Unspend(c.mode, c.grant) })
	}
}
