package admit

import (
	"slices"
	"strings"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file prepares what a person needs to decide a call.

const maxCachedBytes = 16 << 20

// encrypter encrypts arguments to the approvers. It remembers those of waiting calls, since an agent may retry for a long time.
type encrypter struct {
	recipients keys.Recipients
	keyIDs     []string

	mu            sync.Mutex
	byFingerprint map[string][]byte
	bytes         int
}

func (e *encrypter) cached(fingerprint string) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.byFingerprint[fingerprint]
}

func (e *encrypter) remember(fingerprint string, encrypted []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if encrypted == nil || e.byFingerprint[fingerprint] != nil {
		return
	}
	if e.byFingerprint == nil || e.bytes > maxCachedBytes {
		e.byFingerprint, e.bytes = map[string][]byte{}, 0
	}
	e.byFingerprint[fingerprint] = encrypted
	e.bytes += len(encrypted)
}

// forApprover is what is stored of a call's arguments if it has to wait.
type forApprover struct {
	shown []byte
	// encrypted is nil without an approver's key, and if isTooLarge.
	encrypted  []byte
	isTooLarge bool
}

// prepareForApprover works before the store's lock is taken, and so before it is certain that the call waits.
func (t *Ticket) prepareForApprover() {
	if !t.mayNeedApproval() || t.rules.IsShadow {
		return
	}
	e, prepared := &t.admitter.encrypter, &t.forApprover
	prepared.shown = t.shownArguments()
	prepared.encrypted = e.cached(t.checked.Fingerprint())
	if prepared.encrypted != nil {
		return
	}
	text := jsonval.Exact(t.checked.Arguments)
	prepared.isTooLarge = len(text) > approval.MaxArgumentBytes
	if prepared.isTooLarge || e.recipients == nil {
		return
	}
	encrypted, err := e.recipients.Encrypt(text)
	if err != nil {
		t.byRules = t.refusal(decision.FailClosed, "its arguments cannot be encrypted to the approvers: "+err.Error())
	}
	prepared.encrypted = encrypted
}

// shownArguments leaves them all out if they alone are too large to keep.
func (t *Ticket) shownArguments() []byte {
	if shown := jsonval.Exact(t.tool.Shown(t.arguments)); len(shown) <= approval.MaxArgumentBytes {
		return shown
	}
	return []byte("{}")
}

// ask makes the call wait.
func (t *Ticket) ask(tx *store.Tx, known *store.Approval, verdict decision.Verdict) {
	keyIDs := t.admitter.encrypter.keyIDs
	if !known.Waits || !slices.Equal(known.Request.Keys, keyIDs) {
		known.Encrypted = t.forApprover.encrypted
	}
	known.Request = approval.Request{Entry: t.entry, Keys: keyIDs, IsTooLarge: t.forApprover.isTooLarge}
	for _, ground := range verdict.Grounds {
		known.Request.Grounds = append(known.Request.Grounds, groundForApprover(ground))
	}
	known.Ask(tx.Now, verdict.Approvers, t.forApprover.shown)
}

func groundForApprover(ground decision.Ground) approval.Ground {
	if ground.File == nil {
		return approval.Ground{Why: ground.Why}
	}
	text := ground.File.Text
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:ground.Span.Start], '\n')+1:], "\n")
	return approval.Ground{
		Why: ground.Why, File: render.Path(ground.File.Path), Line: ground.File.LineOf(ground.Span.Start) + 1, Source: render.Shortened(strings.TrimSpace(line), 200),
	}
}
