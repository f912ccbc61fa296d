// Package admit turns a request into a recorded verdict, and its result into a recorded outcome.
// It knows the rules and the store, and nothing of MCP's messages or of any transport.
package admit

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/events"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/recorder"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// Config is the part of a gate's configuration that decides and records.
type Config struct {
	Manifest      string
	ToolContracts []string
	Shadow        bool
	// ServerName picks the manifest's tools, and goes in each entry.
	ServerName string
	// CaptureFolder, if set, gets a capture of the requests. Manifest may then be "".
	CaptureFolder string

	// Locations has no entry for the ledger if none is kept.
	Locations  store.Locations
	SigningKey string
	RotateKey  bool

	ApproverKeys  []string
	ReceiptFolder string
	// ApprovalWait is how long a call that needs approval may be held.
	ApprovalWait time.Duration

	// Events is started and closed with the Admitter.
	Events  *events.Dispatcher
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Intercept is store.Options.Intercept.
	Intercept func(statement string, run func() error) error
}

// Admitter decides requests. It is safe for concurrent use.
type Admitter struct {
	config    Config
	log       *slog.Logger
	metrics   *metrics
	approvers []keys.Public
	encrypter encrypter
	watcher   watcher

	rules     atomic.Pointer[Rules]
	reloading sync.Mutex

	store *store.Store
	// signingKey is nil without a ledger.
	signingKey *keys.Private
	// operationKey names operations and the history.
	operationKey   []byte
	fingerprintKey ledger.FingerprintKey
	upkeep         *upkeep
	// recorder is nil without a capture.
	recorder *recorder.Recorder

	starting  sync.Mutex
	isStarted bool
}

// New compiles the manifest and reads the approvers' keys. It writes nothing: OpenStore and Start must follow.
func New(config Config) (*Admitter, error) {
	a := &Admitter{config: config, log: config.Log, metrics: newMetrics(config.Metrics)}
	if err := errors.Join(a.Reload(), a.readApprovers()); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Admitter) readApprovers() error {
	for _, path := range a.config.ApproverKeys {
		key, err := keys.ReadPublic(path)
		if err != nil {
			return err
		}
		a.approvers = append(a.approvers, key)
		a.encrypter.keyIDs = append(a.encrypter.keyIDs, key.ID)
	}
	recipients, err := keys.NewRecipients(a.approvers)
	if err != nil {
		return err
	}
	a.encrypter.recipients = recipients
	switch wait := a.config.ApprovalWait; {
	case wait < 0 || wait > store.WaitingTime:
		return errors.New("a call can be held for approval for a day at most, after which it no longer waits")
	case wait > 0 && a.approvers == nil:
		a.log.Warn("no call is held for approval, since the gate has no approver's key")
	}
	folder := a.config.ReceiptFolder
	if folder == "" {
		return nil
	}
	if a.approvers == nil {
		return errors.New("a folder of approvals needs an approver's key, or no receipt in it can count")
	}
	// One that is absent will be made by the first approval.
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("the approvals in %s cannot be read: it is not a folder", folder)
	}
	return nil
}

// ApprovalWait is how long a call may be held. It is 0 if nobody could approve it, or nobody is asked.
func (a *Admitter) ApprovalWait() time.Duration {
	if a.approvers == nil || a.config.Shadow {
		return 0
	}
	return a.config.ApprovalWait
}

// OpenStore opens the databases and the signing key, and makes those that are absent.
func (a *Admitter) OpenStore() (err error) {
	if a.WillRotateKey() {
		a.signingKey, err = keys.ReadPrivate(a.config.SigningKey)
		if err != nil {
			return fmt.Errorf("%w; to rotate, first make the new key with `cloakpipe release keygen`", err)
		}
	}
	a.store, err = store.Open(a.config.Locations, store.Options{Create: true, Intercept: a.config.Intercept})
	if err != nil {
		return err
	}
	if err := a.prepareStore(); err != nil {
		return errors.Join(err, a.store.Close())
	}
	if err := a.openCapture(); err != nil {
		return errors.Join(err, a.store.Close())
	}
	a.upkeep = newUpkeep(a.store, a.log)
	return nil
}

func (a *Admitter) prepareStore() (err error) {
	for _, warning := range a.store.Warnings() {
		a.log.Warn(warning)
	}
	if err := a.claimLedger(); err != nil {
		return err
	}
	a.operationKey, err = a.store.OperationKey()
	if err != nil || a.config.ReceiptFolder == "" {
		return err
	}
	folder, err := filepath.Abs(a.config.ReceiptFolder)
	if err != nil {
		return err
	}
	return a.store.AddReceiptFolder(folder)
}

func (a *Admitter) claimLedger() error {
	if !a.keepsLedger() {
		a.log.Warn("there is no ledger: calls are forwarded with no record of them")
		return nil
	}
	if !a.WillRotateKey() {
		key, err := a.readSigningKey()
		if err != nil {
			return err
		}
		if err := a.store.ClaimLedger(key, false); err != nil {
			return err
		}
		a.signingKey = key
	}
	a.fingerprintKey = ledger.FingerprintKeyOf(a.signingKey)
	return nil
}

// readSigningKey makes a key only for a ledger that has none, since any other would refuse it.
func (a *Admitter) readSigningKey() (*keys.Private, error) {
	signers, err := a.store.Signers()
	if err != nil {
		return nil, err
	}
	if len(signers.Keys) == 0 {
		return keys.ReadOrCreate(a.config.SigningKey)
	}
	key, err := keys.ReadPrivate(a.config.SigningKey)
	if err != nil {
		return nil, fmt.Errorf("%w; the ledger is signed with the key %s", err, signers.Keys[len(signers.Keys)-1].ID)
	}
	return key, nil
}

func (a *Admitter) keepsLedger() bool { return a.config.Locations[store.Ledger] != "" }

// WillRotateKey reports whether Start makes the signing key the ledger's, which cannot be taken back.
func (a *Admitter) WillRotateKey() bool {
	a.starting.Lock()
	defer a.starting.Unlock()
	return a.config.RotateKey && a.keepsLedger() && !a.isStarted
}

// Start must succeed before the first Decide. It may be called again.
func (a *Admitter) Start() error {
	a.starting.Lock()
	defer a.starting.Unlock()
	if a.isStarted {
		return nil
	}
	if a.config.RotateKey && a.keepsLedger() {
		if err := a.store.ClaimLedger(a.signingKey, true); err != nil {
			return err
		}
		a.log.Info("the ledger has a new key; gates that are running keep the old one until they restart", "keyid", a.signingKey.ID)
	}
	a.isStarted = true
	a.startEvents()
	a.upkeep.start()
	if a.ApprovalWait() > 0 {
		a.upkeep.running.Go(a.watchPending)
	}
	return nil
}

// Close closes the databases. Requests that come later are refused. It must be called only once.
func (a *Admitter) Close() error {
	a.upkeep.stop()
	a.config.Events.Close()
	return errors.Join(a.recorder.Close(), a.store.Close())
}
