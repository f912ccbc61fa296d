// Package toolfetch asks an MCP server for its tools, resources and prompts.
package toolfetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const (
	sessionVersion = "2025-11-25"
	clientInfo     = `{"name":"cloakpipe","version":"1"}`
	handshake      = `{"protocolVersion":"` + sessionVersion + `","capabilities":{},"clientInfo":` + clientInfo + `}`
	statelessMeta  = `{"` + mcp.VersionKey + `":"` + mcp.FirstModernVersion + `","io.modelcontextprotocol/clientInfo":` + clientInfo +
		`,"io.modelcontextprotocol/clientCapabilities":{}}`
)

// client sends one request at a time.
type client struct {
	server upstream.Server
	// life is cancelled at the caller's timeout, or when the server ends.
	life     context.Context
	end      context.CancelCauseFunc
	received chan *mcp.Message
	asked    int
	// params are those that every list is asked with.
	params       mcp.Object
	capabilities mcp.Object
}

// refusal is a server's error in answer to a request.
type refusal struct{ method, message string }

func (r refusal) Error() string {
	return "the server refused " + r.method + ": " + diag.Quote(r.message)
}

// Fetch reads every page of a server's tools, in either generation of the protocol. It calls none of them.
func Fetch(ctx context.Context, dial upstream.Dial) (*toolset.Listing, error) {
	return fetch(ctx, dial, false)
}

// FetchAll is Fetch with the server's resources, resource templates and prompts.
func FetchAll(ctx context.Context, dial upstream.Dial) (*toolset.Listing, error) {
	return fetch(ctx, dial, true)
}

func fetch(ctx context.Context, dial upstream.Dial, withOffers bool) (*toolset.Listing, error) {
	c := &client{params: mcp.Object{}, received: make(chan *mcp.Message)}
	c.life, c.end = context.WithCancelCause(ctx)
	var err error
	c.server, err = dial(c)
	if err != nil {
		c.end(nil)
		return nil, err
	}
	defer c.server.Close()
	defer c.end(nil)
	listing := &toolset.Listing{Tools: toolset.Tools{}}
	if err := c.greet(); err != nil {
		return listing, err
	}
	err = c.eachPage(mcp.ListTools, listing.Add)
	hasOnlyOffers := !c.declares("tools") && (c.declares("resources") || c.declares("prompts"))
	if hasOnlyOffers && errors.As(err, new(refusal)) {
		err = nil
	}
	if err == nil && withOffers {
		err = cmp.Or(c.listOffers(listing), context.Cause(ctx))
	}
	return listing, err
}

// greet sends `initialize`. A server that refuses it is taken to have no sessions, and gets `server/discover`.
func (c *client) greet() error {
	result, err := c.ask(mcp.Initialize, mcp.Members(jsontext.Value(handshake)))
	if errors.As(err, new(refusal)) {
		c.params = c.params.With("_meta", jsontext.Value(statelessMeta))
		result, err = c.ask("server/discover", c.params)
		if errors.As(err, new(refusal)) {
			return nil
		}
	} else if err == nil {
		err = c.send(mcp.NewMessage(nil, mcp.Initialized, nil))
	}
	c.capabilities = mcp.Members(mcp.Members(result).Get("capabilities"))
	return err
}

func (c *client) declares(capability string) bool {
	return c.capabilities.Get(capability).Kind() == '{'
}

func (c *client) eachPage(method string, add func(result string) error) error {
	ask := func(params mcp.Object) (jsontext.Value, error) { return c.ask(method, params) }
	return mcp.EachPage(ask, c.params, func(result jsontext.Value) error { return add(string(result)) })
}

// send gives up on a server that does not read. If one has ended, that says more than the broken pipe.
func (c *client) send(m *mcp.Message) error {
	sent := make(chan error, 1)
	go func() { sent <- c.server.Send(m) }()
	select {
	case err := <-sent:
		if err == nil {
			return nil
		}
		select {
		case <-c.life.Done():
		case <-time.After(time.Second):
			return err
		}
	case <-c.life.Done():
	}
	return context.Cause(c.life)
}

func (c *client) ask(method string, params mcp.Object) (result jsontext.Value, err error) {
	c.asked++
	id := jsontext.Value(strconv.Itoa(c.asked))
	err = c.send(mcp.NewMessage(id, method, params))
	for err == nil {
		select {
		case <-c.life.Done():
			err = context.Cause(c.life)
		case m := <-c.received:
			switch {
			case m.IsRequest():
				err = c.send(m.DefaultResponse("Method not found"))
			case !m.IsResponse() || mcp.KeyOf(m.ID) != mcp.KeyOf(id):
			case m.Members.Get("result") == nil:
				message, _ := mcp.String(mcp.Members(m.Members.Get("error")).Get("message"))
				return nil, refusal{method: method, message: message}
			default:
				return m.Members.Get("result"), nil
			}
		}
	}
	return nil, fmt.Errorf("%s got no answer: %w", method, err)
}

func (c *client) Receive(m *mcp.Message) {
	select {
	case c.received <- m:
	case <-c.life.Done():
	}
}

func (c *client) Garbled([]byte) {}

func (c *client) Missed() {}

func (c *client) SessionExpired() {}

func (c *client) IsOnlyClient() bool { return false }

// Failed turns an HTTP refusal into an error response, since a server without sessions may refuse `initialize` in that way.
func (c *client) Failed(request mcp.Key, failure upstream.Failure) {
	if !failure.IsRefusal {
		c.end(failure.Why)
		return
	}
	c.Receive(mcp.NewResponse(jsontext.Value(request), "error", mcp.Object{}.With("message", mcp.Quote(failure.Why.Error())).Text()))
}

func (c *client) Ended(why error) { c.end(fmt.Errorf("the server has ended (%w)", why)) }
