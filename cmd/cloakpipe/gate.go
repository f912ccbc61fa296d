package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/gate"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/hosttask"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

type gateFlags struct {
	storeFlags
	config               gate.Config
	upstream             upstreamFlags
	listening            listenFlags
	approvalWait         period
	task, mode, refusals string
	takesTaskFromHost    bool
}

func gateCommand() *cobra.Command {
	var f gateFlags
	command := &cobra.Command{
		Use: "gate --manifest FILE (--upstream CMD | --upstream-url URL | -- CMD…)", Aliases: []string{"mcp-proxy"},
		Short: "Stand between an agent and an MCP server, and decide every request",
		Long: "Stand between an agent on stdin and stdout, or many over HTTP, and an MCP server, and decide every request before the server sees it.\n" +
			"SIGHUP compiles the manifest again. The exit status is 1 if the manifest has errors, or the server ends first.",
		Example: "  cloakpipe gate --manifest cloakpipe.manifest.yaml --task-context task.json \\\n" +
			`    --upstream "npx -y @modelcontextprotocol/server-filesystem ./docs"`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.config.Manifest, "manifest", "", "the gate manifest's `FILE`")
	f.upstream.addTo(flags)
	f.listening.addTo(flags)
	flags.StringVar(&f.config.ToolsLock, "tools-lock", "", "hide and refuse a tool that is not as this `FILE` has pinned it (default the lock beside the manifest)")
	flags.BoolVar(&f.config.NoToolsLock, "no-tools-lock", false, "do not enforce the lock beside the manifest")
	flags.StringVar(&f.config.ServerName, "server-name", toolset.DefaultServer, "the server's `NAME`, in the lock and in the manifest")
	flags.StringVar(&f.task, "task-context", "", "a JSON `FILE` with the task context; side effects and approvals need its taskId (CLOAKPIPE_TASK_CONTEXT)")
	flags.BoolVar(&f.takesTaskFromHost, "task-from-host", false, "make the taskId from the process that starts the gate, so that one host's gates share a task until it restarts")
	choiceFlag(command, &f.mode, "mode", "shadow forwards what would be refused, and records that", "enforce", "shadow")
	flags.StringVar(&f.config.Capture, "capture", "", "in shadow mode, keep each call and its arguments in this `FOLDER`, for infer; --manifest is then optional")
	choiceFlag(command, &f.refusals, "refusals", "how a refusal is answered; hosts show a result to the model", "error", "result")
	flags.BoolVar(&f.config.NoLedger, "no-ledger", false, "keep no record of calls")
	flags.BoolVar(&f.config.RotateKey, "rotate-key", false, "once the gate has started, make the signing key that of a ledger which has another")
	flags.StringArrayVar(&f.config.ApproverKeys, "approver-key", nil, "the `FILE` of a key whose receipts count; repeats")
	flags.StringVar(&f.config.Approvals, "approvals", "", "a `FOLDER` in which receipts may lie, besides the database")
	flags.Var(&f.approvalWait, "approval-wait", "hold a call that needs approval for so long, and let it go on once a person has decided")
	flags.StringVar(&f.config.EventsLog, "events-log", "", "append each event, such as a refusal or a request for approval, to this `FILE` as a line of JSON")
	flags.String("wrapped", "", "the `KEYS` that the host's entry had before wrap; only unwrap reads them")
	addWebhookFlags(command, &f.config.Webhooks, &f.config.WebhookFormat, &f.config.WebhookSecretFile)
	addContractsFlag(flags, &f.config.ToolContracts)
	f.addTo(flags)
	return command
}

func (f *gateFlags) run(command *cobra.Command, args []string) error {
	server, err := f.upstream.server(command, args)
	err = cmp.Or(f.checkManifestAndCapture(command), checkWebhookFlags(command, args), err)
	if err != nil {
		return err
	}
	switch {
	case f.config.NoToolsLock && f.config.ToolsLock != "":
		return usagef("--tools-lock and --no-tools-lock contradict each other")
	case f.listening.service.TaskKey != "" && f.task != "":
		return usagef("with --task-key each request brings its own task context, so --task-context has no use")
	case f.listening.service.TaskKey != "" && f.takesTaskFromHost:
		return usagef("with --task-key each request brings its own task context, so --task-from-host has no use")
	case f.listening.service.TaskKey == "":
		f.task = taskContextPath(f.task)
	}
	listener, err := f.listening.listen()
	if err != nil {
		return err
	}
	// From here on no signal may end the process before the server. A write to a closed stdout is an error like any other.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// While the gate starts it owes no answers, and may wait long for a busy database, so a signal ends it at once.
	stopExiting := context.AfterFunc(ctx, func() { os.Exit(0) })
	task, err := f.taskContext()
	var g *gate.Gate
	if err == nil {
		g, err = f.open()
	}
	stopExiting()
	if err != nil {
		return err
	}
	go f.reloadOn(ctx, hangUps, g)
	if task != nil {
		f.listening.service.TaskContext = jsonval.Exact(task)
	}
	holdDownHeap(gateHeap)
	if listener != nil {
		f.listening.service.Hurry = secondSignal(ctx)
		err = g.Listen(ctx, listener, server, f.listening.service)
	} else {
		// After a signal a busy database is given up in time for the agent to get its answers.
		context.AfterFunc(ctx, func() { time.AfterFunc(1100*time.Millisecond, func() { g.Close() }) })
		stdin, restore := polledStdin()
		defer restore()
		err = g.Serve(ctx, stdin, os.Stdout, server, f.listening.service.TaskContext)
	}
	if closing := g.Close(); closing != nil {
		f.config.Log.Warn("the database did not close cleanly", "why", closing)
	}
	if errors.Is(err, gate.ErrServerEnded) {
		return rejected(err)
	}
	return err
}

func (f *gateFlags) checkManifestAndCapture(command *cobra.Command) error {
	switch {
	case f.config.Capture == "":
		return needs(command, "manifest")
	case f.mode != "shadow":
		return usagef("--capture keeps the arguments of every call, so it is only for --mode shadow")
	}
	return nil
}

// secondSignal is closed at an interrupt or a SIGTERM that comes after first has ended.
func secondSignal(first context.Context) <-chan struct{} {
	second := make(chan struct{})
	context.AfterFunc(first, func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		<-signals
		close(second)
	})
	return second
}

func (f *gateFlags) taskContext() (jsonval.Object, error) {
	task, err := readTaskContext(f.task)
	if err != nil || !f.takesTaskFromHost {
		return task, err
	}
	if _, has := task["taskId"]; has {
		return nil, usagef("--task-from-host makes the taskId, but %s has one too", f.task)
	}
	id, err := hosttask.ID()
	return jsonval.With(task, []string{"taskId"}, id), err
}

func taskContextPath(flag string) string { return cmp.Or(flag, os.Getenv("CLOAKPIPE_TASK_CONTEXT")) }

func (f *gateFlags) open() (*gate.Gate, error) {
	at, c := f.resolved(), &f.config
	c.LedgerDB, c.OperationsDB, c.StateDB, c.SigningKey = at.ledger, at.operations, at.state, at.signingKey
	c.Shadow = f.mode == "shadow"
	c.ApprovalWait = f.approvalWait.Duration
	c.RefuseAsResults = f.refusals == "result"
	c.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	if at.operations == "" || at.state == "" || !c.NoLedger && (at.ledger == "" || at.signingKey == "") {
		return nil, errNoHome
	}
	g, err := gate.Open(*c)
	if reports, has := errors.AsType[render.Errors](err); has {
		return nil, show(reports...)
	}
	if errors.Is(err, store.ErrOtherSigner) {
		return nil, fmt.Errorf("%w; name that with --signing-key, or pass --rotate-key if %s is the new one", err, at.signingKey)
	}
	return g, err
}

func (f *gateFlags) reloadOn(ctx context.Context, hangUps <-chan os.Signal, g *gate.Gate) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUps:
		}
		err := g.Reload()
		if reports, has := errors.AsType[render.Errors](err); has {
			_ = show(reports...) // a reload has no exit status
			err = gate.ErrManifest
		}
		if err != nil {
			f.config.Log.Error("the old manifest stays in force", "why", err)
		}
	}
}
