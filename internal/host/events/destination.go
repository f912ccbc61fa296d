package events

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

const queueSize = 1024

// destination is the log or a webhook, with a queue of its own so that it holds up no other.
type destination struct {
	send  func(context.Context, *Event) error
	queue chan *Event
	log   *slog.Logger

	delivered, failed, dropped prometheus.Counter
	// unsettled counts the queued events that are neither delivered nor given up, and lost those that have failed or were dropped.
	unsettled, lost        atomic.Int64
	isFailing, hasOverflow atomic.Bool
}

func newDestination(name string, send func(context.Context, *Event) error, log *slog.Logger, counts *prometheus.CounterVec) *destination {
	return &destination{
		send: send, queue: make(chan *Event, queueSize), log: log.With("destination", name),
		delivered: counts.WithLabelValues(name, "delivered"), failed: counts.WithLabelValues(name, "failed"), dropped: counts.WithLabelValues(name, "dropped"),
	}
}

// offer never waits, not even for the gate's own log.
func (d *destination) offer(e *Event) {
	d.unsettled.Add(1)
	select {
	case d.queue <- e:
	default:
		d.unsettled.Add(-1)
		d.lost.Add(1)
		d.dropped.Inc()
		d.hasOverflow.Store(true)
	}
}

// serve returns once closing is closed and the queue is empty, or ctx has ended.
func (d *destination) serve(ctx context.Context, closing <-chan struct{}) {
	for ctx.Err() == nil {
		select {
		case e := <-d.queue:
			d.deliver(ctx, e)
		case <-closing:
			if len(d.queue) == 0 {
				return
			}
		}
	}
}

func (d *destination) deliver(ctx context.Context, e *Event) {
	err := d.send(ctx, e)
	if err != nil {
		d.lost.Add(1)
	}
	d.unsettled.Add(-1)
	d.count(err)
	if len(d.queue) == 0 && d.hasOverflow.Swap(false) {
		d.log.Warn("events came faster than they could be delivered, and some were dropped", "lost", d.lost.Load())
	}
}

// count logs only the start and the end of an outage.
func (d *destination) count(err error) {
	wasFailing := d.isFailing.Swap(err != nil)
	if err == nil {
		d.delivered.Inc()
	} else {
		d.failed.Inc()
	}
	switch {
	case err != nil && !wasFailing:
		d.log.Warn("an event was not delivered", "why", err)
	case err == nil && wasFailing:
		d.log.Info("events are delivered again")
	}
}

func (d *destination) logLosses() {
	if lost := d.lost.Load() + d.unsettled.Load(); lost > 0 {
		d.log.Warn("some events were never delivered", "lost", lost)
	}
}
