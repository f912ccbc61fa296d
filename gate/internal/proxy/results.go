package proxy

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

var (
	// notRunCodes are those of the errors that MCP defines as given before a tool runs.
	notRunCodes = []int{mcp.ElicitationRequired, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion}
	// malformedCodes are those with which a server may refuse any message that it is sent.
	malformedCodes = []int{mcp.ParseError, mcp.InvalidRequest, mcp.MethodNotFound, mcp.InvalidParams, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion}
)

// resultOf reads the server's response to a call.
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
	return success(result)
}

func success(result jsontext.Value) admit.Result {
	return admit.Result{Outcome: admit.Succeeded, Body: result, Data: func() (jsonval.Value, error) { return dataIn(mcp.Members(result)) }}
}

// maxData is the most JSON that is read from one result, in bytes.
const maxData = 16 << 20

var errHuge = fmt.Errorf("its data is over %d MiB", maxData>>20)

// dataIn reads a result's structuredContent, or else its only text block.
func dataIn(result mcp.Object) (jsonval.Value, error) {
	if structured := result.Get("structuredContent"); isPresent(structured) {
		if len(structured) > maxData {
			return nil, errHuge
		}
		return parseData(string(structured), "structuredContent")
	}
	blocks := slices.DeleteFunc(mcp.Items(result.Get("content")), func(block jsontext.Value) bool { return stringIn(mcp.Members(block), "type") != "text" })
	if len(blocks) != 1 {
		return nil, fmt.Errorf("it has no structuredContent, and %d text blocks in place of one", len(blocks))
	}
	if len(blocks[0]) > maxData {
		return nil, errHuge
	}
	return parseData(stringIn(mcp.Members(blocks[0]), "text"), "text")
}

func parseData(text, place string) (jsonval.Value, error) {
	data, err := jsonval.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("its %s is %w", place, err)
	}
	return data, nil
}
