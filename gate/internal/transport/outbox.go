package transport

import "sync"

// An agent that is this far behind loses notifications, but never its answer.
const maxOutboxBytes = 4 << 20

// outbox holds messages for one HTTP response, so that a slow agent holds up no other.
type outbox struct {
	// filled has a signal while there is something to take.
	filled chan struct{}

	mu     sync.Mutex
	lines  [][]byte
	bytes  int
	isLast bool
}

func newOutbox() *outbox { return &outbox{filled: make(chan struct{}, 1)} }

func (o *outbox) add(line []byte) { o.put(line, false) }

// finish adds the answer, which is nil after a cancellation.
func (o *outbox) finish(line []byte) { o.put(line, true) }

func (o *outbox) put(line []byte, isLast bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.isLast || !isLast && o.bytes > maxOutboxBytes {
		return
	}
	o.isLast = isLast
	if line != nil {
		o.lines, o.bytes = append(o.lines, line), o.bytes+len(line)
	} else {
		o.lines = nil
	}
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (lines [][]byte, isLast bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines, o.lines, o.bytes = o.lines, nil, 0
	return lines, o.isLast
}

func (o *outbox) isFinished() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.isLast
}
