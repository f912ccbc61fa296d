package transport

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics are those of HTTP, and the page that shows them with all others.
type Metrics struct {
	handler            http.Handler
	rejected           *prometheus.CounterVec
	sessions, inFlight prometheus.Gauge
}

// NewMetrics may be called once for a registry.
func NewMetrics(registry *prometheus.Registry) *Metrics {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	m := &Metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}),
		rejected: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "cloakpipe_http_rejected_total", Help: "Requests that were turned away before any decision, by HTTP status.",
		}, []string{"status"}),
		sessions: factory.NewGauge(prometheus.GaugeOpts{Name: "cloakpipe_sessions", Help: "Open sessions."}),
		inFlight: factory.NewGauge(prometheus.GaugeOpts{Name: "cloakpipe_requests_in_flight", Help: "Open requests and streams."}),
	}
	// Prometheus sees a rise only in a series that it has seen before.
	for _, status := range []int{400, 401, 403, 404, 405, 408, 413, 415, 502, 503} {
		m.rejected.WithLabelValues(strconv.Itoa(status))
	}
	return m
}

func (m *Metrics) countRejection(status int) { m.rejected.WithLabelValues(strconv.Itoa(status)).Inc() }
