// Package proxy speaks MCP on both sides of a gate. It turns an agent's messages into requests for admission, forwards those that pass,
// filters the server's lists, and turns its responses into results. It does not know how an agent's messages arrive.
package proxy

import (
	"log/slog"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Proxy is what all connections of one gate share.
type Proxy struct {
	Admitter *admit.Admitter
	Log      *slog.Logger
	// Pins is nil without a tools lock.
	Pins *Pins
	// RefuseAsResults answers a refused tool call with an isError result, in place of a JSON-RPC error.
	RefuseAsResults bool

	// mirrors has, for each tool whose schema has been seen, the []mcp.Mirror that it asks for.
	mirrors sync.Map
}

// Server says how to reach an MCP server.
type Server struct {
	Dial upstream.Dial
	// IsRemote says that a connection costs nothing, so that no two agents need share one.
	IsRemote bool
	// FollowLinks is set for a server that the gate starts, since only such a server is known to share its disk.
	FollowLinks typed.Resolver
}

// ServerState is what a gate knows of one server. Connections to a server without sessions share one. The zero value is ready.
type ServerState struct {
	tools   toolList
	handles handles
}

// Close gives up on the background work that has not ended, and returns once that is recorded.
func (s *ServerState) Close() { s.handles.giveUpAll().wait() }

// RefuseUnreadable records a message that cannot be read in one way, and gives its answer.
func (p *Proxy) RefuseUnreadable(ambiguity *mcp.Ambiguity, task jsonval.Object) []byte {
	return p.refuse(caller{}, refusalOf(p.decideUnreadable(ambiguity, task).Wait()))
}

// MirrorsFor gives the arguments of a tool call that HTTP repeats in headers, as far as the tool's schema has been seen.
func (p *Proxy) MirrorsFor(m *mcp.Message) []mcp.Mirror {
	if m.Method != mcp.CallTool {
		return nil
	}
	stored, _ := p.mirrors.Load(nameIn(m.Params))
	mirrors, _ := stored.([]mcp.Mirror)
	return mirrors
}

// nameIn is an object's member `name`, or "" if that is not a string.
func nameIn(object mcp.Object) string { return stringIn(object, "name") }

func stringIn(object mcp.Object, member string) string {
	text, _ := mcp.String(object.Get(member))
	return text
}
