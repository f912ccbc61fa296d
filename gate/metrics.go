package gate

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics have no label that an agent can choose: a tool is a declared one or "", and the rest are the gate's own words.
type metrics struct {
	registry                  *prometheus.Registry
	calls, outcomes, rejected *prometheus.CounterVec
	admission                 prometheus.Histogram
	sessions, inFlight        prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: "cloakpipe", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Namespace: "cloakpipe", Name: name, Help: help})
	}
	return &metrics{
		registry: registry,
		calls:    counter("calls_total", "Tool calls, by declared tool and by the refusal's reason, ok or replayed.", "tool", "reason"),
		outcomes: counter("operation_outcomes_total", "Attempts at a side effect that have ended at this gate, by state.", "state"),
		rejected: counter("http_rejected_total", "Requests that were turned away before any decision, by HTTP status.", "status"),
		admission: factory.NewHistogram(prometheus.HistogramOpts{
			Namespace: "cloakpipe", Name: "admission_seconds", Help: "From a call's arrival until its entry is durable.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}),
		sessions: gauge("sessions", "Open sessions."), inFlight: gauge("requests_in_flight", "Open requests and streams."),
	}
}

func (m *metrics) count(a *admission) {
	tool, reason := "", cmp.Or(string(a.ruling.verdict.Reason), "ok")
	if a.tool != nil {
		tool = a.tool.Name
	}
	if a.ruling.replay != nil {
		reason = "replayed"
	}
	m.calls.WithLabelValues(tool, reason).Inc()
	m.admission.Observe(time.Since(a.arrived).Seconds())
}
