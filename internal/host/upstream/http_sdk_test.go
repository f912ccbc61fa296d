package upstream

import (
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func TestASessionOfTheGoSDKIsRenewed(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "server"}, nil)
	dial, _ := serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP)
	c := connect(t, dial, true)
	c.send(request(0, mcp.Initialize).With("params", []byte(`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"agent","version":"1"}}`)))
	c.expect(`{"jsonrpc":"2.0","id":0,"result"`)
	c.send(mcp.NewMessage(nil, mcp.Initialized, nil))
	for range 3 {
		for session := range server.Sessions() {
			session.Close()
		}
		c.send(request(1, mcp.ListTools))
		c.expect(`{"jsonrpc":"2.0","id":1,"result"`)
	}
}
