package events

import (
	"context"
	"errors"
	"time"
)

// Outbox holds the requests for approval in the gates' database. It claims the next one that is due at a webhook,
// so that no other gate sends it meanwhile, or gives nil.
type Outbox func(webhookURL string) (*Claim, error)

// Claim is the right to try once to deliver a request for approval.
type Claim struct {
	Event *Event
	// Finish gives up the claim. retryAt is zero if the event was delivered.
	Finish func(retryAt time.Time) error
}

// outboxSender takes the requests for approval to one webhook. It works beside that webhook's queue, so no flood of refusals can hide one.
type outboxSender struct {
	webhook     *Webhook
	destination *destination
	wakeUps     chan struct{}
	// finish is set while the end of the last claim is not yet stored.
	finish func() error
}

var (
	errNothingDue = errors.New("no request for approval is due")
	// errOutbox is not logged, since the gate reports a failing database itself.
	errOutbox = temporaryError{errors.New("the database is busy or failing")}
)

func (s *outboxSender) wake() {
	select {
	case s.wakeUps <- struct{}{}:
	default:
	}
}

// serve makes a last round once closing is closed.
func (s *outboxSender) serve(ctx context.Context, closing <-chan struct{}, outbox Outbox) {
	timing := s.webhook.timing
	outagePause := timing.poll
	for {
		pause := timing.poll
		if s.sendAllDue(ctx, outbox) {
			outagePause = timing.poll
		} else {
			pause, outagePause = outagePause, min(2*outagePause, timing.maxPoll)
		}
		select {
		case <-s.wakeUps:
		case <-time.After(pause):
		case <-closing:
			s.sendAllDue(ctx, outbox)
			return
		}
	}
}

// sendAllDue reports whether it came to the end, or else met an outage.
func (s *outboxSender) sendAllDue(ctx context.Context, outbox Outbox) (isDone bool) {
	for {
		err := s.webhook.retry(ctx, func() error { return s.tryNext(ctx, outbox) })
		if errors.Is(err, errNothingDue) {
			return true
		}
		if !errors.Is(err, errOutbox) && !errors.Is(err, errStopped) {
			s.destination.count(err)
		}
		if isTemporary(err) {
			return false
		}
	}
}

// tryNext holds a claim only during one request, so that a gate which dies in an outage leaves none behind.
func (s *outboxSender) tryNext(ctx context.Context, outbox Outbox) error {
	if !s.finishClaim() {
		return errOutbox
	}
	claim, err := outbox(s.webhook.url)
	if err != nil {
		return errOutbox
	}
	if claim == nil {
		return errNothingDue
	}
	err = s.webhook.post(ctx, claim.Event)
	var retryAt time.Time
	switch {
	case isTemporary(err):
		retryAt = time.Now()
	case err != nil:
		retryAt = time.Now().Add(s.webhook.timing.afterRefusal)
	}
	s.finish = func() error { return claim.Finish(retryAt) }
	s.finishClaim()
	return err
}

func (s *outboxSender) finishClaim() (isFinished bool) {
	if s.finish != nil && s.finish() == nil {
		s.finish = nil
	}
	return s.finish == nil
}
