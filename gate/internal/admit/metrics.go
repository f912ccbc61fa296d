package admit

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// metrics have no label that an agent can choose: a tool is a declared one or "", and the rest are the gate's own words.
type metrics struct {
	calls, outcomes *prometheus.CounterVec
	admission       prometheus.Histogram
	held            prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	m := &metrics{
		calls: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "cloakpipe_calls_total", Help: "Recorded requests, by declared tool and by the refusal's reason, ok or replayed.",
		}, []string{"tool", "reason"}),
		outcomes: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "cloakpipe_operation_outcomes_total", Help: "Attempts at a side effect that have ended at this gate, by state.",
		}, []string{"state"}),
		held: factory.NewGauge(prometheus.GaugeOpts{Name: "cloakpipe_held_calls", Help: "Calls that are held until a person decides."}),
		admission: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "cloakpipe_admission_seconds", Help: "From a call's arrival until its entry is durable.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}),
	}
	// Prometheus sees a rise only in a series that it has seen before.
	for _, state := range []store.State{store.Done, store.Failed, store.AwaitingInput, store.Unknown} {
		m.outcomes.WithLabelValues(string(state))
	}
	return m
}

func (m *metrics) countRequest(t *Ticket) {
	tool, reason := "", cmp.Or(string(t.plan.Reason), "ok")
	if t.tool != nil {
		tool = t.tool.Name
	}
	if t.plan.Replay != nil {
		reason = "replayed"
	}
	m.calls.WithLabelValues(tool, reason).Inc()
	m.admission.Observe(time.Since(t.arrived).Seconds())
}

func (m *metrics) countOutcome(state store.State) { m.outcomes.WithLabelValues(string(state)).Inc() }
