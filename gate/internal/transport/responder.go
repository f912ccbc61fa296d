package transport

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// responder writes one JSON answer, or a stream of events.
type responder struct {
	w                        http.ResponseWriter
	takesEvents, isStreaming bool
}

func (r *responder) whole(status int, answer []byte) {
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(writeTimeout))
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	r.w.WriteHeader(status)
	_, _ = r.w.Write(answer) // an agent that has gone needs no answer
}

// send flushes some events, or with none a comment. It reports whether the agent is still there.
func (r *responder) send(lines ...[]byte) bool {
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if !r.isStreaming {
		maps.Copy(r.w.Header(), http.Header{"Content-Type": {mcp.EventStream}, "Cache-Control": {"no-cache"}, "X-Accel-Buffering": {"no"}})
	}
	r.isStreaming = true
	if len(lines) == 0 {
		fmt.Fprint(r.w, ":\n\n")
	}
	for _, line := range lines {
		fmt.Fprintf(r.w, "event: message\ndata: %s\n\n", line)
	}
	return control.Flush() == nil
}
