// Package gate stands between an agent and an MCP server, and decides every request before the server sees it.
//
// Three promises hold through crashes, races and a full disk: a call that the rules refuse never reaches the server;
// no call reaches it before its ledger entry is durable; and a side effect never runs twice because of a retry, and is never skipped behind the agent's back.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/gate/internal/transport"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/events"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Config says what a gate enforces, and where it keeps its records. Each member is a flag of `cloakpipe gate`.
type Config struct {
	// Manifest is the manifest's path.
	Manifest string
	// ToolContracts are the paths of a legacy manifest's contracts.
	ToolContracts []string
	// Shadow forwards what would be refused, and records the refusal.
	Shadow bool
	// Capture is a folder that gets a file with each request and its arguments, for `cloakpipe infer`. It needs Shadow, and makes Manifest optional.
	Capture string
	// RefuseAsResults answers a refused call with an isError result, in place of a JSON-RPC error.
	RefuseAsResults bool

	// DB is a SQLite file, which is made if it is absent, or a postgres:// URL. The other three put one part elsewhere.
	DB, LedgerDB, OperationsDB, StateDB string
	// NoLedger records nothing.
	NoLedger bool
	// SigningKey is the path of the ledger's key, which is made if it is absent and the ledger is new.
	SigningKey string
	// RotateKey makes that the key of a ledger which has another, once Serve or Listen has started. The key must exist.
	RotateKey bool

	// ApproverKeys are the paths of the keys whose receipts count.
	ApproverKeys []string
	// Approvals is a folder in which receipts may lie, besides the database.
	Approvals string
	// ApprovalWait is how long a call that needs approval is held for a person to decide it, at most a day. With 0 it is refused at once.
	ApprovalWait time.Duration

	// ToolsLock is the path of a tools lock; the default is the one beside the manifest, if there is one.
	// A tool that differs from the lock's part for ServerName is hidden and refused.
	ToolsLock string
	// ServerName is the server's name in the lock and in the manifest's `server` keys; the default is "default".
	ServerName string
	// NoToolsLock holds the server to no lock.
	NoToolsLock bool

	// EventsLog is the path of a file to which each event is appended.
	EventsLog string
	// Webhooks are URLs to which each event is posted, or env:VAR for one that is read from the environment.
	Webhooks []string
	// WebhookFormat is "generic", which is the default, "slack" or "discord". WebhookSecretFile is the path of the secret that signs each request.
	WebhookFormat, WebhookSecretFile string

	// Log is slog.Default() if it is nil. It is given no argument's value.
	Log *slog.Logger

	intercept func(statement string, run func() error) error
}

// ErrManifest is in the error for a manifest or a policy with errors. That error's text shows them.
var ErrManifest = admit.ErrManifest

// Gate decides calls. It is safe for concurrent use, and any number of gates may share a database.
type Gate struct {
	proxy *proxy.Proxy
	// usesPostgres says that the PG variables of the environment may hold the store's credentials.
	usesPostgres bool
	events       *events.Dispatcher
	httpMetrics  func() *transport.Metrics
	close        func() error
}

// Open compiles the manifest and reads the tools lock, and only then opens the database and the signing key.
func Open(config Config) (*Gate, error) {
	if config.Capture != "" && !config.Shadow {
		return nil, errors.New("only a gate in shadow mode can capture")
	}
	log, registry, locations := cmp.Or(config.Log, slog.Default()), prometheus.NewRegistry(), config.locations()
	dispatcher, err := events.NewDispatcher(events.Config{
		LogFile: config.EventsLog, Webhooks: config.Webhooks, Format: config.WebhookFormat, SecretFile: config.WebhookSecretFile,
	}, log, registry)
	if err != nil {
		return nil, err
	}
	admitter, err := admit.New(admit.Config{
		Manifest: config.Manifest, ToolContracts: config.ToolContracts, Shadow: config.Shadow, ServerName: cmp.Or(config.ServerName, toolset.DefaultServer),
		Locations: locations, SigningKey: config.SigningKey, RotateKey: config.RotateKey,
		ApproverKeys: config.ApproverKeys, ReceiptFolder: config.Approvals, ApprovalWait: config.ApprovalWait,
		Events: dispatcher, Log: log, Metrics: registry, Intercept: config.intercept,
		CaptureFolder: config.Capture,
	})
	pins, lockErr := config.readPins(log, admitter.ReportDrift)
	if err := errors.Join(err, lockErr); err != nil {
		return nil, err
	}
	databases := slices.Collect(maps.Values(locations))
	if slices.Contains(databases, "") || config.SigningKey == "" && !config.NoLedger {
		return nil, errors.New("a gate needs a database and a signing key")
	}
	if err := admitter.OpenStore(); err != nil {
		return nil, err
	}
	return &Gate{
		proxy:        &proxy.Proxy{Admitter: admitter, Log: log, Pins: pins, RefuseAsResults: config.RefuseAsResults},
		usesPostgres: slices.ContainsFunc(databases, store.IsPostgres),
		events:       dispatcher,
		httpMetrics:  sync.OnceValue(func() *transport.Metrics { return transport.NewMetrics(registry) }),
		close:        sync.OnceValue(admitter.Close),
	}, nil
}

// Reload compiles the manifest again. After an error the old one stays in force.
func (g *Gate) Reload() error { return g.proxy.Admitter.Reload() }

// Close gives undelivered events a moment, and closes the database. Calls that come later are refused.
func (g *Gate) Close() error { return g.close() }

func (c Config) locations() store.Locations {
	locations := store.Locations{store.Operations: cmp.Or(c.OperationsDB, c.DB), store.Counters: cmp.Or(c.StateDB, c.DB)}
	if !c.NoLedger {
		locations[store.Ledger] = cmp.Or(c.LedgerDB, c.DB)
	}
	return locations
}

// readPins gives nil if there is no lock to enforce.
func (c Config) readPins(log *slog.Logger, onDrift func(tool string)) (*proxy.Pins, error) {
	if c.NoToolsLock && c.ToolsLock != "" {
		return nil, errors.New("a gate cannot both have a tools lock and have none")
	}
	path := cmp.Or(c.ToolsLock, workspace.LockBeside(disk.FS, c.Manifest))
	_, err := os.Lstat(path)
	if c.NoToolsLock || c.ToolsLock == "" && (c.Manifest == "" || errors.Is(err, fs.ErrNotExist)) {
		return nil, nil
	}
	server := cmp.Or(c.ServerName, toolset.DefaultServer)
	lock, err := workspace.ReadLock(disk.FS, path)
	if err == nil {
		err = lock.CanVouchFor(server)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the tools lock %s: %s; --no-tools-lock runs without it", path, files.WhyUnreadable(err))
	}
	log.Info("the tools lock is in force", "file", path, "server", server, "tools", len(lock.Hashes[server]))
	return proxy.NewPins(lock.Hashes[server], log, onDrift), nil
}
