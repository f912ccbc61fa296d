package wrap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/hostconfig"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/toolfetch"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

// maxStarting keeps servers from timing out because too many start at once.
const maxStarting = 8

// list starts the servers that are new, or that the rules lack, and gives the listings of those that answer.
func (r *Result) list(ctx context.Context, rules *rules, options Options) map[*Outcome]*toolset.Listing {
	listings := make([]*toolset.Listing, len(r.Servers))
	var starting errgroup.Group
	starting.SetLimit(maxStarting)
	for i, server := range r.Servers {
		if !server.IsDone() || server.IsWrapped() && (server.IsDisabled() || !options.Pin && rules.haveWhatAGateNeeds(server.Name)) {
			continue
		}
		starting.Go(func() error {
			var launch hostconfig.Launch
			launch, server.Err = server.Launch()
			if server.Err == nil && !options.IsDryRun {
				listings[i], server.Err = fetch(ctx, launch, options.Timeout)
			}
			return nil
		})
	}
	_ = starting.Wait() // each error is its server's own
	listed := map[*Outcome]*toolset.Listing{}
	for i, server := range r.Servers {
		listed[server] = listings[i]
	}
	return listed
}

func fetch(ctx context.Context, launch hostconfig.Launch, timeout time.Duration) (*toolset.Listing, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it timed out after %s; --timeout allows longer", duration.Format(timeout)))
	defer cancel()
	listing, err := toolfetch.FetchAll(ctx, launch.Dial)
	if err != nil {
		return nil, withoutSecrets(fmt.Errorf("its tools cannot be listed: %w", err), launch.Secrets)
	}
	for i, refusal := range listing.Refusals {
		listing.Refusals[i] = withoutSecrets(refusal, launch.Secrets)
	}
	if repeatsASecret(listing, launch.Secrets) {
		return nil, errors.New("its lists repeat a secret from its entry, which would then be in the manifest or the lock")
	}
	return listing, nil
}

func withoutSecrets(err error, secrets []string) error {
	message := err.Error()
	for _, secret := range secrets {
		message = strings.ReplaceAll(message, secret, "…")
	}
	return errors.New(message)
}

func repeatsASecret(listing *toolset.Listing, secrets []string) bool {
	var items jsonval.Array
	for _, tool := range listing.Tools {
		items = append(items, jsonval.Object(tool))
	}
	for _, item := range slices.Concat(listing.Resources, listing.Templates, listing.Prompts) {
		items = append(items, item)
	}
	text := string(jsonval.Exact(items))
	return slices.ContainsFunc(secrets, func(secret string) bool {
		quoted := jsonval.Exact(secret)
		return strings.Contains(text, string(quoted[1:len(quoted)-1]))
	})
}
