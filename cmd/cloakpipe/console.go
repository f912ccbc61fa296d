package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/console"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

type consoleFlags struct {
	storeFlags
	key, address string
	manifests    []string
}

func consoleCommand() *cobra.Command {
	var f consoleFlags
	command := &cobra.Command{
		Use: "console", Short: "Serve a local page on which a person approves calls and sees what agents did",
		Long: "Serve a local page on which a person approves calls and sees what agents did, and print its URL.\n" +
			"Whoever has the URL acts with your key, so keep it to yourself.",
		Example: "  cloakpipe console --key approver.key --manifest cloakpipe.manifest.yaml", Args: takes(), RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.key, "key", "", "the `FILE` of an approver's key; without it the page only shows")
	flags.StringArrayVar(&f.manifests, "manifest", nil, "a gate's manifest `FILE`, so that its calls are shown with their tool's rules; repeats")
	flags.StringVar(&f.address, "listen", "127.0.0.1:0", "the `HOST:PORT` to listen at, which must be loopback; port 0 picks one")
	f.addTo(flags)
	return command
}

func (f *consoleFlags) run(command *cobra.Command, _ []string) error {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return usagef("--listen takes HOST:PORT, such as 127.0.0.1:8932: %v", err)
	}
	if !address.IP.IsLoopback() {
		return usagef("the console listens on loopback only, and other machines could reach %s; use 127.0.0.1, and an SSH tunnel from elsewhere", f.address)
	}
	key, err := optionalKey(f.key)
	if err != nil {
		return err
	}
	config := console.Config{SigningKey: f.resolved().signingKey}
	for _, path := range f.manifests {
		release, err := valid(workspace.LoadRelease(disk.FS, path))
		if err != nil {
			return err
		}
		config.Manifests = append(config.Manifests, release.Manifest)
	}
	return f.with(store.Operations|store.Ledger, store.Options{}, func(s *store.Store) error {
		config.Desk = operator.Desk{Store: s, Key: key}
		listener, err := net.Listen("tcp", address.String())
		if err != nil {
			return err
		}
		var indexing sync.WaitGroup
		defer indexing.Wait()
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		page := console.New(config)
		fmt.Println(page.URL(listener.Addr())) // the command's own writer is flushed only at the end
		fmt.Fprintln(os.Stderr, "Open that address in a browser, and keep it to yourself. Ctrl+C stops the console.")
		indexing.Go(func() { catchUp(ctx, config.Desk) })
		return page.Serve(ctx, listener)
	})
}

func catchUp(ctx context.Context, desk operator.Desk) {
	var wasLong bool
	err := desk.CatchUp(ctx, func() {
		wasLong = true
		fmt.Fprintln(os.Stderr, "The ledger's older entries are being indexed. The page works meanwhile, but may be slow.")
	})
	switch {
	case err != nil:
		complain("the ledger's index cannot be brought up to date, so views may be slow: " + err.Error())
	case wasLong && ctx.Err() == nil:
		fmt.Fprintln(os.Stderr, "The index is complete.")
	}
}
