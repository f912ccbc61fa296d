package gate

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// health is the latest look at the store. Anyone may ask, so that is taken only now and then.
type health struct {
	mu sync.Mutex
	at time.Time
	// probe is nil unless one is under way.
	probe *store.Work
	isUp  bool
}

const healthLife, healthPatience = 200 * time.Millisecond, 2 * time.Second

func (s *service) serveHealth(w http.ResponseWriter) {
	h := &s.health
	h.mu.Lock()
	if time.Since(h.at) > healthLife {
		if h.probe == nil {
			h.probe = s.gate.store.Submit(store.Operations|store.Counters|store.Ledger, healthPatience, func(*store.Tx) {})
		}
		select {
		case <-h.probe.Done():
			h.isUp, h.probe = h.probe.Wait() == nil && s.gate.upkeep.hasCaughtUp(), nil
		case <-time.After(healthPatience):
			h.isUp = false
		}
		h.at = time.Now()
	}
	isUp := h.isUp
	h.mu.Unlock()
	switch {
	case s.draining.Err() != nil:
		http.Error(w, notServing.why, notServing.status)
	case !isUp:
		http.Error(w, "the store does not work", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}
