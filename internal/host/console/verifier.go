package console

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// verifier verifies the whole ledger in the background, since a long one takes minutes.
type verifier struct {
	store   *store.Store
	keyPath string

	checked   atomic.Int64
	isStopped atomic.Bool
	running   sync.WaitGroup

	mu        sync.Mutex
	isRunning bool
	result    notice
	// restUntil keeps the runs on a long ledger to a tenth of the time.
	restUntil time.Time
}

// refresh starts a run, unless one is under way or a long one has just ended, and gives the status.
func (v *verifier) refresh() notice {
	v.mu.Lock()
	if !v.isRunning && !v.isStopped.Load() && time.Now().After(v.restUntil) {
		v.isRunning = true
		v.checked.Store(0)
		v.running.Go(v.run)
	}
	v.mu.Unlock()
	return v.status()
}

func (v *verifier) status() notice {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch checked := v.checked.Load(); {
	case !v.isRunning || v.result.Tone == bad:
		return v.result
	case checked < 10_000:
		return notice{Tone: neutral, Text: "Checking the ledger…"}
	default:
		return notice{Tone: neutral, Text: "Checking the ledger… " + number(int(checked/10_000*10_000)) + " entries so far."}
	}
}

func (v *verifier) stop() {
	v.mu.Lock()
	v.isStopped.Store(true)
	v.mu.Unlock()
	v.running.Wait()
}

func (v *verifier) run() {
	start := time.Now()
	span, err := v.verify()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.isRunning, v.result = false, describeVerification(span, err, start)
	if took := time.Since(start); took > 5*time.Second {
		v.restUntil = time.Now().Add(9 * took)
	}
}

var errNoKey = errors.New("the gate's key is not at hand")

func (v *verifier) verify() (ledger.Span, error) {
	key, err := keys.ReadPublic(v.keyPath)
	if err != nil {
		return ledger.Span{}, errNoKey
	}
	signers, err := v.store.Signers()
	if err != nil {
		return ledger.Span{}, err
	}
	return ledger.Walk(func(visit func(string) error) error {
		return v.store.EachEntry(func(line string) error {
			if v.isStopped.Load() {
				return context.Canceled
			}
			v.checked.Add(1)
			return visit(line)
		})
	}, signers.VouchedBy(key), func(ledger.Head) {})
}

func describeVerification(span ledger.Span, err error, at time.Time) notice {
	if broken, is := errors.AsType[*ledger.Break](err); is && broken.IsOtherSigner {
		return notice{Tone: bad, Text: fmt.Sprintf("From entry %d on, the ledger is signed with a key that this console does not have. "+
			"If the gate's key was changed, start the console again with the new one. If it was not, do not trust the ledger.", broken.Seq)}
	} else if is {
		return notice{Tone: bad, Text: fmt.Sprintf("Do not trust the ledger from entry %d on: %s.", broken.Seq, diag.Printable(broken.Why))}
	}
	count := number(int(span.Count())) + " entries"
	switch {
	case err != nil:
		return notice{Tone: caution, Text: "The ledger is not checked: " + diag.Printable(err.Error()) + "."}
	case span.To.Count == 0:
		return notice{Tone: neutral, Text: "The ledger is empty."}
	case span.Count() == 1:
		count = "1 entry"
	}
	if span.From.Count > 0 {
		count += " since it was last archived"
	}
	return notice{Tone: good, Text: "The ledger is intact: " + count + ", checked " + when(at) + "."}
}
