package proxy

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

var (
	// notRunCodes are those of the errors that MCP defines as given before a tool runs.
	notRunCodes = []int{mcp.ElicitationRequired, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion}
	// malformedCodes are those with which a server may refuse any message that it is sent.
	malformedCodes = []int{mcp.ParseError, mcp.InvalidRequest, mcp.MethodNotFound, mcp.InvalidParams, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion}
)

// resultOf reads the server's response to a side effect.
func resultOf(r *request, response *mcp.Message) admit.Result {
	result, failure := response.Members.Get("result"), response.Members.Get("error")
	switch {
	case !isPresent(failure) && result != nil:
		return toolResult(result, r.asksForTask)
	case !isPresent(failure) || isPresent(result):
		return admit.Result{Outcome: admit.Lost}
	}
	code := mcp.ErrorCode(response.Members)
	switch {
	case r.sharesIDWithResponse && slices.Contains(malformedCodes, code):
		return admit.Result{Outcome: admit.Lost}
	case response.WasNotRun || slices.Contains(notRunCodes, code):
		return admit.Result{Outcome: admit.NotRun}
	}
	return admit.Result{Outcome: admit.Errored}
}

func toolResult(result jsontext.Value, asksForTask bool) admit.Result {
	members := mcp.Members(result)
	switch {
	case members.Get("isError").Kind() == 't':
		return admit.Result{Outcome: admit.Errored}
	case stringIn(members, "resultType") == "input_required":
		return admit.Result{Outcome: admit.NeedsInput, Body: canonical(members.Get("requestState"))}
	case isModernHandle(members), taskIn(members).Get("taskId") != nil && (asksForTask || members.Get("content") == nil):
		return admit.Result{Outcome: admit.Running, Body: result}
	}
	return admit.Result{Outcome: admit.Succeeded, Body: result}
}
