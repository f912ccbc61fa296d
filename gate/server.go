package gate

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
)

// Server says how to reach an MCP server.
type Server struct {
	// command is set for a server that the gate starts, and dial for any other.
	command []string
	dial    upstream.Dial
	// fault says, before any connection is made, why none can be. It may be nil.
	fault    error
	isRemote bool
}

// Command is a server that the gate starts, and ends with its whole process group. Its stderr is this process's.
// It inherits no CLOAKPIPE_ variable, none that holds a webhook's URL and, where the gate keeps records in PostgreSQL, no PG variable.
// It is taken to share the gate's disk, so rules with `type: path` follow the links there.
func Command(name string, args ...string) Server {
	server := Server{command: append([]string{name}, args...)}
	if _, err := exec.LookPath(name); err != nil {
		server.fault = fmt.Errorf("cannot start the server %s: %w", name, errors.Unwrap(err))
	}
	return server
}

// Stream is a server that reads and writes lines of JSON on a stream, which the gate closes when it is done. It is good for one Serve.
func Stream(stream io.ReadWriteCloser) Server { return Server{dial: upstream.Stream(stream)} }

// URL is a server that speaks Streamable HTTP. Each request has the header, which may be nil, and nothing of an agent's credentials.
// Redirects are not followed.
func URL(address string, header http.Header) Server {
	dial, err := upstream.HTTP(address, header)
	return Server{dial: dial, fault: err, isRemote: true}
}

func (g *Gate) reach(server Server) (proxy.Server, error) {
	reached := proxy.Server{Dial: server.dial, IsRemote: server.isRemote}
	if server.command != nil {
		reached.FollowLinks = disk.FollowLinks
		reached.Dial = upstream.Command(server.command, func(variable string) bool {
			return g.events.IsSecretVariable(variable) || g.usesPostgres && strings.HasPrefix(strings.ToUpper(variable), "PG")
		})
	}
	return reached, server.fault
}
