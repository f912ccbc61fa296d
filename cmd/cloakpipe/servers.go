package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// sourceFlags say where a server's tools come from.
type sourceFlags struct {
	upstreamFlags
	from, name string
	servers    []string
	timeout    period
}

func (f *sourceFlags) addTo(flags *pflag.FlagSet) {
	f.upstreamFlags.addTo(flags)
	flags.StringVar(&f.from, "from", "", "a `FILE` with a saved result of tools/list, in place of a server")
	flags.StringVar(&f.name, "server-name", toolset.DefaultServer, "the server's `NAME` in the lock")
	flags.StringArrayVar(&f.servers, "server", nil, "`NAME=CMD` is --server-name with --upstream; repeats")
	f.timeout.Duration = 30 * time.Second
	flags.Var(&f.timeout, "timeout", "how long a server may take to start and list its tools")
}

// list asks each server that is named. With none it gives none.
func (f *sourceFlags) list(command *cobra.Command, args []string, fetch func(context.Context, upstream.Dial) (*toolset.Listing, error)) (listed []toolset.Server, err error) {
	dials, err := f.dials(command, args)
	if err != nil {
		return nil, err
	}
	if f.from != "" {
		listing, err := savedTools(f.from)
		if err != nil {
			return nil, err
		}
		listed = append(listed, toolset.Server{Name: f.name, Listing: listing})
	}
	// A server is in a group of its own, which a Ctrl-C does not reach.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, name := range slices.Sorted(maps.Keys(dials)) {
		limited, cancel := context.WithTimeoutCause(ctx, f.timeout.Duration, fmt.Errorf("it timed out after %s; --timeout allows longer", &f.timeout))
		listing, err := fetch(limited, dials[name])
		cancel()
		if err != nil {
			return nil, fmt.Errorf("cannot list the tools of the server %s: %w", diag.Quote(name), err)
		}
		for _, refusal := range listing.Refusals {
			complain(fmt.Sprintf("the draft for %s may be incomplete: %v", diag.Quote(name), refusal))
		}
		listed = append(listed, toolset.Server{Name: name, Listing: listing})
	}
	return listed, nil
}

func (f *sourceFlags) dials(command *cobra.Command, args []string) (map[string]upstream.Dial, error) {
	dials := map[string]upstream.Dial{}
	dial, err := f.dial(command, args)
	switch {
	case err != nil:
		return nil, err
	case dial != nil && f.from != "":
		return nil, usagef("name one source of tools: a server, or --from")
	case f.name == "":
		return nil, usagef("--server-name cannot be empty")
	case dial != nil:
		dials[f.name] = dial
	case f.from == "" && command.Flags().Changed("server-name"):
		return nil, usagef("--server-name needs --upstream, --upstream-url or --from")
	}
	for _, given := range f.servers {
		name, line, _ := strings.Cut(given, "=")
		words, err := shellquote.Split(line)
		switch {
		case name == "" || err != nil || len(words) == 0:
			return nil, usagef("--server takes NAME=CMD, such as files='npx -y @modelcontextprotocol/server-filesystem .'")
		case dials[name] != nil || f.from != "" && name == f.name:
			return nil, usagef("two servers are named %s", diag.Quote(name))
		}
		dials[name] = upstream.Command(words, f.namesVariable)
	}
	return dials, nil
}

func savedTools(path string) (*toolset.Listing, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	value, err := parseJSON(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not strict JSON", path)
	}
	listing, err := toolset.Saved(value)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return listing, nil
}
