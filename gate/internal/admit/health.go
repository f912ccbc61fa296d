package admit

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// Probe is a test of the store that is under way.
type Probe struct {
	*store.Work
	upkeep *upkeep
}

// Probe starts an empty transaction on every database.
func (a *Admitter) Probe(timeout time.Duration) *Probe {
	return &Probe{Work: a.store.Submit(store.Operations|store.Counters|store.Ledger, timeout, func(*store.Tx) {}), upkeep: a.upkeep}
}

// IsHealthy waits for the probe, and reports whether the store works and holds all that an earlier failure left unwritten.
func (p *Probe) IsHealthy() bool { return p.Wait() == nil && p.upkeep.writeBacklog(0) }
