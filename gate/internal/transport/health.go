package transport

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
)

const (
	// Anyone may ask for /health, so the store is probed only now and then.
	healthMaxAge  = 200 * time.Millisecond
	healthTimeout = 2 * time.Second
)

// health is the latest look at the store.
type health struct {
	mu       sync.Mutex
	probedAt time.Time
	// probe is nil unless one is under way.
	probe *admit.Probe
	isUp  bool
}

func (h *health) check(admitter *admit.Admitter) (isUp bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.probedAt) <= healthMaxAge {
		return h.isUp
	}
	if h.probe == nil {
		h.probe = admitter.Probe(healthTimeout)
	}
	select {
	case <-h.probe.Done():
		h.isUp, h.probe = h.probe.IsHealthy(), nil
	case <-time.After(healthTimeout):
		h.isUp = false
	}
	h.probedAt = time.Now()
	return h.isUp
}

func (s *service) serveHealth(w http.ResponseWriter) {
	isUp := s.health.check(s.proxy.Admitter)
	switch {
	case s.draining.Err() != nil:
		http.Error(w, notServing.why, notServing.status)
	case !isUp:
		http.Error(w, "the store does not work", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}
