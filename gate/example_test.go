package gate_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/gate"
)

func Example() {
	home, _ := os.MkdirTemp("", "gate")
	defer os.RemoveAll(home)
	g, err := gate.Open(gate.Config{
		Manifest:   "../examples/reference/cloakpipe.manifest.yaml",
		DB:         filepath.Join(home, "gate.db"),
		SigningKey: filepath.Join(home, "gate.key"),
		Log:        slog.New(slog.DiscardHandler),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer g.Close()

	// A real server is gate.Command("npx", "-y", "some-server"). This one will hear nothing.
	connection, server := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, server) }()

	agent := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_ticket","arguments":{"ticket_id":"T-9999"}}}`)
	task := []byte(`{"taskId": "t-1042", "ticket": {"id": "T-1042"}}`)
	if err := g.Serve(context.Background(), agent, os.Stdout, gate.Stream(connection), task); err != nil {
		log.Print(err)
	}
	// Output:
	// {"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"tool call refused by CloakPipe: scope_mismatch","data":{"reason":"scope_mismatch","tool":"read_ticket","release":"sha256:b6167648951b693606ed51cae9e9f597eef5c901387bc9ba6ba3351e327b6cd7","path":"/ticket_id"}}}
}
