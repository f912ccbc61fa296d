package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

const statusClientClosed = 499

var errSessionEnded = errors.New("it has ended the session")

func hasEndedSession(response *http.Response) bool {
	return response.StatusCode == http.StatusNotFound && response.Request.Header.Get(mcp.SessionHeader) != ""
}

// failureOf is what a response means if it holds no answer.
func (r *remote) failureOf(response *http.Response) Failure {
	if hasEndedSession(response) {
		return Failure{Why: errSessionEnded, IsRefusal: true, IsNotRun: true}
	}
	status := response.StatusCode
	if target, err := response.Location(); status/100 == 3 && err == nil {
		shown := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return Failure{Why: fmt.Errorf("it gave HTTP %d, a redirect to %s, which is not followed", status, r.redactor.Replace(shown.String()))}
	}
	return Failure{
		Why: fmt.Errorf("it gave HTTP %d, and no answer", status),
		// A time-out may have cut the server off in the middle of its work.
		IsRefusal: status/100 == 4 && status != http.StatusRequestTimeout && status != statusClientClosed,
		IsNotRun:  status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests,
	}
}

// readRefusal reads a response that is no success. Only an answer to its own request is passed on.
func (r *remote) readRefusal(response *http.Response, e *exchange, failure Failure) {
	// A redirect's body repeats its target, query and all.
	if response.StatusCode/100 == 3 || hasEndedSession(response) {
		return
	}
	// If the body breaks off, the status still says why there is no answer.
	_ = eachText(response, new(mcp.Resumption), func(text []byte) {
		answer := answerIn(text, e.message)
		// After a 5xx, an error that names no request does not say what became of this one.
		if answer == nil && failure.IsRefusal {
			answer = mcp.ErrorInBody(text, e.message.ID)
		}
		if answer == nil {
			r.logBody(text)
			return
		}
		answer.WasNotRun = failure.IsNotRun && answer.Members.Get("error") != nil
		r.deliver(answer, e)
	})
}

// answerIn finds the response to a request, or gives nil.
func answerIn(text []byte, request *mcp.Message) *mcp.Message {
	for _, m := range mcp.ReadFromServer(text) {
		if m.IsResponse() && mcp.KeyOf(m.ID) == mcp.KeyOf(request.ID) {
			return m
		}
	}
	return nil
}

// errorBody is as much of a body as a log has use for.
func errorBody(response *http.Response) []byte {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // what came before an error will do
	return text
}

func (r *remote) logBody(text []byte) {
	if len(bytes.TrimSpace(text)) > 0 {
		r.listener.Garbled(r.redactor.inBody(text))
	}
}
