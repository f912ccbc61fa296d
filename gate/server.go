package gate

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"

	"github.com/cloakpipe-tools/cloakpipe/internal/upstream"
)

// Server says how to reach an MCP server.
type Server struct {
	dial upstream.Dial
	// fault says, before any connection is made, why none can be. It may be nil.
	fault error
	// isRemote: a connection costs nothing, so that no two agents need share one.
	isRemote bool
}

// Command is a server that the gate starts, and ends with its whole process group. Its stderr is this process's.
func Command(name string, args ...string) Server {
	server := Server{dial: upstream.Command(append([]string{name}, args...), nil)}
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
