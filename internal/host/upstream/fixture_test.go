package upstream

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

const testTimeout = 20 * time.Second

// client is a listener that words all that it hears.
type client struct {
	t      *testing.T
	server Server
	renews bool
	heard  chan string
	missed atomic.Int64
}

func connect(t *testing.T, dial Dial, renews bool) *client {
	t.Helper()
	c := &client{t: t, renews: renews, heard: make(chan string, 1000)}
	server, err := dial(c)
	if err != nil {
		t.Fatal(err)
	}
	c.server = server
	t.Cleanup(server.Close)
	return c
}

func flag(name string, isSet bool) string {
	if isSet {
		return " " + name
	}
	return ""
}

func (c *client) Receive(m *mcp.Message) { c.heard <- string(m.Text) + flag("not-run", m.WasNotRun) }
func (c *client) Garbled(line []byte)    { c.heard <- "garbled " + string(line) }
func (c *client) SessionExpired()        { c.missed.Add(1) }
func (c *client) Missed()                { c.missed.Add(1) }
func (c *client) IsOnlyClient() bool     { return c.renews }
func (c *client) Ended(why error)        { c.heard <- "ended: " + why.Error() }

func (c *client) Failed(request mcp.Key, f Failure) {
	c.heard <- fmt.Sprintf("failed %s%s%s%s: %v", request, flag("unsent", f.IsUnsent), flag("refusal", f.IsRefusal), flag("not-run", f.IsNotRun), f.Why)
}

func request(id int, method string) *mcp.Message {
	m := mcp.NewMessage(fmt.Append(nil, id), method, nil)
	m.MayResend = method == mcp.ListTools
	return m
}

func (c *client) send(m *mcp.Message) {
	c.t.Helper()
	if err := c.server.Send(m); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) next() string {
	c.t.Helper()
	select {
	case heard := <-c.heard:
		return heard
	case <-time.After(testTimeout):
		c.t.Fatal("nothing was heard")
		return ""
	}
}

// expect hears what starts with each of some texts, in any order.
func (c *client) expect(starts ...string) {
	c.t.Helper()
	for len(starts) > 0 {
		heard := c.next()
		i := slices.IndexFunc(starts, func(start string) bool { return strings.HasPrefix(heard, start) })
		if i < 0 {
			c.t.Fatalf("heard %q, not one of %q", heard, starts)
		}
		starts = slices.Delete(starts, i, i+1)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}
