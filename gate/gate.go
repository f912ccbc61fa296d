// Package gate stands between an agent and an MCP server, and decides every tools/call before the server sees it.
//
// Three promises hold through crashes, races and a full disk: a call that the rules refuse never reaches the server;
// no call reaches it before its ledger entry is durable; and a side effect never runs twice because of a retry.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cloakpipe-tools/cloakpipe/internal/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// Config says what a gate enforces, and where it keeps its records. Each member is a flag of `cloakpipe gate`.
type Config struct {
	// Manifest is the manifest's path.
	Manifest string
	// ToolContracts are the paths of a legacy manifest's contracts.
	ToolContracts []string
	// Shadow forwards what rules, policy or approval refuse, and records the refusal.
	Shadow bool
	// RefuseAsResults answers a refused call with an isError result, in place of a JSON-RPC error.
	RefuseAsResults bool

	// DB is a SQLite file, which is made if it is absent, or a postgres:// URL. The other three put one part elsewhere.
	DB, LedgerDB, OperationsDB, StateDB string
	// NoLedger records nothing.
	NoLedger bool
	// SigningKey is the path of the ledger's key, which is made if it is absent.
	SigningKey string
	// RotateKey makes that the key of a ledger which has another.
	RotateKey bool

	// ApproverKeys are the paths of the keys whose receipts count.
	ApproverKeys []string
	// Approvals is a folder in which receipts may lie, besides the database.
	Approvals string

	// ToolsLock is the path of a tools lock. A tool that is not as its part ServerName, or "default", has it is hidden and refused.
	ToolsLock, ServerName string
	// Log is slog.Default() if it is nil. It is given no argument's value.
	Log *slog.Logger

	intercept func(statement string, run func() error) error
}

// ErrManifest is in the error for a manifest or a policy with errors. That error's text shows them.
var ErrManifest = errors.New("the manifest has errors")

// Gate decides calls. It is safe for concurrent use, and any number of gates may share a database.
type Gate struct {
	config    Config
	log       *slog.Logger
	rules     atomic.Pointer[rules]
	reloading sync.Mutex
	approvers []keys.Public
	// pins is nil without a tools lock.
	pins *pins
	// mirrors has, by tool, the []mcp.Mirror that a listing has shown.
	mirrors sync.Map
	metrics *metrics
	store   *store.Store
	// operationKey names operations, and fingerprintKey hides fingerprints in the ledger.
	operationKey, fingerprintKey []byte
	upkeep                       *upkeep
	close                        func() error
}

// Open compiles the manifest, and only then opens the keys and the database.
func Open(config Config) (*Gate, error) {
	g := &Gate{config: config, log: cmp.Or(config.Log, slog.Default()), metrics: newMetrics()}
	var err error
	g.pins, err = readPins(config, g.log)
	if err := errors.Join(g.Reload(), g.readApprovers(), err); err != nil {
		return nil, err
	}
	if err := g.openStore(); err != nil {
		return nil, err
	}
	g.upkeep = startUpkeep(g.store, g.log)
	g.close = sync.OnceValue(func() error { return g.upkeep.closeStore() })
	return g, nil
}

// Close closes the database. Calls that come later are refused.
func (g *Gate) Close() error { return g.close() }

func (g *Gate) readApprovers() error {
	for _, path := range g.config.ApproverKeys {
		key, err := keys.ReadPublic(path)
		if err != nil {
			return err
		}
		g.approvers = append(g.approvers, key)
	}
	if g.config.Approvals == "" {
		return nil
	}
	if g.approvers == nil {
		return errors.New("a folder of approvals needs an approver's key, or no receipt in it can count")
	}
	// One that is absent will be made by the first approval.
	if info, err := os.Stat(g.config.Approvals); err == nil && !info.IsDir() {
		return fmt.Errorf("the approvals in %s cannot be read: it is not a folder", g.config.Approvals)
	}
	return nil
}

func (g *Gate) openStore() (err error) {
	c := g.config
	locations := store.Locations{store.Operations: cmp.Or(c.OperationsDB, c.DB), store.Counters: cmp.Or(c.StateDB, c.DB)}
	options := store.Options{Create: true, Intercept: c.intercept}
	if !c.NoLedger {
		locations[store.Ledger] = cmp.Or(c.LedgerDB, c.DB)
	}
	for _, location := range locations {
		if location == "" || c.SigningKey == "" && !c.NoLedger {
			return errors.New("a gate needs a database and a signing key")
		}
	}
	if c.NoLedger {
		g.log.Warn("there is no ledger: calls are forwarded with no record of them")
	} else if options.Key, err = keys.ReadOrCreate(c.SigningKey); err != nil {
		return err
	}
	if g.store, err = store.Open(locations, options); err != nil {
		return err
	}
	if !c.NoLedger {
		g.fingerprintKey, err = options.Key.Derive("cloakpipe.args-fingerprint.v1"), g.store.ClaimLedger(c.RotateKey)
	}
	if err == nil && c.RotateKey && !c.NoLedger {
		g.log.Info("the ledger now takes only this key", "keyid", options.Key.ID)
	}
	if err == nil {
		g.operationKey, err = g.store.OperationKey()
	}
	if err != nil {
		return errors.Join(err, g.store.Close())
	}
	return nil
}
