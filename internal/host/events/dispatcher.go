package events

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// flushTimeout is short, since a host soon kills a gate whose input it has closed.
	flushTimeout = 1500 * time.Millisecond
	// releaseTimeout lets a sender that was cut off give up its claim.
	releaseTimeout = 250 * time.Millisecond
)

// Dispatcher hands events to their destinations. It is safe for concurrent use.
type Dispatcher struct {
	// file and toFile are nil without a log.
	file    *logFile
	toFile  *destination
	senders []*outboxSender

	ctx     context.Context
	cancel  context.CancelFunc
	closing chan struct{}
	running sync.WaitGroup
}

// NewDispatcher checks the configuration, and makes the log if it is absent. It delivers nothing before Start.
func NewDispatcher(config Config, log *slog.Logger, registry prometheus.Registerer) (*Dispatcher, error) {
	webhooks, err := config.OpenWebhooks()
	if err != nil {
		return nil, err
	}
	counts := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "cloakpipe_events_total", Help: "Events by destination, and by whether they were delivered, failed, or were dropped from a full queue.",
	}, []string{"destination", "result"})
	d := &Dispatcher{closing: make(chan struct{})}
	if config.LogFile != "" {
		d.file = &logFile{path: config.LogFile}
		if err := d.file.check(); err != nil {
			return nil, err
		}
		d.toFile = newDestination("log", d.file.write, log, counts)
	}
	for _, w := range webhooks {
		d.senders = append(d.senders, &outboxSender{webhook: w, destination: newDestination(w.Name, w.Send, log, counts), wakeUps: make(chan struct{}, 1)})
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d, nil
}

// HasDestinations reports whether an event would go anywhere.
func (d *Dispatcher) HasDestinations() bool { return d.file != nil || d.senders != nil }

// IsSecretVariable reports whether a variable of the environment holds a webhook's URL.
func (d *Dispatcher) IsSecretVariable(variable string) bool {
	value := strings.TrimSpace(os.Getenv(variable))
	return slices.ContainsFunc(d.senders, func(s *outboxSender) bool { return s.webhook.url == value })
}

// Start begins to deliver. With a nil outbox, webhooks get no request for approval.
func (d *Dispatcher) Start(outbox Outbox) {
	if d.file != nil {
		d.running.Go(func() {
			defer d.file.close()
			d.toFile.serve(d.ctx, d.closing)
		})
	}
	for _, s := range d.senders {
		d.running.Go(func() { s.destination.serve(d.ctx, d.closing) })
		if outbox != nil {
			d.running.Go(func() { s.serve(d.ctx, d.closing, outbox) })
		}
	}
}

// Emit never waits. A request for approval must be in the outbox already, since webhooks take it from there.
func (d *Dispatcher) Emit(e *Event) {
	if d.toFile != nil {
		d.toFile.offer(e)
	}
	for _, s := range d.senders {
		if e.Kind == ApprovalRequested {
			s.wake()
		} else {
			s.destination.offer(e)
		}
	}
}

// Close delivers what it can in a short time, and logs how much was lost. It must be called only once.
// A write to a blocked log may outlive it.
func (d *Dispatcher) Close() {
	defer d.cancel()
	defer time.AfterFunc(flushTimeout, d.cancel).Stop()
	close(d.closing)
	done := make(chan struct{})
	go func() {
		d.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(flushTimeout + releaseTimeout):
	}
	if d.toFile != nil {
		d.toFile.logLosses()
	}
	for _, s := range d.senders {
		s.destination.logLosses()
	}
}
